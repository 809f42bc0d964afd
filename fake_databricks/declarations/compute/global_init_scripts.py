"""This module declares global init scripts. None of them is ever run."""

from fake_databricks.core.json_objects import Json, from_base64
from fake_databricks.resources.declaration import Example, Id, Resource
from fake_databricks.resources.rules import at_least


def _is_base64(script: Json) -> None:
    from_base64(script, "script")


GLOBAL_INIT_SCRIPTS = Resource(
    sdk="global_init_scripts",
    name="global-init-scripts",
    title="Global init script",
    inventory_kind="global init script",
    answers_in_full=True,
    id=Id("script_id", "upper_hex", seed="Global init script"),
    name_field="name",
    required=("name", "script"),
    defaults={"enabled": False, "position": 0},
    set_on_create=lambda revision: {"created_at": revision.milliseconds, "created_by": revision.user},
    set_on_write=lambda revision: {"updated_at": revision.milliseconds, "updated_by": revision.user},
    rules=(at_least(0, "position"), _is_base64),
    terraform={"databricks_global_init_script": "{id}"},
    example=Example({"name": "proxy", "script": "YQ=="}, change={"enabled": True}),
)
