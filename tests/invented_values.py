"""This module invents arguments for the fuzzers, from the types in an operation table."""

from mutations import ODD_NUMBERS, ODD_TEXTS, WRONG

MAX_DEPTH = 4


def invented(field_type, table, chance, depth=0):
    """Invents a value of the right type, since the wrong ones never get past the check of types."""
    if isinstance(field_type, list):
        return [invented(field_type[0], table, chance, depth + 1) for _ in range(chance.choice((0, 1, 2)))]
    if isinstance(field_type, dict):
        return {chance.choice(("x", *ODD_TEXTS)): invented(field_type["*"], table, chance, depth + 1)}
    if field_type in table.models:
        return some_of(table.models[field_type], table, chance, depth + 1)
    numbers = (0, 1, *ODD_NUMBERS)
    choices = {"integer": numbers, "number": numbers, "boolean": (True, False), "any": WRONG, **table.enums}
    return chance.choice(choices.get(field_type, ("x", "x", "main.default.orders", *ODD_TEXTS)))


def some_of(fields, table, chance, depth=0):
    share = chance.choice((0.1, 0.4, 0.9)) if depth < MAX_DEPTH else 0
    return {name: invented(each, table, chance, depth) for name, each in fields.items() if chance.random() < share}
