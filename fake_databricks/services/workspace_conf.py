"""This module holds the workspace's configuration, which is a map of texts with a fixed set of keys."""

import json
from collections.abc import Iterable, Iterator

from fake_databricks.core.errors import ApiError
from fake_databricks.core.json_objects import Json
from fake_databricks.core.judge import Judge
from fake_databricks.core.rules import Rule, Subject, documented, guessed
from fake_databricks.core.state import State

_KEYS = frozenset(
    {
        "customReferences",
        "customerApprovedWSLoginExpirationTime",
        "enable-X-Content-Type-Options",
        "enable-X-Frame-Options",
        "enable-X-XSS-Protection",
        "enableAclsConfig",
        "enableClusterAclsConfig",
        "enableDatabricksAutologgingAdminConf",
        "enableDbfsFileBrowser",
        "enableDcs",
        "enableDeprecatedClusterNamedInitScripts",
        "enableDeprecatedGlobalInitScripts",
        "enableEnforceImdsV2",
        "enableExportNotebook",
        "enableFileStoreEndpoint",
        "enableGitProxy",
        "enableGp3",
        "enableHlsRuntime",
        "enableIpAccessLists",
        "enableJobViewAcls",
        "enableJobsEmailsV2",
        "enableLegacyNotebookVisualizations",
        "enableLibraryAndInitScriptOnSharedCluster",
        "enableNotebookGitVersioning",
        "enableNotebookTableClipboard",
        "enablePipelinesDataSample",
        "enableProjectTypeInWorkspace",
        "enableProjectsAllowList",
        "enableResultsDownloading",
        "enableTableAclsConfig",
        "enableTokensConfig",
        "enableUploadDataUis",
        "enableVerboseAuditLogs",
        "enableWebTerminal",
        "enableWorkspaceAclsConfig",
        "enableWorkspaceFilesystem",
        "enforceClusterViewAcls",
        "enforceUserIsolation",
        "enforceWorkspaceViewAcls",
        "gitProxyClusterId",
        "heapAnalyticsAdminConsent",
        "homePageLogo",
        "homePageLogoWidth",
        "homePageWelcomeMessage",
        "intercomAdminConsent",
        "jobsListBackendPaginationEnabled",
        "jobsListBackendPaginationOptOut",
        "loginLogo",
        "loginLogoWidth",
        "maxTokenLifetimeDays",
        "mlflowModelRegistryEmailNotificationsEnabled",
        "mlflowModelServingEndpointCreationEnabled",
        "mlflowRunArtifactDownloadEnabled",
        "productName",
        "projectsAllowList",
        "projectsAllowListPermissions",
        "rStudioUserDefaultHomeBase",
        "reposIpynbResultsExportPermissions",
        "sidebarLogoActive",
        "sidebarLogoInactive",
        "sidebarLogoText",
        "storeInteractiveNotebookResultsInCustomerAccount",
    }
)
"""Databricks publishes no list. These are the keys that its provider, its tools and public modules use."""
_SWITCHES = ("enableGp3", "enableIpAccessLists", "enableTokensConfig")
_TOKEN_LIFETIME = "maxTokenLifetimeDays"
_RESET_VALUES = ("", "false")
"""The API cannot remove a key, so the provider's destroy sets one of these."""
MAX_TOKEN_DAYS = 730
_MAX_DIGITS = 18

KNOWN_KEY = Rule(
    "workspace-conf-key",
    "A key of the workspace's configuration is one that Databricks has.",
    guessed("Databricks publishes no list of the keys"),
    "Correct the key, or ignore this rule if your workspace has it.",
    error=ApiError,
)
ALLOWED_VALUE = Rule(
    "workspace-conf-value",
    f"A switch of the workspace's configuration is true or false, and `{_TOKEN_LIFETIME}` is at most {MAX_TOKEN_DAYS}.",
    documented("The provider's workspace_conf.md"),
    "Correct the value.",
    error=ApiError,
)


class WorkspaceConf:
    """This serves the `workspace-conf` API. A key that an old store holds stays usable, even if it is unknown."""

    def __init__(self, state: State, judge: Judge) -> None:
        self._judge = judge
        self.values = state.table("workspace conf", str, str)

    @property
    def allows_tokens(self) -> bool:
        return self.values.get("enableTokensConfig", "").lower() != "false"

    @property
    def max_token_days(self) -> int | None:
        """This is the longest lifetime of a new token, if one is set."""
        days = _number_in(self.values.get(_TOKEN_LIFETIME, ""))
        return days if days and days > 0 else None

    def read(self, keys: list[str]) -> Json:
        self._check_keys(keys)
        return {key: self.values.get(key) for key in keys}

    def change(self, sent: Json) -> None:
        texts = {key: str(value) for key, value in sent.items()}
        self._check_keys(texts)
        refused = {key: text for key, text in texts.items() if not _is_allowed(key, text)}
        if refused:
            self._judge.broken(ALLOWED_VALUE, f"Some values are not allowed: {_compact(refused)}", _subject_of(refused))
        self.values.update(texts)

    def inventory(self) -> Iterator[tuple[str, str]]:
        for key, value in self.values.items():
            if value.lower() not in _RESET_VALUES:
                yield "workspace conf", key

    def _check_keys(self, keys: Iterable[str]) -> None:
        """The provider reads the keys out of this message."""
        invalid = [key for key in keys if key not in _KEYS and key not in self.values]
        if invalid:
            self._judge.broken(KNOWN_KEY, f"Invalid keys: {_compact(invalid)}", _subject_of(invalid))


def _is_allowed(key: str, text: str) -> bool:
    if text.lower() in _RESET_VALUES:
        return True
    if key == _TOKEN_LIFETIME:
        days = _number_in(text)
        return days is not None and days <= MAX_TOKEN_DAYS
    return key not in _SWITCHES or text.lower() == "true"


def _number_in(text: str) -> int | None:
    return int(text) if len(text) <= _MAX_DIGITS and text.removeprefix("-").isdecimal() else None


def _subject_of(keys: Iterable[str]) -> Subject:
    return Subject("workspace conf", min(keys))


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
