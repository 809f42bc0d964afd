"""Records what a provider does in the scenarios of `fixtures/recordings`."""
