"""The HTTP edge: one thin blueprint a service."""
