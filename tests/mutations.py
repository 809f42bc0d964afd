"""Spoils good input, one small step at a time, so that a fuzzer gets past the first check."""

import copy

ODD_TEXTS = ("", " ", ".", "/", "..", "a.b", "a.b.c", "*", "-1", "0", "9" * 30, "\0", "é💥", "²", "\ud800", "a" * 5000)
ODD_TEXTS += ("{{", "{{a.b}}", "${x}", "'", "`", "%", "\n", "[]", "{}", "null")
ODD_NUMBERS = (0, -1, 1, 2**31, 2**63 - 1, -(2**63) + 1, 10**30)
WRONG = (None, True, False, 1.5, [], {}, [None], [[]], [{}], [1], ["a"], {"a": None}, {"a": {}}, {"a": 1}, {"a": "b"})
WRONG += (*ODD_TEXTS, *ODD_NUMBERS)


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


def spoiled_document(document, chance):
    document = copy.deepcopy(document)
    for _ in range(chance.choice((1, 1, 1, 2, 3))):
        if not (places := list(_places(document))):
            break
        (holder, key), (other_holder, other_key) = chance.choice(places), chance.choice(places)
        match chance.randrange(8):
            case 0:
                del holder[key]
            case 1:
                holder[key] = copy.deepcopy(other_holder[other_key])
            case _:
                holder[key] = copy.deepcopy(chance.choice(WRONG))
    return document


def spoiled_sequence(items, others, chance):
    """Drops, repeats, replaces or inserts a few of the items, or cuts them short."""
    items = list(items)
    for _ in range(chance.choice((1, 1, 1, 2, 4))):
        start = chance.randrange(len(items) + 1)
        stop, other = start + chance.choice((1, 1, 1, 3)), [chance.choice(others)]
        items[start:stop] = chance.choice(([], items[start:stop] * 2, other, other, other + items[start:stop]))
    return items[: chance.randrange(len(items) + 1)] if chance.random() < 0.05 else items
