"""This module reads the assumptions that a user keeps in a module's `.tofu-harness` folder."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from fake_databricks.core import documents
from fake_databricks.core.documents import Field
from fake_databricks.core.errors import SetupError
from fake_databricks.core.json_objects import Json
from tofu_harness.module import hcl
from tofu_harness.module.configuration import DATABRICKS, REMOTE_STATE, short_source
from tofu_harness.module.expressions import Body, NotConstant, constant

FOLDER = ".tofu-harness"
VARIABLES_FILE = "variables.tfvars"
PROVIDERS_FILE = "providers.hcl"
WORKSPACE_FILE = "workspace.yaml"
_REFERENCE = re.compile(r"[\w-]+(?:\.[\w-]+)?")
_SOURCE = re.compile(r"(?:(?:[\w.:-]+/)?[a-zA-Z0-9-]+/)?[a-zA-Z0-9-]+")


class Providers(NamedTuple):
    """This is what `providers.hcl` says."""

    stand_in: tuple[str, ...] = ()
    """These are providers' sources, and perhaps `terraform_remote_state`."""
    callers: Mapping[str, str] = {}
    """Each of these provider blocks leads to `account`, to `workspace`, or to a further workspace of any other name."""
    attributes: Mapping[str, Any] = {}
    leave_out_provisioners: bool = False


class Written(NamedTuple):
    """These are the assumptions in one folder. Each of its files may be missing."""

    folder: Path | None = None
    variables_file: Path | None = None
    providers: Providers = Providers()


def folder_of(module: Path) -> Path | None:
    return module / FOLDER if (module / FOLDER).is_dir() else None


def read_folder(module: Path) -> Written:
    folder = folder_of(module)
    if not folder:
        return Written()
    variables_file = folder / VARIABLES_FILE
    providers_file = folder / PROVIDERS_FILE
    if variables_file.exists():
        _body_of(variables_file)  # This raises if the file is broken.
    return Written(
        folder,
        variables_file if variables_file.exists() else None,
        _read_providers(providers_file) if providers_file.exists() else Providers(),
    )


def _read_providers(path: Path) -> Providers:
    file = Field(_constants_in(path), source=str(path)).allow(*Providers._fields)
    for reference, field in file["callers"].items():
        if not _REFERENCE.fullmatch(reference):
            field.fail("is not the name of a provider block, such as databricks.account")
    return Providers(
        stand_in=tuple(map(_stood_in_source, file["stand_in"])),
        callers={reference: field.text() for reference, field in file["callers"].items()},
        attributes={key: field.value for key, field in file["attributes"].items()},
        leave_out_provisioners=file["leave_out_provisioners"].flag(),
    )


def _stood_in_source(field: Field) -> str:
    name = field.text()
    if name == REMOTE_STATE:
        return name
    if not _SOURCE.fullmatch(name):
        field.fail("is not the source of a provider, such as hashicorp/aws")
    if short_source(name) == DATABRICKS:
        field.fail(f"{DATABRICKS} is what a check checks, so nothing can stand in for it")
    return short_source(name)


def _body_of(path: Path) -> Body:
    try:
        return hcl.parse(path, path).body()
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}") from None
    except RecursionError:
        raise SetupError(f"{path}: nested too deeply") from None


def _constants_in(path: Path) -> Json:
    body = _body_of(path)
    if body.blocks:
        raise SetupError(f"{path}: write `{body.blocks[0].kind} = {{`, with an equals sign")
    values = {}
    for name, argument in body.arguments.items():
        try:
            values[name] = constant(argument.value)
        except NotConstant:
            raise SetupError(f"{path}:{argument.line}: {name} must be written out, with each text in quotes") from None
    return values


def workspace_file_of(modules: Iterable[Path]) -> Path | None:
    """All the versions of a deployment meet one workspace, which is that of the first to have a file."""
    files = (module / FOLDER / WORKSPACE_FILE for module in modules)
    return next((file for file in files if file.exists()), None)


def with_workspace_file(assumed: Path | None, given: Path | Json | None) -> Path | Json | None:
    """Lays given settings over the assumed file. Lists are joined, and otherwise the given value wins.

    A given file that says what exists, as a capture does, has the last word on that.
    """
    if not assumed or not given:
        return given or assumed
    if isinstance(given, Path) and given.resolve() == assumed.resolve():
        return given
    over = documents.load(given) if isinstance(given, Path) else Field(given)
    under = documents.load(assumed)
    joined: Json = _joined(*({key: field.value for key, field in file.items()} for file in (under, over)))
    if isinstance(given, Path) and over["existing"]:
        joined["existing"] = over["existing"].value
    return joined


def _joined(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: _joined(under.get(key), value) for key, value in over.items()}
    if isinstance(under, list) and isinstance(over, list):
        return [*over, *(item for item in under if item not in over)]
    return under if over is None else over
