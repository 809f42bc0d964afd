"""The cloud follows from the surest sign in a module, so that a wrong node type cannot choose it."""

import pytest

from tofu_harness.assume.cloud import likeliest_cloud
from tofu_harness.module.configuration import Configuration

AZURE_NODES = 'locals { nodes = ["Standard_DS3_v2", "Standard_DS4_v2"] }\n'
SOURCE = 'terraform {\n required_providers {\n databricks = { source = "databricks/databricks" }\n}\n}\n'


@pytest.mark.parametrize(
    ("text", "cloud"),
    [
        ("", "aws"),
        (AZURE_NODES, "azure"),
        (AZURE_NODES + 'locals { url = "gs://lake" }', "gcp"),
        (AZURE_NODES + 'resource "aws_vpc" "it" { tags = { a = "azure", b = "azure" } }', "aws"),
        ('provider "databricks" { host = "https://a.cloud.databricks.com" }\ndata "azurerm_key_vault" "it" {}', "aws"),
        ('variable "it" {\n description = "As on azure"\n}', "aws"),
        ("# On azure, use abfss://\n", "aws"),
    ],
)
def test_the_surest_sign_decides(tmp_path, text, cloud):
    (tmp_path / "main.tf").write_text(SOURCE + text)
    assert likeliest_cloud([Configuration(tmp_path)]) == cloud
