"""These tests cover the tables of a store, apart from any service."""

import shutil
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import dataclass
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import record_shapes
from fake_databricks import SetupError
from fake_databricks.core.errors import NotStored
from fake_databricks.core.json_objects import Json
from fake_databricks.core.state import State
from fake_databricks.persistence import upgrades
from fake_databricks.persistence.folder import FILE_NAME, StoreFolder
from fake_databricks.persistence.header import header_for
from fake_databricks.persistence.record_file import RecordFile
from fake_databricks.persistence.store import Store
from kept import KeptFake, no_room_for_records
from support import Api

HEADER = header_for(None, execute=False)


@dataclass(frozen=True)
class Pet:
    name: str
    legs: int


@contextmanager
def opened(path):
    with closing(StoreFolder(path)) as folder, closing(Store(folder)) as store:
        yield store


@contextmanager
def state_in(path):
    with opened(path) as store:
        state = store.workspace_state(HEADER)
        state.commit()
        yield state
        state.commit()


def test_a_new_service_is_stored_by_its_table_alone(tmp_path):
    with state_in(tmp_path) as state:
        state.table("pets", tuple[str, int], Pet)["cat", 1] = Pet("Tom", 4)
        state.counter("pets").take()
    with state_in(tmp_path) as state:
        assert state.table("pets", tuple[str, int], Pet) == {("cat", 1): Pet("Tom", 4)}
        assert state.counter("pets").take() == 1


def test_a_table_in_memory_is_a_plain_dict():
    assert type(State().table("pets", str, Pet)) is dict


steps = st.lists(
    st.tuples(st.sampled_from(["put", "put", "delete", "commit", "refused"]), st.sampled_from("abcd"), st.integers())
)


@given(steps)
def test_a_table_keeps_the_content_and_order_of_a_dict_through_commits_and_refusals(tmp_path_factory, steps):
    path = tmp_path_factory.mktemp("store")
    model = {}
    committed = {}
    with state_in(path) as state:
        table = state.table("numbers", str, int)
        for action, key, value in steps:
            match action:
                case "put":
                    table[key] = value
                    model[key] = value
                case "delete":
                    assert table.pop(key, None) == model.pop(key, None)
                case "commit":
                    state.commit()
                    committed = dict(model)
                case "refused":
                    table["refused"] = value
                    with no_room_for_records(), pytest.raises(NotStored):
                        state.commit()
                    model = dict(committed)
            assert list(table.items()) == list(model.items())
    with state_in(path) as state:
        assert list(state.table("numbers", str, int).items()) == list(model.items())


def test_any_document_that_a_client_can_send_comes_back(tmp_path):
    document = {"z": "\ud800 \0 é 😀", "\udfff": [10**40, 1e308, -0.0, None, {"": True}], "a": 1.0}
    with state_in(tmp_path) as state:
        state.table("documents", str, Json)["\ud800"] = document
    with state_in(tmp_path) as state:
        assert ascii(state.table("documents", str, Json)["\ud800"]) == ascii(document)


@pytest.mark.parametrize(("key", "pet"), [("a", Pet("Tom", "four")), (1, Pet("Tom", 4)), ("a", Pet(print, 4))])
def test_a_record_that_could_not_be_loaded_is_never_stored(tmp_path, key, pet):
    with state_in(tmp_path) as state:
        pets = state.table("pets", str, Pet)
        pets[key] = pet
        with pytest.raises(NotStored, match="no record can hold"):
            state.commit()
        assert pets == {}
    with state_in(tmp_path) as state:
        assert state.table("pets", str, Pet) == {}


def test_an_effect_waits_for_its_commit_and_is_dropped_with_it(tmp_path):
    effects = []
    with state_in(tmp_path) as state:
        state.counter("effects").take()
        state.after_commit(lambda: effects.append("refused"))
        with no_room_for_records(), pytest.raises(NotStored):
            state.commit()
        state.after_commit(lambda: effects.append("stored"))
        assert effects == []
    assert effects == ["stored"]


