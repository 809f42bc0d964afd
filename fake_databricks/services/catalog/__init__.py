"""This package serves Unity Catalog: its objects, and the grants and tags on them."""
