"""This package holds what admins do across an account: to its metastores, its workspaces and their credentials."""
