"""This package holds the histories from which the stores are made."""

from stores.histories import control, resources, runs, scenarios, sql
from stores.making import StoreRecipe


def all_recipes() -> dict[str, StoreRecipe]:
    """Return each recipe by the name of its fixture's folder."""
    return runs.recipes() | control.recipes() | sql.recipes() | resources.recipes() | scenarios.recipes()
