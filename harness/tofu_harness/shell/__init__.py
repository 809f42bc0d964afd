"""This package runs a user's own command, with a `tofu` on its PATH that is wired to the fake."""
