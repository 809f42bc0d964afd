"""This package decides who may do what: principals, credentials and permissions."""
