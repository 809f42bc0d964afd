"""This package knows what a secret is: by its field's name, by its form, or by its value. `masking` hides it."""
