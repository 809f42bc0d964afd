"""These tests cover archives of notebooks, the listing's filter, and moves in DBFS."""

import base64
import io
import json
import zipfile

import pytest
from databricks.sdk.errors import DatabricksError, InvalidParameterValue, ResourceAlreadyExists
from databricks.sdk.service.workspace import ExportFormat, ImportFormat, Language

from fake_databricks.services.files.archives import MAX_UNPACKED_BYTES

SOURCE = b"# Databricks notebook source\nprint(1)\n\n# COMMAND ----------\n\n# MAGIC %sql\n# MAGIC SELECT 1"
NOTEBOOK = json.dumps({"language": "sql", "commands": [{"position": 1, "command": "SELECT 1"}]})


def zipped(members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return base64.b64encode(archive.getvalue()).decode()


def paths(client, folder):
    return sorted(each.path for each in client.workspace.list(folder, recursive=True))


def test_a_notebook_comes_back_from_its_archive_as_it_was(client):
    client.workspace.upload("/Shared/a", SOURCE, language=Language.PYTHON)
    archive = client.workspace.export("/Shared/a", format=ExportFormat.DBC).content
    document = json.loads(zipfile.ZipFile(io.BytesIO(base64.b64decode(archive))).read("a.python"))
    assert [each["command"] for each in document["commands"]] == ["print(1)", "%sql\nSELECT 1"]
    client.workspace.import_("/Shared/b", content=archive, format=ImportFormat.DBC)
    assert client.workspace.download("/Shared/b").read() == SOURCE
    with pytest.raises(ResourceAlreadyExists):
        client.workspace.import_("/Shared/b", content=archive, format=ImportFormat.DBC)
    with pytest.raises(InvalidParameterValue, match="overwrite"):
        client.workspace.import_("/Shared/b", content=archive, format=ImportFormat.DBC, overwrite=True)


@pytest.mark.parametrize("form", ["DBC", "SOURCE"])
def test_a_folders_archive_holds_its_notebooks_and_no_file(client, form):
    client.workspace.mkdirs("/Shared/old/deep")
    client.workspace.upload("/Shared/old/deep/a", SOURCE, language=Language.PYTHON)
    client.workspace.upload("/Shared/old/notes.txt", b"x", format=ImportFormat.AUTO)
    archive = client.workspace.export("/Shared/old", format=ExportFormat(form)).content
    client.workspace.import_("/Shared/new", content=archive, format=ImportFormat(form))
    assert paths(client, "/Shared/new") == ["/Shared/new/deep/a"]


@pytest.mark.parametrize(
    ("make_archive", "reason"),
    [
        (lambda: base64.b64encode(b"no archive").decode(), "not a ZIP"),
        (lambda: zipped({"a.sql": NOTEBOOK, "b.sql": "[]"}), "not a notebook"),
        (lambda: zipped({"a.sql": NOTEBOOK, "../b.sql": NOTEBOOK}), "is not valid"),
        (lambda: zipped({"a.sql": NOTEBOOK, "a/b.sql": NOTEBOOK}), "same path"),
        (lambda: zipped({"a.sql": b" " * (MAX_UNPACKED_BYTES + 1)}), "unpacks to more"),
    ],
)
def test_a_bad_archive_writes_nothing(client, make_archive, reason):
    with pytest.raises(DatabricksError, match=reason):
        client.workspace.import_("/Shared/new", content=make_archive(), format=ImportFormat.DBC)
    assert list(client.workspace.list("/Shared")) == []


def test_a_listing_leaves_out_only_the_older_notebooks(fake_workspace, client):
    client.workspace.upload("/Shared/old", SOURCE, language=Language.PYTHON)
    client.workspace.upload("/Shared/file", b"x", format=ImportFormat.AUTO)
    moment = fake_workspace.clock.now
    fake_workspace.clock.advance("1s")
    client.workspace.upload("/Shared/new", SOURCE, language=Language.PYTHON)
    listed = client.workspace.list("/Shared", notebooks_modified_after=moment)
    assert [each.path for each in listed] == ["/Shared/file", "/Shared/new"]
    client.workspace.download("/Shared/new")
    assert [call for call in fake_workspace.journal if call.unknown_fields] == []


def test_a_move_in_dbfs_takes_all_that_a_folder_holds(client):
    client.dbfs.upload("/a/b/c", io.BytesIO(b"x"))
    with pytest.raises(InvalidParameterValue):
        client.dbfs.move("/a", "/a/b/d")
    with pytest.raises(ResourceAlreadyExists):
        client.dbfs.move("/a/b/c", "/a")
    client.dbfs.move("/a", "/z/a")
    assert client.dbfs.download("/z/a/b/c").read() == b"x"
    assert not client.dbfs.exists("/a")
