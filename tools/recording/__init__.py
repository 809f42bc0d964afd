"""This package records what a provider does in the scenarios of `fixtures/recordings`."""
