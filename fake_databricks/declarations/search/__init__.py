"""These are the declarations of vector search, which a newer API on the same objects calls AI Search."""
