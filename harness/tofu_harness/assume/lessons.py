"""This module reads from one of tofu's errors what an argument takes. Only the provider's schema knows that."""

import re

from fake_databricks.core.json_objects import Json
from tofu_harness.usage.model import ITEM, Sign, Usage

_KINDS = {
    "bool": Sign.BOOL,
    "number": Sign.NUMBER,
    "string": Sign.TEXT,
    "list": Sign.LIST,
    "set": Sign.LIST,
    "map": Sign.MAP,
}
_WRONG_TYPE = re.compile(
    r'Inappropriate value for attribute "\w+": (?:an? )?(?P<kind>\w+)(?: of (?P<of>\w+))? (?:is )?required'
)
_NULL_ITEM = "Null value found in list"
_MISSING = re.compile(r'The argument "[\w.]+" is required|Must set a configuration value for')
_ONE_OF = re.compile(r'(?:one of `|The argument ")(?P<arguments>[\w.,]+)(?:` must be specified|" is required)')
_NOT_AMONG = re.compile(r"to be one of \[(?P<choices>[^\]]+)\]|value must be one of: \[(?P<more>[^\]]+)\]")


def lesson_of(error: Json) -> Usage | None:
    text = f"{error['summary']} {error.get('detail', '')}"
    if (wrong := _WRONG_TYPE.search(text)) and wrong["kind"] in _KINDS:
        element = Usage(declared=_KINDS[wrong["of"]]) if wrong["of"] in _KINDS else None
        return Usage(declared=_KINDS[wrong["kind"]], element=element)
    if among := _NOT_AMONG.search(text):
        return Usage(choices=[tuple(re.findall(r"[\w.-]+", among["choices"] or among["more"]))])
    return Usage(Sign.REQUIRED) if _MISSING.search(text) else None


def is_missed(path: str, error: Json) -> bool:
    """Says whether an error is about a null in the argument that has this path."""
    if path.partition(".")[0] not in error.get("address", ""):
        return False
    if error["summary"] == _NULL_ITEM:
        return path.endswith(ITEM)
    return path.rpartition(".")[2] in one_of_which_is_needed(error)


def one_of_which_is_needed(error: Json) -> list[str]:
    """Returns the arguments of which a provider has missed one."""
    found = _ONE_OF.search(error.get("detail", ""))
    return [path.rpartition(".")[2] for path in found["arguments"].split(",")] if found else []
