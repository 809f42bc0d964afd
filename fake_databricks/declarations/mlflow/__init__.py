"""These are the declarations of MLflow: experiments, their runs, and the workspace model registry."""
