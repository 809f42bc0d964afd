"""Reads the tables that a contract exposes."""

import re

from fake_databricks.core.documents import Field
from fake_databricks.core.errors import NotServed
from fake_databricks.core.names import name_problem
from fake_databricks.core.sql.errors import SqlError
from fake_databricks.core.sql.types import parse_type
from tofu_harness.contract import fields, tags
from tofu_harness.contract.model import Column, Expose

_DESCRIPTIVE_POLICY = ("authz", "authn", "classification", "tags", "labels", "description")


def read_expose(contract: Field, expose: Field) -> Expose:
    fields.reads(expose, "exposeId", "kind", "binding", "policy", "contract", "labels", "description", "lifecycle")
    binding, policy, columns = expose["binding"], expose["policy"], expose["contract"]["schema"]
    fields.only(expose["kind"], "table")
    binding["platform"].text()
    fields.only(binding["platform"], "databricks")
    fields.only(binding["format"], "delta_table")
    fields.refuse_promises(binding, ("encryption", "governance"))
    fields.refuse_promises(expose["lifecycle"], ("retention",))
    fields.refuse_promises(policy["privacy"], (key for key, _ in policy["privacy"].items()))
    fields.refuse_promises(policy, (key for key, _ in policy.items() if key not in (*_DESCRIPTIVE_POLICY, "privacy")))
    authz = fields.reads(policy["authz"], "readers", "writers")
    fields.refuse_promises(authz, (key for key, _ in authz.items() if key not in ("readers", "writers")))
    location = fields.reads(binding["location"], "database", "schema", "table", "region")
    read = tuple(map(_column, columns))
    if not read:
        columns.fail("must list at least one column")
    fields.distinct(columns, (column.name for column in read))
    return Expose(
        id=fields.identifier(expose["exposeId"]),
        catalog=_name(location["database"]),
        schema=_name(location["schema"]),
        table=_name(location["table"]),
        region=region(location["region"]) if location["region"] else None,
        description=_comment(expose["description"]),
        columns=read,
        readers=tuple(map(_principal, authz["readers"])),
        writers=tuple(map(_principal, authz["writers"])),
        schema_tags=tags.schema_tags(contract, expose),
        table_tags=tags.table_tags(contract, expose),
    )


def region(field: Field) -> str:
    if not re.fullmatch("[a-z0-9-]+", text := field.text().strip()):
        field.fail(f"'{text}' is not a region's name, which is spelt in lower case, such as eu-central-1")
    return text


def _carried(field: Field, text: str, unescaped: str) -> str:
    """The provider puts text into SQL and URLs with little escaping."""
    if found := re.search(f"[{unescaped}]", text):
        field.fail(f"the Databricks provider cannot carry the character {found[0]!r} here")
    return text


def _name(field: Field) -> str:
    if problem := name_problem(field.text()):
        field.fail(problem)
    return _carried(field, field.text().lower(), r"`?#%\\")


def _comment(field: Field) -> str:
    return _carried(field, field.text("").strip(), r"\\\0")


def _principal(field: Field) -> str:
    name = re.sub(r"(?i)^(user|group|serviceAccount|servicePrincipal):", "", field.text().strip()).strip()
    if not name:
        field.fail("names nobody")
    # The service keeps e-mail addresses in lower case, and the provider demands to read back what it sent.
    return name.lower() if "@" in name else name


def _column(field: Field) -> Column:
    fields.reads(field, "name", "type", "required", "description", "sensitivity")
    fields.refuse_promises(field, ("mask", "masking", "encryption"))
    column_tags = tags.column_tags(field)
    name = _carried(field["name"], field["name"].text(), r"`\0-\x1f" + (r"./?#%" if column_tags else ""))
    if not name:
        field["name"].fail("is required")
    return Column(name, _type(field["type"]), field["required"].flag(), _comment(field["description"]), column_tags)


def _type(field: Field) -> str:
    if re.search(r"(?i)\s(NOT\s+NULL|COMMENT\s*['\"])", field.text()):
        field.fail("NOT NULL and COMMENT cannot be part of a type")
    try:
        return parse_type(field.text()).text
    except (SqlError, NotServed):
        return field.fail(f"'{field.text()[:100]}' is not a Databricks SQL type that a column can have")
