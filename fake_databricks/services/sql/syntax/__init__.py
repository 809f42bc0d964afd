"""This package reads and checks the clauses and parameter markers that several statements share."""
