"""These tests call Unity Catalog and the workspace's files through the SDK."""

import io

import pytest
from databricks.sdk.errors import BadRequest, NotFound
from databricks.sdk.service.catalog import EntityTagAssignment, PermissionsChange, Privilege, VolumeType
from databricks.sdk.service.workspace import ImportFormat, Language

TAGS = "2.1/unity-catalog/entity-tag-assignments"


@pytest.fixture
def objects(client, api):
    client.schemas.create("S", "main")
    client.volumes.create("main", "s", "v", VolumeType.MANAGED)
    api.sql("CREATE TABLE main.s.t (c int)")


def tag(key="k", value="v", kind="tables", name="main.s.t"):
    return {"entity_type": kind, "entity_name": name, "tag_key": key, "tag_value": value}


def test_names_are_lower_case_and_a_full_container_needs_force(client, objects):
    assert client.schemas.get("MAIN.s").full_name == "main.s"
    assert [schema.name for schema in client.schemas.list("main", max_results=1)] == [
        "default",
        "information_schema",
        "s",
    ]
    with pytest.raises(BadRequest, match="already exists"):
        client.schemas.create("s", "main")
    with pytest.raises(BadRequest, match="is not empty"):
        client.schemas.delete("main.s")
    client.schemas.delete("main.s", force=True)
    with pytest.raises(NotFound, match=r"Schema 'main\.s' does not exist"):
        client.tables.get("main.s.t")


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("catalogs", "main"),
        ("schemas", "main.s"),
        ("tables", "main.s.t"),
        ("volumes", "main.s.v"),
        ("columns", "main.s.t.c"),
    ],
)
def test_a_tag_lives_on_each_kind_of_entity(client, objects, kind, name):
    tags = client.entity_tag_assignments
    tags.create(EntityTagAssignment(**tag("Cost centre", "a", kind, name)))
    changed = EntityTagAssignment(**tag("Cost centre", "Gold, é!", kind, name))
    tags.update(kind, name, "Cost centre", changed, "tag_value")
    assert [(each.tag_key, each.tag_value) for each in tags.list(kind, name)] == [("Cost centre", "Gold, é!")]
    tags.delete(kind, name, "Cost centre")
    with pytest.raises(NotFound):
        tags.get(kind, name, "Cost centre")


def test_tag_limits(api, objects):
    for wrong in (tag(value="v" * 257), tag(key="k" * 256), tag(key="a-b"), tag(value=" v")):
        assert api.refusal(f"POST {TAGS}", wrong).startswith("400")
    for number in range(50):
        api(f"POST {TAGS}", tag(f"k{number}", "v" * 256))
    assert "50 tags" in api.refusal(f"POST {TAGS}", tag())
    assert "update_mask" in api.refusal(f"PATCH {TAGS}/tables/main.s.t/tags/k0", tag("k0"))
    assert "update_mask" in api.refusal(f"PATCH {TAGS}/tables/main.s.t/tags/k0?update_mask=tag_key", tag("k0"))


@pytest.mark.fake_workspace(groups=["analysts"])
def test_grants_are_checked_all_or_nothing_and_inherited(client, objects):
    def grant(kind, name, *changes):
        client.grants.update(
            kind, name, changes=[PermissionsChange(principal=who, add=[what]) for who, what in changes]
        )

    with pytest.raises(NotFound, match="Could not find principal"):
        grant("schema", "main.s", ("analysts", Privilege.MODIFY), ("ghosts", Privilege.SELECT))
    with pytest.raises(BadRequest, match="not applicable"):
        grant("table", "main.s.t", ("analysts", Privilege.USE_CATALOG))
    grant("schema", "main.s", ("analysts", Privilege.SELECT))
    [held] = client.grants.get_effective("table", "main.s.t").privilege_assignments
    assert [(each.privilege, each.inherited_from_name) for each in held.privileges] == [(Privilege.SELECT, "main.s")]


def test_workspace_files(client):
    files = client.workspace
    with pytest.raises(NotFound, match="parent folder"):
        files.upload("/Shared/a/f.bin", io.BytesIO(b"\0\xff"), format=ImportFormat.RAW)
    files.mkdirs("/Shared/a")
    files.upload("/Shared/a/f.bin", io.BytesIO(b"\0\xff"), format=ImportFormat.RAW)
    files.upload("/Shared/a/n", io.BytesIO(b"1"), language=Language.SQL)
    assert files.download("/Workspace/Shared/a/f.bin").read() == b"\0\xff"
    assert [each.object_type.value for each in files.list("/Shared/a")] == ["FILE", "NOTEBOOK"]
    with pytest.raises(BadRequest, match="not empty"):
        files.delete("/Shared/a")
