"""This module captures what exists in the workspace that the environment names."""

from typing import NamedTuple

import requests
from databricks.sdk.config import Config

from fake_databricks.capture import file_text, folders, principals, secrecy, securables, workspace_objects
from fake_databricks.capture.fitting import fit
from fake_databricks.capture.gaps import GapKind
from fake_databricks.capture.reader import ApiReader, CallRefused
from fake_databricks.capture.survey import Bounds, Survey
from fake_databricks.control.workspace_file import CLOUDS
from fake_databricks.core.errors import SetupError
from fake_databricks.core.json_objects import Json, pick
from fake_databricks.core.masking import escape_unprintable
from fake_databricks.services.compute.spellings import cloud_of_node_type

_IN_THE_FILE = {"most_lines": 500, "most_names": 200}
_IN_THE_SUMMARY = {"most_lines": 40, "most_names": 5}
_CREDENTIAL_SETTINGS = ("token", "password", "client_secret", "azure_client_secret")


class CapturedSurroundings(NamedTuple):
    """This is a workspace file, with a summary of what it has and what it lacks."""

    text: str
    summary: str


def capture_surroundings(config: Config, bounds: Bounds) -> CapturedSurroundings:
    """A workspace that cannot be reached, or that keeps on throttling, raises `OSError`."""
    with requests.Session() as session:
        if workspace_id := getattr(config, "workspace_id", None):  # One host may serve several workspaces.
            session.headers["X-Databricks-Workspace-Id"] = str(workspace_id)
        survey = Survey(ApiReader(session, config.host, config.authenticate), bounds)
        caller = _signed_in_caller(survey.reader)
        metastore = _read_all(survey, caller)
        # A credential that ran out on the way would look like a long list of forbidden objects.
        _signed_in_caller(survey.reader)

    # The fake's own catalog `main` is there only if the workspace has one.
    file = {"cloud": _cloud_of(survey, metastore, config), **pick(metastore, "region"), "catalogs": []}
    credentials = {f"{name}_secret": getattr(config, name) or "" for name in _CREDENTIAL_SETTINGS}
    file = secrecy.masked(file | {"existing": survey.existing}, credentials)
    fit(file, survey.gaps)

    count = sum(map(len, file["existing"].values()))
    heading = f"Captured {count} entries, as {escape_unprintable(caller['userName'])} sees the workspace."
    comments = secrecy.masked([heading, *survey.gaps.lines(**_IN_THE_FILE)], credentials)
    summary = secrecy.masked([heading, *survey.gaps.lines(**_IN_THE_SUMMARY)], credentials)
    return CapturedSurroundings(file_text.comments_of(comments) + file_text.yaml_of(file), "\n".join(summary))


def _signed_in_caller(reader: ApiReader) -> Json:
    try:
        caller = reader.caller()
    except CallRefused as refusal:
        advice = "check the credential, and that the host is a workspace's"
        raise SetupError(f"cannot sign in to the workspace ({escape_unprintable(str(refusal))}): {advice}") from None
    if "userName" not in caller or "id" not in caller:
        raise SetupError("cannot sign in to the workspace: the host does not say who the caller is")
    return caller


def _read_all(survey: Survey, caller: Json) -> Json:
    """Fills the survey, and gives the summary of the metastore, which is empty if there is none to be seen."""
    if not principals.is_admin(caller):
        survey.gaps.add(GapKind.FORBIDDEN, "what listings hide without an error, since the caller is no admin")
    principals.read_principals(survey, caller)
    workspace_objects.read_objects(survey)
    workspace_objects.read_secret_scopes(survey)
    folders.read_folders(survey)
    metastore: Json = {}
    with survey.trying("the metastore"):
        metastore = survey.reader.get("metastores.summary")
    securables.read_securables(survey, metastore)
    workspace_objects.read_permissions(survey)
    workspace_objects.read_offerings(survey)
    principals.add_named_principals(survey)
    return metastore


def _cloud_of(survey: Survey, metastore: Json, config: Config) -> str:
    """A host's name need not tell its cloud, so that is asked last."""
    by_node_types = [cloud_of_node_type(each.get("node_type_id", "")) for each in survey.existing["node_types"]]
    for cloud in (str(metastore.get("cloud")).lower(), *by_node_types):
        if cloud in CLOUDS:
            return str(cloud)
    if config.is_azure:
        return "azure"
    return "gcp" if config.is_gcp else "aws"
