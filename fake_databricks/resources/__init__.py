"""This package is the mechanism behind every plain create-read-update-delete service."""
