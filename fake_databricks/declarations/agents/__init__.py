"""These are the declarations of agents and of the AI Gateway. They are stored, and answer nothing."""
