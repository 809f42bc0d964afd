"""This package holds what a real workspace lacks: scripts, faults, a journal, a movable clock and a setup file."""
