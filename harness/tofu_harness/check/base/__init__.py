"""This package is `check --base`: it takes a revision out of git, and says what each module was at that revision."""
