"""Unity Catalog: securables, grants and tags."""
