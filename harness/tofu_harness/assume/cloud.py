"""This module tells which cloud a module was written for."""

import re
from collections import Counter
from collections.abc import Iterable

from tofu_harness.module.configuration import Configuration
from tofu_harness.module.provider_blocks import named_cloud

_COMMENT_LINE = re.compile(r"^\s*(?:#|//).*", re.MULTILINE)
_BY_PROVIDER = {
    "aws": "aws",
    "awscc": "aws",
    "azurerm": "azure",
    "azapi": "azure",
    "google": "gcp",
    "google-beta": "gcp",
}
_SIGNS = {
    "aws": re.compile(r"\baws_|\bs3a?://|arn:aws|\.cloud\.databricks\.com|\"[cgimpr][0-9][a-z]*\.[0-9]*x?large\""),
    "azure": re.compile(r"\bazure|\babfss://|\bStandard_[A-Z]|Microsoft\.[A-Z]|\b(?:adls?|abfs|wasb)\b"),
    "gcp": re.compile(r"\bgcp_|_gcp_|\bgoogle_|\bgs://|\.gcp\.databricks\.com|\b[cen][0-9]d?-(?:standard|highmem)-"),
}
_FOR_A_RESOURCE = 10


def likeliest_cloud(modules: Iterable[Configuration]) -> str:
    """A host decides. Otherwise the cloud that the modules speak of most is taken, and AWS in a tie."""
    scores = Counter(dict.fromkeys(_SIGNS, 0))
    for module in modules:
        if cloud := named_cloud(module):
            return cloud
        for use in module.provider_uses():
            if cloud := _BY_PROVIDER.get(use.provider.rpartition("/")[2]):
                scores[cloud] += _FOR_A_RESOURCE
        code = _COMMENT_LINE.sub("", "\n".join(file.text() for file in module.files.values()))
        scores.update({cloud: len(sign.findall(code)) for cloud, sign in _SIGNS.items()})
    return scores.most_common(1)[0][0]
