"""These are the declarations of clusters and of all that runs on them or configures them."""
