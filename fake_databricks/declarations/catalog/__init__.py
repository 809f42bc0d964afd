"""These modules declare the services of Unity Catalog."""
