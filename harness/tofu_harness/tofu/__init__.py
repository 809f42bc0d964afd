"""Real tofu: finding it, running it on a guarded copy of a module, and reading its plans."""
