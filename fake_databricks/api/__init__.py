"""This package is the Flask app: it turns HTTP requests into calls of the workspace's services."""
