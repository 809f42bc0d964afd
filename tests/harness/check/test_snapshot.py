"""The base's files, from repositories as users have them."""

import os

import pytest

from checkouts import commit, git, schema
from fake_databricks import SetupError
from support import module, write
from tofu_harness.check.base.change import Fate, RepositoryChange


@pytest.fixture
def repository(tmp_path):
    module(tmp_path / "top/sales", schema())
    return write(tmp_path / "top", {"sales/note.txt": "old\n"})


@pytest.fixture
def change_in(tmp_path_factory):
    return lambda folder, ref="HEAD": RepositoryChange(ref, [folder], tmp_path_factory.mktemp("scratch"))


def test_the_index_is_not_written_for_a_file_that_has_only_a_new_time(repository, change_in):
    os.utime(commit(repository) / "sales/note.txt", (1, 1))
    index = (repository / ".git/index").read_bytes()

    assert change_in(repository).snapshot.changed == set()
    assert (repository / ".git/index").read_bytes() == index


def test_an_unchanged_file_keeps_the_line_ends_that_it_has(repository, change_in):
    git(commit(repository), "config", "core.autocrlf", "true")

    assert change_in(repository).snapshot.place(repository / "sales/note.txt").read_bytes() == b"old\n"


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_a_change_that_git_is_told_to_overlook_is_still_one(repository, change_in, mark):
    note = commit(repository) / "sales/note.txt"
    git(repository, "update-index", mark, note)
    note.write_text("new")

    snapshot = change_in(repository).snapshot

    assert snapshot.changed == {note} and snapshot.place(note).read_text() == "old\n"


def test_no_link_shows_the_base_a_file_of_the_working_tree(repository, change_in):
    note = repository / "sales/note.txt"
    links = {"absolute": note, "relative": "sales/note.txt", "absolute.local": note, "relative.local": "sales/note.txt"}
    for name, target in links.items():
        (repository / name).symlink_to(target)
    commit(write(repository, {".gitignore": "*.local"}))
    note.write_text("new")

    snapshot = change_in(repository).snapshot

    assert {snapshot.place(repository / name).read_text() for name in links} == {"old\n"}


def test_a_path_that_is_a_link_has_its_old_target_as_its_base(repository, change_in):
    live = repository / "live"
    live.symlink_to("sales")
    module(repository / "next", schema("next"))
    commit(repository)
    live.unlink()
    live.symlink_to("next")

    change = change_in(repository)

    assert [change.fate_at(live)] == change.fates_under(live) == [Fate(repository / "next", repository / "sales")]


def test_a_module_that_git_ignores_has_no_base(repository, change_in):
    module(repository / "out/made", schema())
    module(repository / "out/kept", schema())
    git(commit(write(repository, {".gitignore": "out/"})), "add", "--force", "out/kept")
    change = change_in(commit(repository))

    assert change.fate_at(repository / "out/kept").old_path
    for find in (change.fate_at, change.fates_under):
        with pytest.raises(SetupError, match="git ignores it"):
            find(repository / "out/made")


def test_a_sparse_and_partial_clone_has_not_deleted_what_it_lacks_and_fetches_none_of_it(repository, change_in):
    write(module(repository / "other", schema("other")), {"more.tf": schema("more")})
    git(commit(repository), "config", "uploadpack.allowFilter", "true")
    (repository / "other/more.tf").unlink()
    commit(write(repository, {"sales/note.txt": "new"}))
    clone = repository.with_name("clone")
    git(repository, "clone", "--filter=blob:none", "--sparse", f"file://{repository}", clone)
    git(clone, "sparse-checkout", "set", "sales")

    change = change_in(clone, "HEAD~1")

    assert change.fates_under(clone) == [Fate(clone / "sales", clone / "sales")]
    assert change.snapshot.place(clone / "sales/note.txt").read_text() == "old\n"
    assert git(clone, "rev-list", "--objects", "--missing=print", "--all").count("?") == 2


def test_a_linked_worktree_has_its_own_changes(repository, change_in):
    linked = repository.with_name("données à part")
    git(commit(repository), "worktree", "add", "--detach", linked)
    note = write(linked, {"sales/note.txt": "new"}) / "sales/note.txt"

    snapshot = change_in(linked).snapshot

    assert snapshot.changed == {note} and snapshot.place(note).read_text() == "old\n"


def test_a_submodule_that_lacks_the_bases_commit_is_not_taken_for_an_empty_module(repository, change_in):
    library = commit(module(repository.with_name("library"), schema()))
    git(commit(repository), "clone", "--depth=1", f"file://{library}", "vendor")
    commit(repository)
    (repository / "vendor").rename(repository.with_name("aside"))
    assert not change_in(repository).snapshot.place(repository / "vendor").exists()

    git(repository, "clone", "--depth=1", f"file://{commit(library)}", "vendor")
    with pytest.raises(SetupError, match="vendor lacks the commit that the base has"):
        change_in(repository)
