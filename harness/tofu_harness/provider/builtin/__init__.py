"""The built-in provider. It has no opinions: it does what the official one was recorded doing."""
