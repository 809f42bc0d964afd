"""This package holds what every other layer uses: errors, ids, the clock, paging, names and documents."""
