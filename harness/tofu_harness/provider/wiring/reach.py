"""This module finds the Databricks types that a tofu command in the user's own folder could need.

It searches the command's files for anything that looks like a type's name. A name too many costs only a little time.
"""

import json
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

_TYPE_NAME = re.compile(rb"databricks_[a-z0-9_]+")
_MODULE_FILES = ("*.tf", "*.tofu", "*.tf.json", "*.tofu.json")
_STATE_FILES = ("terraform.tfstate", "terraform.tfstate.d/*/terraform.tfstate")
_BACKEND_RECORD = ".terraform/terraform.tfstate"
_MODULES_RECORD = ".terraform/modules/modules.json"
_MAY_NAME_OTHER_FILES = ("TF_CLI_ARGS", "TF_DATA_DIR")
_ENCRYPTED = b'"encrypted_data"'


def type_names_within_reach(folder: Path, arguments: Sequence[str], environment: Mapping[str, str]) -> set[str] | None:
    """Returns None if the command may read something that we cannot, such as a backend's state."""
    if (folder / _BACKEND_RECORD).exists() or any(name.startswith(_MAY_NAME_OTHER_FILES) for name in environment):
        return None
    try:
        content = b"\n".join(part for path in _files(folder, arguments) for part in _parts_of(path))
    except (OSError, ValueError, LookupError, zipfile.BadZipFile):
        return None
    if _ENCRYPTED in content:
        return None
    return {name.decode() for name in _TYPE_NAME.findall(content)}


def _files(folder: Path, arguments: Sequence[str]) -> list[Path]:
    """An argument may name a saved plan or a state, by itself or after a flag's `=`."""
    paths = [path for module in _module_folders(folder) for pattern in _MODULE_FILES for path in module.glob(pattern)]
    paths += [path for pattern in _STATE_FILES for path in folder.glob(pattern)]
    paths += [folder / name for argument in arguments for name in (argument, argument.partition("=")[2])]
    return [path for path in paths if path.is_file()]


def _module_folders(folder: Path) -> set[Path]:
    """Tofu loads no child module, local or remote, that its `init` has not recorded."""
    record = folder / _MODULES_RECORD
    children = json.loads(record.read_bytes())["Modules"] if record.exists() else []
    return {folder, *(folder / child["Dir"] for child in children)}


def _parts_of(path: Path) -> Iterator[bytes]:
    """A saved plan is a zip file, which holds its own copy of the modules and the state."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            yield from map(archive.read, archive.namelist())
    else:
        yield path.read_bytes()
