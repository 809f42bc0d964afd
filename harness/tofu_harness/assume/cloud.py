"""This module tells which cloud a module was written for."""

import re
from collections import Counter
from collections.abc import Iterable

from tofu_harness.module.configuration import Configuration
from tofu_harness.module.provider_blocks import named_cloud

_PROSE_LINE = re.compile(r"^\s*(?:#|//|description\s*=).*", re.MULTILINE)
_BY_PROVIDER = {
    "aws": "aws",
    "awscc": "aws",
    "azurerm": "azure",
    "azapi": "azure",
    "google": "gcp",
    "google-beta": "gcp",
}
_SIGNS = {
    "aws": re.compile(r"\baws_|\bs3a?://|arn:aws|\.cloud\.databricks\.com"),
    "azure": re.compile(r"\bazure|\babfss://|Microsoft\.[A-Z]|\b(?:adls?|abfs|wasb)\b"),
    "gcp": re.compile(r"\bgcp_|_gcp_|\bgoogle_|\bgke_|\bgcp\s*\{|\bgs://|\.gcp\.databricks\.com"),
}
_NODE_TYPES = {
    "aws": re.compile(r"\"[cgimpr][0-9][a-z]*\.[0-9]*x?large\""),
    "azure": re.compile(r"\bStandard_[A-Z]"),
    "gcp": re.compile(r"\b[cen][0-9]d?-(?:standard|highmem)-"),
}


def likeliest_cloud(modules: Iterable[Configuration]) -> str:
    """A host decides, then the clouds' resources, then any other sign. Node types come last, as one may be a mistake.

    In a tie it is AWS.
    """
    resources: Counter[str] = Counter()
    signs: Counter[str] = Counter()
    node_types: Counter[str] = Counter()
    for module in modules:
        if cloud := named_cloud(module) or _cloud_of_an_aws_host(module):
            return cloud
        resources.update(_BY_PROVIDER.get(use.provider.rpartition("/")[2], "") for use in module.provider_uses())
        code = _PROSE_LINE.sub("", "\n".join(file.text() for file in module.files.values()))
        signs.update({cloud: len(sign.findall(code)) for cloud, sign in _SIGNS.items()})
        node_types.update({cloud: len(sign.findall(code)) for cloud, sign in _NODE_TYPES.items()})
    return max(_SIGNS, key=lambda cloud: (resources[cloud], signs[cloud], node_types[cloud]))


def _cloud_of_an_aws_host(module: Configuration) -> str | None:
    hosts = (str(block.value("host")) for block in module.databricks_blocks())
    return "aws" if any(".cloud.databricks.com" in host for host in hosts) else None
