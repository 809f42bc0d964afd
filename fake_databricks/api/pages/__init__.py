"""These are read-only pages for a browser. Looking at one moves no clock, and leaves no trace in the journal."""
