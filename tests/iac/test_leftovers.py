"""A destroy is held to the objects that its resources stand for."""

import pytest

from recording.scenario import FOLDER, load, module_json
from support import write
from tofu_harness.check.leftovers import held_by
from tofu_harness.tofu.state import Resource

PARTS_OF_OTHER_OBJECTS = {"secret acl", "entitlement"}
"""A scope is made with its manager's ACL, and a group with its entitlements. They go when it goes."""

EXAMPLES = [
    ("databricks_cluster", {"id": "1-a"}, ("cluster", "1-a")),
    ("databricks_notebook", {"id": "/Workspace/Shared/N"}, ("notebook", "/Shared/N")),
    ("databricks_secret_acl", {"scope": "Team", "principal": "Ann"}, ("secret acl", "team/Ann")),
    ("databricks_credential", {"purpose": "SERVICE", "name": "C"}, ("service_credential", "c")),
    ("databricks_file", {"path": "/Volumes/C/S/V/A/b"}, ("volume file", "/Volumes/c/s/v/A/b")),
    ("databricks_grant", {"id": "catalog/C/users", "principal": "users"}, ("grant", "c to users")),
    ("databricks_grants", {"id": "catalog/C", "grant": [{"principal": "users"}]}, ("grant", "c to users")),
    ("databricks_library", {"cluster_id": "1-a", "pypi": [{"package": "p"}]}, ("library", "1-a p")),
    ("databricks_workspace_binding", {"catalog_name": "C", "workspace_id": 1}, ("workspace binding", "c to 1")),
    ("databricks_workspace_conf", {"custom_config": {"enableX": "true"}}, ("workspace conf", "enableX")),
    (
        "databricks_permissions",
        {"id": "/jobs/1", "object_type": "job", "access_control": [{"group_name": "Users"}]},
        ("permission", "job 1 to users"),
    ),
]


def items_of(resource_type, values):
    return held_by(Resource(f"{resource_type}.a", resource_type, values, ()))


def test_each_object_of_a_module_is_claimed_by_a_resource(fake_workspace, tofu, tmp_path):
    before = fake_workspace.workspace.inventory()
    blocks = load(FOLDER / "access.yaml").steps[0]["set"]
    module = tofu(write(tmp_path, {"main.tf.json": module_json(blocks, {})}))
    module.apply()
    claimed = {item for resource in module.state().values() for item in held_by(resource)}
    made = fake_workspace.workspace.inventory() - before
    assert claimed <= made
    assert {kind for kind, _ in made - claimed} == PARTS_OF_OTHER_OBJECTS
    assert ("secret acl", "team/users") in claimed


@pytest.mark.parametrize(("resource_type", "values", "item"), EXAMPLES)
def test_a_resource_stands_for_nothing_once_a_part_of_the_name_is_gone(resource_type, values, item):
    assert items_of(resource_type, values) == [item]
    for name in values:
        others = {other: value for other, value in values.items() if other != name}
        for damaged in (others, others | {name: None}, others | {name: ""}):
            assert items_of(resource_type, damaged) == []


def test_a_resource_of_another_provider_stands_for_nothing():
    assert items_of("vault_mount", {"id": "a"}) == []
