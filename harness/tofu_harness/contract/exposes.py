"""This module reads the tables that a contract exposes."""

import re

from fake_databricks.core.documents import Field
from fake_databricks.core.errors import NotServed
from fake_databricks.core.names import name_problem
from fake_databricks.core.sql.errors import SqlError
from fake_databricks.core.sql.types import parse_type
from tofu_harness.contract import fields, tags
from tofu_harness.contract.model import ContractColumn, Expose

_DESCRIPTIVE_POLICY_KEYS = ("authn", "classification", "tags", "labels", "description")
_PRINCIPAL_PREFIX = re.compile(r"^(user|group|serviceAccount|servicePrincipal):", re.IGNORECASE)
_COLUMN_CLAUSE = re.compile(r"\s(NOT\s+NULL|COMMENT\s*['\"])", re.IGNORECASE)
_MAX_QUOTED_LENGTH = 100

# The provider puts text into SQL and into URLs with little escaping, so these characters would break its calls.
_UNSAFE_IN_NAME = re.compile(r"[`?#%\\]")
_UNSAFE_IN_COMMENT = re.compile(r"[\\\0]")
_UNSAFE_IN_COLUMN_NAME = re.compile(r"[`\0-\x1f]")
_UNSAFE_IN_TAGGED_COLUMN_NAME = re.compile(r"[`\0-\x1f./?#%]")


def read_expose(contract: Field, expose: Field) -> Expose:
    """Reads one entry of `exposes`. Some of its tags come from the contract around it."""
    fields.refuse_misspellings(
        expose, "exposeId", "kind", "binding", "policy", "contract", "labels", "description", "lifecycle"
    )
    column_list = expose["contract"]["schema"]
    fields.refuse_unless(expose["kind"], "table")
    _check_binding(expose["binding"])
    fields.refuse_promises(expose["lifecycle"], "retention")
    _check_policy(expose["policy"])
    location = expose["binding"]["location"]
    fields.refuse_misspellings(location, "database", "schema", "table", "region")
    columns = _columns(column_list)
    authz = expose["policy"]["authz"]
    return Expose(
        id=fields.identifier(expose["exposeId"]),
        catalog=_securable_name(location["database"]),
        schema=_securable_name(location["schema"]),
        table=_securable_name(location["table"]),
        region=fields.region(location["region"]) if location["region"] else None,
        description=_comment(expose["description"]),
        columns=columns,
        readers=tuple(_principal(reader) for reader in authz["readers"]),
        writers=tuple(_principal(writer) for writer in authz["writers"]),
        schema_tags=tags.schema_tags(contract, expose),
        table_tags=tags.table_tags(contract, expose),
    )


def _check_binding(binding: Field) -> None:
    if not binding["platform"]:
        binding["platform"].fail("is required")
    fields.refuse_unless(binding["platform"], "databricks")
    fields.refuse_unless(binding["format"], "delta_table")
    fields.refuse_promises(binding, "encryption", "governance")


def _check_policy(policy: Field) -> None:
    """Of a policy we enforce only who may read and who may write."""
    fields.refuse_promises_except(policy["privacy"])  # No setting of privacy is enforced.
    fields.refuse_promises_except(policy, "authz", "privacy", *_DESCRIPTIVE_POLICY_KEYS)
    fields.refuse_misspellings(policy["authz"], "readers", "writers")
    fields.refuse_promises_except(policy["authz"], "readers", "writers")


def _refuse_characters(field: Field, text: str, unsafe: re.Pattern[str]) -> None:
    if character := unsafe.search(text):
        field.fail(f"the Databricks provider cannot carry the character {character[0]!r} here")


def _securable_name(field: Field) -> str:
    if problem := name_problem(field.text()):
        field.fail(problem)
    name = field.text().lower()
    _refuse_characters(field, name, _UNSAFE_IN_NAME)
    return name


def _comment(field: Field) -> str:
    comment = field.text("").strip()
    _refuse_characters(field, comment, _UNSAFE_IN_COMMENT)
    return comment


def _principal(field: Field) -> str:
    name = _PRINCIPAL_PREFIX.sub("", field.text().strip()).strip()
    if not name:
        field.fail("names nobody")
    # The service keeps e-mail addresses in lower case, and the provider demands to read back what it sent.
    return name.lower() if "@" in name else name


def _columns(column_list: Field) -> tuple[ContractColumn, ...]:
    columns = tuple(_column(entry) for entry in column_list)
    if not columns:
        column_list.fail("must list at least one column")
    fields.refuse_duplicates(column_list, [column.name for column in columns])
    return columns


def _column(column: Field) -> ContractColumn:
    fields.refuse_misspellings(column, "name", "type", "required", "description", "sensitivity")
    fields.refuse_promises(column, "mask", "masking", "encryption")
    column_tags = tags.column_tags(column)
    name = column["name"].text()
    if not name:
        column["name"].fail("is required")
    # The name of a column that has a tag also goes into the tag's URL.
    unsafe = _UNSAFE_IN_TAGGED_COLUMN_NAME if column_tags else _UNSAFE_IN_COLUMN_NAME
    _refuse_characters(column["name"], name, unsafe)
    return ContractColumn(
        name=name,
        type=_column_type(column["type"]),
        required=column["required"].flag(),
        description=_comment(column["description"]),
        tags=column_tags,
    )


def _column_type(field: Field) -> str:
    text = field.text()
    if _COLUMN_CLAUSE.search(text):
        field.fail("NOT NULL and COMMENT cannot be part of a type")
    try:
        return parse_type(text).text
    except (SqlError, NotServed):
        field.fail(f"'{text[:_MAX_QUOTED_LENGTH]}' is not a Databricks SQL type that a column can have")
