"""These are the declarations of Model Serving."""
