"""Each module here is a thin blueprint that turns one service's routes into calls of its model."""
