"""This module reads and shows the config of a serving endpoint: what it serves, and how traffic is shared."""

import re
from typing import Any

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, omit, pick, required, without_empty
from fake_databricks.core.shapes import conform
from fake_databricks.resources.rules import at_least, at_most_one_of, has_form

_ALL_TRAFFIC = 100
_SECRET_REFERENCE = re.compile(r"\{\{secrets/[^/]+/.+\}\}")
_SCALED_BY = ("provisioned_concurrency", "provisioned_throughput", "replicas")
"""An entity has a `min_` and a `max_` field for each of these."""
_ENTITY_RULES = (
    has_form("name", r"[\w-]+", "consist of letters, digits, dashes and underscores"),
    at_most_one_of("external_model", "entity_name"),
    at_most_one_of("workload_size", "max_provisioned_concurrency"),
    at_least(0, "provisioned_model_units"),
)
_ENTITY_FIELDS = {"model_name": "entity_name", "model_version": "entity_version"}
"""The older `served_models` have other names for these."""
_MODEL_FIELDS = {entity_field: model_field for model_field, entity_field in _ENTITY_FIELDS.items()}


def read_config(sent: Json, active: Json, user: str, now: int) -> Json:
    """Gives the config to store. What `sent` leaves out is taken from the `active` one, which may be empty."""
    sent = conform(sent, "serving_endpoints.update_config")
    at_most_one_of("served_entities", "served_models")(sent)
    sent_models = [_renamed(model, _ENTITY_FIELDS) for model in sent.get("served_models", ())]
    sent_entities = sent.get("served_entities") or sent_models
    # The other forms of an entity lack some fields, whose types are so far unchecked.
    sent_entities = conform({"served_entities": sent_entities}, "serving_endpoints.update_config")["served_entities"]
    entities = [_read_entity(entity) | {"creator": user, "creation_timestamp": now} for entity in sent_entities]
    entities = entities or required(active, "served_entities", "config.")
    _check_entities(entities, active.get("served_entities", []))

    routes = sent.get("traffic_config", {}).get("routes")
    if not routes and not sent_entities:
        routes = active["traffic_config"]["routes"]
    return pick(active | sent, "auto_capture_config") | {
        "served_entities": entities,
        "traffic_config": {"routes": _read_routes(routes, entities) if routes else _even_routes(entities)},
        "config_version": active.get("config_version", 0) + 1,
    }


def show_config(config: Json, entity_state: Json) -> Json:
    """The service lists each registered model twice: as an entity, and in the older form."""
    entities = [entity | {"state": entity_state} for entity in config["served_entities"]]
    models = [_renamed(entity, _MODEL_FIELDS) for entity in entities if "external_model" not in entity]
    return config | without_empty(served_entities=entities, served_models=models)


def task_of(config: Json) -> str | None:
    task: str | None = config["served_entities"][0].get("external_model", {}).get("task")
    return task


def _renamed(entity: Json, new_names: dict[str, str]) -> Json:
    return {new_names.get(name, name): value for name, value in entity.items()}


def _read_entity(sent: Json) -> Json:
    entity = {name: value for name, value in omit(sent, "state", "foundation_model").items() if value != ""}
    for rule in _ENTITY_RULES:
        rule(entity)
    _check_scaling(entity)
    if "external_model" in entity:
        external = entity["external_model"]
        for field in ("name", "provider", "task"):
            required(external, field, "external_model.")
        default_name = re.sub(r"[.:]", "-", str(external["name"]))
        return {"name": default_name} | entity | {"external_model": _without_keys(external)}

    _, _, model = required(entity, "entity_name", "served_entities.").rpartition(".")
    default_name = f"{model}-{entity['entity_version']}" if "entity_version" in entity else model
    if pick(entity, "provisioned_model_units", "max_provisioned_throughput"):
        return {"name": default_name} | entity
    return {"name": default_name, "workload_type": "CPU"} | entity


def _check_scaling(entity: Json) -> None:
    for unit in _SCALED_BY:
        least = f"min_{unit}"
        most = f"max_{unit}"
        at_least(0, least, most)(entity)
        if entity.get(most) and entity.get(least, 0) > entity[most]:
            raise InvalidParameter(f"{least} cannot exceed {most}.")


def _without_keys(value: Any) -> Any:
    """A key that is sent as plain text is never kept. A reference to a secret is."""
    if not isinstance(value, dict):
        return value
    for name, item in value.items():
        if name.endswith("_api_key") and item and not _SECRET_REFERENCE.fullmatch(str(item)):
            raise InvalidParameter(f"{name} must have the form {{{{secrets/<scope>/<key>}}}}. Or use {name}_plaintext.")
    return {name: _without_keys(item) for name, item in value.items() if not name.endswith("_plaintext")}


def _check_entities(entities: list[Json], active_entities: list[Json]) -> None:
    if len({entity["name"] for entity in entities}) < len(entities):
        raise InvalidParameter("The name of a served entity must be unique across an endpoint.")
    if len({"external_model" in entity for entity in [*entities, *active_entities]}) > 1:
        raise InvalidParameter("An endpoint serves either external models or others, and cannot change between them.")
    if len({str(entity.get("external_model", {}).get("task")) for entity in entities}) > 1:
        raise InvalidParameter("All the external models of an endpoint must have the same task.")


def _read_routes(sent_routes: list[Json], entities: list[Json]) -> list[Json]:
    """A route is given its entity's name under both fields, except on an endpoint with provisioned model units."""
    names = [entity["name"] for entity in entities]
    routes = []
    for sent in sent_routes:
        name = sent.get("served_entity_name") or sent.get("served_model_name", "")
        if name not in names:
            raise InvalidParameter(f"The traffic config names '{name}', which is not a served entity.")
        routes.append(_route(name, sent.get("traffic_percentage", 0)))
    percentages = [route["traffic_percentage"] for route in routes]
    if sum(percentages) != _ALL_TRAFFIC or min(percentages) < 0:
        raise InvalidParameter(f"Traffic percentages must not be negative, and must add up to {_ALL_TRAFFIC}.")
    return sent_routes if "provisioned_model_units" in entities[0] else routes


def _even_routes(entities: list[Json]) -> list[Json]:
    share, rest = divmod(_ALL_TRAFFIC, len(entities))
    first, *others = (entity["name"] for entity in entities)
    return [_route(first, share + rest), *(_route(name, share) for name in others)]


def _route(name: str, percentage: int) -> Json:
    return {"served_entity_name": name, "served_model_name": name, "traffic_percentage": percentage}
