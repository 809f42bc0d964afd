"""What a real workspace lacks: a clock, scripts, faults, a journal and a file that sets them up."""
