"""This package holds files: the workspace tree, DBFS and the contents of volumes."""
