"""The pages as files, which `save_pages` writes."""

import re

import pytest

from fake_databricks.api.pages import saving
from fake_databricks.core.errors import SetupError
from support import task


def saved(api, folder):
    """Saves the pages, checks that each link leads to one of them, and returns them by name."""
    assert api.fake.save_pages(str(folder)) == folder / "index.html"
    pages = {path.name: path.read_text() for path in folder.iterdir()}
    targets = {target for page in pages.values() for target in re.findall(r'<a [^>]*?href="([^"#]+)', page)}
    assert targets == set(pages)
    return pages


def test_saved_pages_need_no_server_and_leave_no_trace(api, tmp_path):
    api.fake.account.existing_workspace("second")
    api.start(api.job(task("still_running"), name="../../index"))
    before = api.fake.clock.now, len(api.fake.journal), dict(api.fake.account.ports)
    everything = "".join(saved(api, tmp_path / "new" / "pages").values())
    assert "still_running" in everything and "second · Clock" in everything
    assert "<form" not in everything and '"refresh"' not in everything
    assert (api.fake.clock.now, len(api.fake.journal), dict(api.fake.account.ports)) == before


def test_no_saved_page_has_a_secrets_value(api, tmp_path):
    """These values are too short to be masked wherever they stand, so the pages must never read them."""
    api("POST 2.0/secrets/scopes/create", {"scope": "vault"})
    api("POST 2.0/secrets/put", {"scope": "vault", "key": "door", "string_value": "Q!"})
    in_catalog = {"name": "gate", "catalog_name": "main", "schema_name": "default", "value": "Z!"}
    api("POST 2.1/unity-catalog/secrets", in_catalog)
    token = api("POST 2.0/token/create", {"comment": "for the robot"})["token_value"]
    recipient = api("POST 2.1/unity-catalog/recipients", {"name": "partner", "authentication_type": "TOKEN"})
    pages = "".join(saved(api, tmp_path).values())
    assert all(name in pages for name in ("door", "main.default.gate", "for the robot", "partner"))
    assert not any(value in pages for value in ("Q!", "Z!", token, recipient["activation_url"].partition("?")[2]))


def test_a_save_replaces_the_last_one_and_nothing_else(api, tmp_path):
    api.start(api.job(name="forgotten"))
    index = saved(api, tmp_path)["index.html"]
    users_files = {"copy.html": index, "notes-1.html": "mine"}
    for name, text in users_files.items():
        (tmp_path / name).write_text(text)
    api("POST /_fake/reset")
    api.fake.save_pages(tmp_path)
    assert [path.name for path in tmp_path.iterdir() if "forgotten" in path.read_text()] == ["copy.html"]
    assert {name: (tmp_path / name).read_text() for name in users_files} == users_files


def test_a_users_file_in_the_way_is_an_error_and_nothing_is_written(api, tmp_path):
    mine = tmp_path / "index.html"
    mine.write_text("mine")
    with pytest.raises(SetupError, match=r"it has another index\.html"):
        api.fake.save_pages(tmp_path)
    with pytest.raises(SetupError, match="cannot save the pages"):
        api.fake.save_pages(mine)
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == "mine"


def test_too_many_pages_are_cut_with_a_notice(api, tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "MAX_FILES", 3)
    pages = saved(api, tmp_path)
    assert len(pages) == 4 and "was not saved" in pages["left-out.html"]
    assert "Only the first 3 pages were saved" in pages["index.html"]
