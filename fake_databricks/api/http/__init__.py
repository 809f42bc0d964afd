"""This package reads a request, admits it and writes the reply. It knows no particular service."""
