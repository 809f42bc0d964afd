"""This package migrates a store of format 1, which is a log of all that changed a workspace."""
