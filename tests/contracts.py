"""Small contracts, written for one test."""

import yaml

from recording.scenario import merged
from support import write

COLUMNS = [{"name": "kind", "type": "string"}, {"name": "tallest_m", "type": "double"}]


def expose(schema="gold", table="summary", **changes):
    binding = {"platform": "databricks", "location": {"database": "main", "schema": schema, "table": table}}
    return merged({"exposeId": table, "kind": "table", "binding": binding, "contract": {"schema": COLUMNS}}, changes)


def build(**changes):
    return merged(
        {"id": "summarize", "engine": "dbt", "repository": "./dbt", "properties": {"model": "summary"}}, changes
    )


def document(**changes):
    return merged({"fluidVersion": "0.7.5", "id": "towers", "exposes": [expose()], "builds": [build()]}, changes)


def contract(folder, **changes):
    text = yaml.safe_dump(document(**changes), allow_unicode=True, sort_keys=False)
    return write(folder, {"contract.fluid.yaml": text.encode(), "dbt/dbt_project.yml": "name: towers\n"})
