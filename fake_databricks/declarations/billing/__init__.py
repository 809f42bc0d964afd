"""This package declares budgets and usage policies. Nothing here costs money, so no alert is ever sent."""
