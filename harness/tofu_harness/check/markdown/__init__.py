"""This package writes a report as Markdown, for a pull request."""
