"""These are the declarations of what belongs to a workspace as a whole."""
