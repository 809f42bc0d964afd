"""These are the declarations of feature engineering. They are stored, and nothing is computed."""
