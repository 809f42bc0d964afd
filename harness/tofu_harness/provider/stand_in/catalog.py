"""This module works out the stand-in's schema: each attribute that a module sets or reads."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from tofu_harness.module.configuration import REMOTE_STATE, Configuration, TypeName
from tofu_harness.module.expressions import Body, ListOf, dotted
from tofu_harness.module.nested_blocks import META_BLOCKS, argument_name
from tofu_harness.module.working_copy import WorkingCopy
from tofu_harness.tofu.state_file import STAND_IN_ADDRESS
from tofu_harness.usage.model import Sign, Usage
from tofu_harness.usage.tracing import MODES, Trace, bodies_in

ADDRESS = STAND_IN_ADDRESS
"""The protocol does not say which block a call is for, so each block is given this argument."""
REMOTE_STATE_SOURCE = "hashicorp/tofu-harness"
"""Remote state is tofu's own data source. It is handed to a provider of this name, which only the stand-in serves."""

_META_ARGUMENTS = ("count", "for_each", "provider", "depends_on", *META_BLOCKS)
_ATTRIBUTE_NAME = re.compile(r"[a-z0-9_]+")
_WORD_AFTER_A_DOT = re.compile(r"\.([a-z][a-z0-9_]*)")


@dataclass
class StoodInType:
    """These are the attributes of one type. Those in `usage` are read, and so are computed where they are not set."""

    written: set[str] = field(default_factory=lambda: {ADDRESS})
    usage: Usage = field(default_factory=lambda: Usage(fields={"id": Usage()}))

    @property
    def computed(self) -> list[str]:
        return [name for name in self.usage.fields if _ATTRIBUTE_NAME.fullmatch(name)]

    @property
    def attributes(self) -> list[str]:
        return sorted({*self.written, *self.computed})


class Catalog:
    """A catalog has all that the stand-in serves for one version. Make it before the copy is edited."""

    def __init__(self, sources: Collection[str]) -> None:
        self.sources = sources
        self.types: dict[TypeName, StoodInType] = {}
        self.usages: dict[str, Usage] = {}
        """These go by address within a module, such as `data.aws_vpc.main`."""
        self.functions: dict[str, Usage] = {}
        self.bodies: list[Body] = []
        self._words: list[str] | None = None

    def read(self, copy: WorkingCopy, trace: Trace) -> None:
        """Call it again when the trace has learnt more."""
        self.bodies = []
        for module in copy.modules.values():
            for mode, body in stood_in_bodies(module, self.sources):
                self._add(mode, body, self._with_hidden_reads(trace.of_instance(module, mode, body), copy))
            for name, usage in trace.names_in(module).fields.items():
                if name.startswith("provider::"):
                    self.functions.setdefault(name.rpartition("::")[2], Usage()).add(usage)

    def keep(self, types: Collection[TypeName]) -> None:
        """Adds the types that only the state has, since their objects must still be destroyed."""
        for type_name in types:
            self.types.setdefault(type_name, StoodInType())

    def has_attribute(self, key: str) -> bool:
        """Says whether the module reads what the key of an override names."""
        block, _, attribute = key.rpartition(".")
        addresses = (address for address in self.usages if block in (address, address.rpartition(".")[0]))
        return any(attribute in self.usages[address].fields for address in addresses)

    def _add(self, mode: str, body: Body, usage: Usage) -> None:
        self.bodies.append(body)
        stood_in = self.types.setdefault(TypeName(mode, body.labels[0]), StoodInType())
        stood_in.written |= {*_arguments_of(body), *_ignored_by(body)}
        stood_in.usage.add(usage)
        self.usages.setdefault(address_of(mode, body), Usage(fields={"id": Usage()})).add(usage)

    def _with_hidden_reads(self, usage: Usage, copy: WorkingCopy) -> Usage:
        """An object that goes into a template may have any attribute read of it."""
        if usage.has(Sign.ESCAPES):
            if self._words is None:
                self._words = sorted(set(_words_in(copy)) - set(_META_ARGUMENTS))
            usage.add(Usage(fields={word: Usage() for word in self._words}))
        return usage


def address_of(mode: str, body: Body) -> str:
    return ".".join(body.labels if mode == "resource" else (mode, *body.labels))


def is_stood_in(type_name: str, provider: str, sources: Collection[str]) -> bool:
    return (REMOTE_STATE_SOURCE if type_name == REMOTE_STATE else provider) in sources


def stood_in_bodies(module: Configuration, sources: Collection[str]) -> Iterator[tuple[str, Body]]:
    uses = module.provider_uses()
    wanted = {
        (use.type.mode, use.declaration.labels) for use in uses if is_stood_in(use.type.name, use.provider, sources)
    }
    for mode in MODES:
        yield from ((mode, body) for body in bodies_in(module, mode) if (mode, body.labels) in wanted)


def _arguments_of(body: Body) -> Iterator[str]:
    yield from (name for name in body.arguments if name not in _META_ARGUMENTS and name != "dynamic")
    kinds = [block.labels[0] if block.kind == "dynamic" and block.labels else block.kind for block in body.blocks]
    for kind in set(kinds) - set(META_BLOCKS):
        yield from (argument_name(kind, number) for number in range(kinds.count(kind)))


def _ignored_by(body: Body) -> Iterator[str]:
    for lifecycle in body.nested("lifecycle"):
        if isinstance(ignored := lifecycle.value("ignore_changes"), ListOf):
            yield from filter(None, (dotted(item).partition(".")[0] for item in ignored.items))


def _words_in(copy: WorkingCopy) -> Iterator[str]:
    for module in copy.modules.values():
        templates = (path for path in module.folder.rglob("*.t*pl") if path.is_file())
        for text in (
            *(file.text() for file in module.files.values()),
            *(path.read_text("utf-8", "replace") for path in templates),
        ):
            yield from _WORD_AFTER_A_DOT.findall(text)
