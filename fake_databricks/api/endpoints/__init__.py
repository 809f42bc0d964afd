"""Each module here has a thin blueprint, `api`, that turns one service's routes into calls of its model."""
