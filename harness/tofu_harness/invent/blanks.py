"""This module fills in the blanks of a template such as `vpc-{hex17}`."""

import hashlib
import re
import string
import uuid
from collections.abc import Mapping
from typing import NamedTuple

_BLANK = re.compile(r"\{(?P<name>[a-z_]+)(?P<length>[0-9]*)\}")
_ALPHABETS = {"hex": "0123456789abcdef", "digits": "123456789", "letters": string.ascii_lowercase}
_MAX_LENGTH = 1000


class World(NamedTuple):
    """A world is what invented values must agree with: the cloud, and the fake's own ids."""

    cloud: str
    region: str
    account_id: str
    workspace_id: int
    metastore_id: str
    warehouse_id: str

    @property
    def own_ids(self) -> tuple[object, ...]:
        return self.account_id, self.workspace_id, self.metastore_id, self.warehouse_id


def drawn(seed: str, alphabet: str, length: int) -> str:
    """`alphabet` is `hex`, `digits` or `letters`."""
    characters = _ALPHABETS[alphabet]
    draws = hashlib.shake_256(seed.encode(errors="replace")).digest(min(max(length, 0), _MAX_LENGTH))
    return "".join(characters[draw % len(characters)] for draw in draws)


def drawn_uuid(seed: str) -> str:
    return str(uuid.UUID(drawn(seed, "hex", 32), version=4))


def filled(template: str, seed: str, world: World, words: Mapping[str, str]) -> str:
    """A blank is one of `words` or of the world's fields, or else it is drawn. Any other braces stay as they are."""
    known = {name: str(value) for name, value in world._asdict().items()} | dict(words)

    def fill(blank: re.Match[str]) -> str:
        own_seed = f"{seed} {blank.start()}"
        if blank["name"] in _ALPHABETS:
            return drawn(own_seed, blank["name"], int(blank["length"] or 1))
        if blank["name"] == "uuid":
            return drawn_uuid(seed)
        if blank["name"] == "octet":
            return str(int(drawn(own_seed, "hex", 2), 16))
        return known.get(blank["name"], blank[0])

    return _BLANK.sub(fill, template)
