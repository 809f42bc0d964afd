"""This module declares global init scripts. None of them is ever run."""

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, from_base64, omit
from fake_databricks.resources import standard
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Example, Id, Resource
from fake_databricks.resources.rules import at_least
from fake_databricks.workspace import Workspace

_MAX_KILOBYTES = 64


def _is_small_enough(script: Json) -> None:
    if len(from_base64(script, "script")) > _MAX_KILOBYTES * 1024:
        raise InvalidParameter(f"A global init script cannot exceed {_MAX_KILOBYTES} KB.")


def _with_a_free_name(call: Call[Workspace], script: Json) -> Json:
    """An old store may hold namesakes, and each can still be changed."""
    is_new_name = call.is_create or script.get("name") != call.document["name"]
    if is_new_name and call.collection.namesakes(script) and not call.services.state.is_migrating:
        raise InvalidParameter(f"Global init script '{script['name']}' already exists.")
    return script


def _in_order(call: Call[Workspace]) -> list[Json]:
    return sorted(call.collection.all(), key=lambda script: script["position"])


def _renumber(call: Call[Workspace], moved_id: str | None = None, position: int | None = None) -> None:
    """Numbers the scripts from 0, with no gap. One that is moved pushes the later ones on, and by default goes last."""
    if call.services.state.is_migrating:
        return
    script_ids = [script["script_id"] for script in _in_order(call) if script["script_id"] != moved_id]
    if moved_id:
        script_ids.insert(len(script_ids) if position is None else position, moved_id)
    for number, script_id in enumerate(script_ids):
        call.collection.set_fields(script_id, position=number)


def _create(call: Call[Workspace], position: int | None = None) -> Json:
    script_id = standard.add(call, standard.new_document(call))
    _renumber(call, script_id, position)
    return standard.reply(call, script_id)


def _update(call: Call[Workspace], script_id: str, position: int | None = None) -> Json:
    standard.update(call)
    if position is not None:
        _renumber(call, script_id, position)
    return standard.reply(call, script_id)


def _delete(call: Call[Workspace]) -> None:
    standard.delete(call)
    _renumber(call)


def _list(call: Call[Workspace]) -> list[Json]:
    return [omit(script, "script") for script in _in_order(call)]


GLOBAL_INIT_SCRIPTS = Resource(
    sdk="global_init_scripts",
    name="global-init-scripts",
    title="Global init script",
    inventory_kind="global init script",
    functions={"create": _create, "update": _update, "delete": _delete, "list": _list},
    answers_in_full=True,
    id=Id("script_id", "upper_hex", seed="Global init script"),
    name_field="name",
    required=("name", "script"),
    defaults={"enabled": False, "position": 0},
    set_on_create=lambda revision: {"created_at": revision.milliseconds, "created_by": revision.user},
    set_on_write=lambda revision: {"updated_at": revision.milliseconds, "updated_by": revision.user},
    prepare=_with_a_free_name,
    rules=(at_least(0, "position"), _is_small_enough),
    terraform={"databricks_global_init_script": "{id}"},
    example=Example({"name": "proxy", "script": "YQ=="}, change={"enabled": True}),
)
