"""This module knows what a module makes itself, which must never be assumed, and sees a slip for any of it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from fake_databricks.core.json_objects import Json
from tofu_harness.assume.creations import made_by
from tofu_harness.assume.slips import is_slip
from tofu_harness.assume.things import COVERED_URL, Key, Thing
from tofu_harness.module.configuration import Configuration
from tofu_harness.usage.model import Usage, merged
from tofu_harness.usage.tracing import locals_of, plain_path


class OwnObjects:
    """These grow with each call of the provider, and last for all the versions of a deployment."""

    def __init__(self) -> None:
        self._names: dict[str, set[str]] = defaultdict(set)
        """These go by their kind."""
        self._adopted: set[Key] = set()
        """The module takes these over if they exist, or has them in its state already."""
        self._given_out: set[str] = set()
        """The service has given the module these texts, such as ids."""
        self._values: dict[str, set[str]] = defaultdict(set)
        """These go by `type.attribute`."""
        self._sources: dict[str, set[str]] = defaultdict(set)
        """This has each `type.attribute` that goes into an argument, by that argument's path."""
        self._names_found: set[str] = set()
        """These are the names of what the module has looked up, so they are no ids."""
        self._declared: set[str] = {"each.key", "each.value"}
        """These are what a reference may begin with, such as `var.team`."""
        self.invented_words: Collection[str] = ()

    def note_references(self, names_in_modules: Iterable[Usage]) -> None:
        for names in names_in_modules:
            for type_name, blocks in names.fields.items():
                for block in blocks.fields.values() if type_name.startswith("databricks_") else ():
                    for attribute, usage in merged([block, block.element]).fields.items():
                        for path in usage.arguments:
                            self._sources[plain_path(path)].add(f"{type_name}.{attribute}")

    def note_declarations(self, modules: Iterable[Configuration]) -> None:
        for module in modules:
            self._declared.update(f"var.{name}" for name in module.variables())
            self._declared.update(f"local.{name}" for name in locals_of(module))
            self._declared.update(f"module.{name}" for name in module.sources_by_call())
            self._declared.update(".".join(body.labels) for body in module.bodies("resource", 2))
            self._declared.update(".".join(("data", *body.labels)) for body in module.bodies("data", 2))

    def note(self, type_name: str, values: Json, *, is_in_the_state: bool = False) -> None:
        for key in made_by(type_name, values):
            self._names[key.kind].add(key.name)
            if is_in_the_state or values.get("force") or type_name == "databricks_directory":
                self._adopted.add(key)
        for attribute, text in _texts_in(values):
            self._values[f"{type_name}.{attribute}"].add(text)

    def note_reply(self, sent: Json, reply: Json) -> None:
        self._given_out |= {text for name, text in _texts_in(reply) if name.endswith("id") and not sent.get(name)}

    def note_found(self, reply: Json) -> None:
        ids = {text for name, text in _texts_in(reply) if name.endswith("id")}
        self._names_found |= {text for name, text in _texts_in(reply) if name.endswith("name")} - ids

    def makes(self, key: Key) -> bool:
        return key.name in self._names[key.kind]

    def makes_any(self, kind: str) -> bool:
        return bool(self._names[kind])

    def include(self, thing: Thing) -> bool:
        """It is also the module's own if its name is taken from one of the module's resources."""
        if thing.key.kind == COVERED_URL:
            folder = f"{thing.key.name}/"
            return any(folder.startswith(f"{url}/") or url.startswith(folder) for url in self._names[COVERED_URL])
        sources = self._sources.get(thing.argument, ())
        return self.makes(thing.key) or any(thing.text in self._values[source] for source in sources)

    def was_given_out(self, thing: Thing) -> bool:
        """If what has such an id is missing, the id is of another kind than the argument takes."""
        is_a_name_for_an_id = thing.argument.endswith("_id") and thing.text in self._names_found
        return thing.text in self._given_out or is_a_name_for_an_id

    def slip_problem(self, thing: Thing) -> str | None:
        if self._is_a_quoted_reference(thing.text):
            return f"'{thing.text}' looks like a reference in quotes, so no such {thing.key.kind} is assumed to exist."
        for written, meant in self._slips_in(thing):
            noun = "external location" if written.kind == COVERED_URL else written.kind
            return (
                f"Nothing makes the {noun} '{written.name}', but the module itself makes '{meant}'. "
                "That looks like a slip, so it is not assumed to exist."
            )
        return None

    def _is_a_quoted_reference(self, text: str) -> bool:
        steps = text.strip("${}").partition("[")[0].split(".")
        return any(".".join(steps[:length]) in self._declared for length in (2, 3))

    def _slips_in(self, thing: Thing) -> Iterator[tuple[Key, str]]:
        for key in (*thing.within, thing.key):
            names = () if self.makes(key) or key.kind == "metastore in" else sorted(self._names[key.kind])
            for name in names:
                # A location must cover the URL, so only as much of that counts.
                depth = name.count("/") + 1
                written = "/".join(key.name.split("/")[:depth]) if key.kind == COVERED_URL else key.name
                lacks_a_slash = key.kind == COVERED_URL and written != name and written.startswith(name)
                if is_slip(written, name, self.invented_words) or (lacks_a_slash and name.count("/") > 2):
                    yield Key(key.kind, written), name

    def order_problem(self, thing: Thing, mode: str) -> str | None:
        """This is for a thing that was supplied before the module was seen to make it."""
        keys = (*thing.within, thing.key) if mode == "data" else (thing.key,)
        made = [key for key in keys if self.makes(key) and key not in self._adopted]
        if not made or thing.rule or mode == "import":
            return None
        return (
            f"It looks for the {thing} before the module has made '{made[0].name}', "
            "so a first deployment would not find it."
        )


def _texts_in(values: Json) -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if value and isinstance(value, str | int) and not isinstance(value, bool):
            yield name, str(value)