def test_a_scope_is_stored_with_its_parent_until_it_is_discarded(tmp_path):
    with state_in(tmp_path) as state:
        for name in ("kept", "discarded"):
            state.scope(name).table("pets", str, Pet)["cat"] = Pet(name, 4)
    with state_in(tmp_path) as state:
        scope = state.scope("discarded")
        assert scope.table("pets", str, Pet) == {"cat": Pet("discarded", 4)}
        scope.discard()
    with state_in(tmp_path) as state:
        assert state.scope("kept").table("pets", str, Pet) == {"cat": Pet("kept", 4)}
        assert not state.scope("discarded").has_records("pets")


def test_a_section_is_upgraded_once_and_an_earlier_release_then_refuses_it(tmp_path, monkeypatch):
    def add_legs(entries):
        return [(key, {"name": name, "legs": 2}) for key, name in entries]

    def double_legs(entries):
        return [(key, pet | {"legs": pet["legs"] * 2}) for key, pet in entries]

    with state_in(tmp_path) as state:
        state.table("pets", str, str).update(b="Tom", a="Rex")
    with monkeypatch.context() as later_release:
        later_release.setitem(upgrades.UPGRADES, "pets", [add_legs, double_legs])
        for _ in range(2):
            with state_in(tmp_path) as state:
                assert list(state.table("pets", str, Pet).items()) == [("b", Pet("Tom", 4)), ("a", Pet("Rex", 4))]
    with pytest.raises(SetupError, match="later release, with a newer form of its pets"), opened(tmp_path):
        pass


def test_no_record_changes_its_shape_without_a_new_version():
    current = record_shapes.current_shapes()
    pinned = record_shapes.pinned_shapes()
    assert current == {title: pinned.get(title) for title in current}, "see 'Keeping state' in CONTRIBUTING.md"
    for title in pinned.keys() - current.keys():
        name, _, version = title.partition(",")[0].rpartition(" v")
        assert int(version) < upgrades.current_version(name), f"stores still hold {title}"


def test_loading_runs_no_rule(tmp_path, monkeypatch):
    def refuse_all(*arguments):
        raise AssertionError("a rule ran")

    file = {
        "catalogs": ["listed"],
        "jobs": [{"settings": {"name": "listed"}}],
        "scripts": [{"result": "FAILED"}],
        "faults": [{"route": "GET clusters/list", "status": 503}],
    }
    with KeptFake(tmp_path, file) as fake:
        api = Api(fake)
        api.job(name="created")
        monkeypatch.setattr("fake_databricks.services.jobs.definition.saved_jobs.check_settings", refuse_all)
        monkeypatch.setattr("fake_databricks.services.catalog.rules.name_problem", refuse_all)
        monkeypatch.setattr("fake_databricks.control.workspace_file._read_file", refuse_all)
        fake.restart()
        assert [job["settings"]["name"] for job in api("GET 2.2/jobs/list")["jobs"]] == ["created", "listed"]


@pytest.mark.parametrize("clock", ["polls", "wall"])
def test_a_read_writes_nothing(tmp_path, clock, monkeypatch):
    monkeypatch.setattr("fake_databricks.core.clock._MAX_UNSAVED_REAL_MS", 10**9)
    with KeptFake(tmp_path, {"clock": clock}) as fake:
        api = Api(fake)
        job_id = api.job()
        with no_room_for_records() as write:
            for _ in range(20):
                api(f"GET 2.2/jobs/get?job_id={job_id}")
                api("GET 2.1/unity-catalog/catalogs")
        assert write.call_count == 0


