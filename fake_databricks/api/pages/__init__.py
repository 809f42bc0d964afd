"""These are read-only pages for a browser. Looking at one moves no clock, and leaves no trace in the journal.

A function in `views/` turns a `Visit` into a `Page`, and `rendering` fills in its template. `site_map` gives each
function its path. `routes` serves the pages, and `saving` writes them to files.
"""
