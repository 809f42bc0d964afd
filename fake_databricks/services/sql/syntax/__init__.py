"""This package parses the clauses and parameter markers that several statements share."""
