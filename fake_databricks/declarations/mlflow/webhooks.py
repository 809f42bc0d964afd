"""This module declares the webhooks of the workspace model registry. They are stored, and never called."""

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, pick, required
from fake_databricks.resources.call import Call
from fake_databricks.resources.declaration import Example, Id, Methods, Reference, Resource
from fake_databricks.resources.rules import equals
from fake_databricks.workspace import Workspace


def _without_credentials(call: Call[Workspace], webhook: Json) -> Json:
    if len(pick(webhook, "http_url_spec", "job_spec")) != 1:
        raise InvalidParameter("A webhook must have exactly one of http_url_spec and job_spec.")
    if "job_spec" in webhook:
        required(webhook["job_spec"], "job_id", "job_spec.")
        return webhook | {"job_spec": pick(webhook["job_spec"], "job_id", "workspace_url")}
    if not required(webhook["http_url_spec"], "url", "http_url_spec.").startswith("https://"):
        raise InvalidParameter("The URL of a webhook must start with https://.")
    kept = pick(webhook["http_url_spec"], "url", "enable_ssl_verification")
    return webhook | {"http_url_spec": {"enable_ssl_verification": True} | kept}


def _hears_new_models_only_registry_wide(webhook: Json) -> None:
    if webhook.get("model_name") and "REGISTERED_MODEL_CREATED" in webhook["events"]:
        raise InvalidParameter("Only a webhook without a model_name can have the event REGISTERED_MODEL_CREATED.")


WEBHOOKS = Resource(
    sdk="model_registry",
    name="registry_webhooks",
    title="Webhook",
    inventory_kind="registry webhook",
    methods=Methods.of("webhook")._replace(get=None),
    id=Id("id", "long_hex", seeded_by=("model_name", "description")),
    envelopes=("webhook",),
    required=("events",),
    defaults={"status": "ACTIVE"},
    set_on_create=lambda revision: {"creation_timestamp": revision.milliseconds},
    set_on_write=lambda revision: {"last_updated_timestamp": revision.milliseconds},
    prepare=_without_credentials,
    references={"model_name": Reference("model_registry", on_delete="cascade")},
    rules=(_hears_new_models_only_registry_wide,),
    filters={
        "model_name": equals("model_name"),
        "events": lambda webhook, events: any(event in webhook["events"] for event in events),
    },
    terraform={"databricks_mlflow_webhook": "{id}"},
    example=Example(
        {"events": ["MODEL_VERSION_CREATED"], "http_url_spec": {"url": "https://hooks.example.com/models"}},
        change={"status": "DISABLED"},
    ),
)