def test_deleted_objects_and_a_reset_leave_no_record(tmp_path):
    def stored_text():
        with closing(sqlite3.connect(tmp_path / FILE_NAME)) as database:
            return str(database.execute("SELECT record FROM records").fetchall())

    with KeptFake(tmp_path) as fake:
        api = Api(fake)
        job_id = api.job(name="deleted job")
        api.finish(api.start(job_id))
        api("POST 2.2/jobs/delete", {"job_id": job_id})
        api.job(name="kept job")
        api("POST 2.0/workspace/mkdirs", {"path": "/folder"})
        folder_id = api("GET 2.0/workspace/get-status?path=/folder")["object_id"]
        acl = [{"group_name": "users", "permission_level": "CAN_READ"}]
        api(f"PUT 2.0/permissions/directories/{folder_id}", {"access_control_list": acl})
        api("POST 2.0/workspace/delete", {"path": "/folder"})
    assert "deleted job" not in stored_text() and "kept job" in stored_text()
    assert "CAN_READ" not in stored_text()
    with KeptFake(tmp_path) as fake:
        api = Api(fake)
        api("POST /_fake/reset")
    assert "kept job" not in stored_text()


def test_a_reset_is_one_write_and_a_refused_one_changes_nothing(tmp_path):
    with KeptFake(tmp_path, {"jobs": [{"settings": {"name": "listed"}}]}) as fake:
        api = Api(fake)
        api.job(name="created")
        api.sql("CREATE TABLE t AS SELECT 1 AS a")
        with no_room_for_records():
            assert api.refusal("POST /_fake/reset").startswith("507")
            assert len(api("GET 2.2/jobs/list")["jobs"]) == 2
        api.sql("INSERT INTO t VALUES (2)")
        fake.restart()
        assert len(api("GET 2.2/jobs/list")["jobs"]) == 2
        assert api.sql("SELECT sum(a) FROM t") == [["3"]]

        with mock.patch.object(RecordFile, "write", autospec=True, side_effect=RecordFile.write) as write:
            api("POST /_fake/reset")
        assert write.call_count == 1
        api.sql("CREATE TABLE t AS SELECT 5 AS a")
        fake.restart()
        assert [job["settings"]["name"] for job in api("GET 2.2/jobs/list")["jobs"]] == ["listed"]
        assert api.sql("SELECT a FROM t") == [["5"]]


def add_table(workspace):
    workspace.state.table("pets", str, Pet)["cat"] = Pet("Tom", 4)


def add_timer(workspace):
    workspace.clock.timer_kind("pets", print).after(1000)


@pytest.mark.parametrize("add_as_later_release", [add_table, add_timer])
def test_a_table_or_a_timer_of_a_later_release_is_refused(tmp_path, add_as_later_release):
    with KeptFake(tmp_path) as fake, fake.workspace.lock:
        add_as_later_release(fake.workspace)
        fake.workspace.state.commit()
    before = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(SetupError, match=r"comes from a later release, .*\(pets\)"):
        KeptFake(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == before


def test_a_refused_write_takes_back_its_advance_and_no_real_time(tmp_path, monkeypatch):
    real_time = mock.Mock(return_value=0)
    monkeypatch.setattr("fake_databricks.core.clock._monotonic_milliseconds", real_time)
    with KeptFake(tmp_path, {"clock": "wall", "speed": 2}) as fake:
        api = Api(fake)
        start = fake.clock.now

        def passed():
            api("GET 2.2/jobs/list")
            with fake.workspace.lock:
                return fake.clock.now - start

        with no_room_for_records():
            real_time.return_value = 3000
            api.refusal("POST /_fake/clock", {"advance": "1h"})
            assert passed() == 6000
            real_time.return_value = 60_000
            assert passed() == 120_000
        fake.clock.advance("10s")
        real_time.return_value = 61_000
        assert passed() == 132_000


def test_a_write_to_a_store_that_was_deleted_is_refused(tmp_path):
    with KeptFake(tmp_path / "state") as fake:
        shutil.rmtree(fake.path)
        assert Api(fake).refusal("POST 2.2/jobs/create", {"name": "lost"}).endswith("has been moved or deleted")
