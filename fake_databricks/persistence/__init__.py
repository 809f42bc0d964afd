"""This package keeps a workspace on disk, for `serve --state`."""
