"""This step of the GitHub Action finds the commit that a change starts from, fetches it, and prints it as an output.

It runs before the project is installed, so it uses only the standard library.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

NO_BASE = "none"
WRONG_CALL = 2

Json = dict[str, Any]


class BaseError(Exception):
    """There should be a base, but it cannot be had. To go on without it would hide lost data."""


class Checkout:
    """A checkout is the job's clone. It may gain commits here, but its files and branches stay as they are."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        head = self._find("HEAD")
        if not head:
            raise BaseError(f"git finds no commit in {folder}. Run actions/checkout before this Action.")
        self.head = head

    def parents(self) -> list[str]:
        """Reads the commit's own text, since a shallow clone hides its parents from `HEAD^`."""
        header = self._git("cat-file", "commit", self.head).stdout.partition("\n\n")[0]
        return re.findall(r"^parent (\w+)$", header, re.MULTILINE)

    def commit(self, name: str) -> str:
        """Returns the commit of a branch, a tag or a hash. It is fetched only if the clone lacks it."""
        if found := self._find(name) or self._find(f"origin/{name}"):
            return found
        # A depth would make a whole clone shallow for the job's later steps.
        depth = ["--depth=1"] if self._is_shallow() else []
        self._fetch(name.removeprefix("origin/"), *depth)
        return self._git("rev-parse", "FETCH_HEAD^{commit}").stdout.strip()

    def fork_point(self, name: str) -> str | None:
        """Returns the last commit that HEAD shares with `name`. Finding it takes the whole history."""
        other = self.commit(name)
        if self._is_shallow():
            self._fetch(other, "--unshallow")
        return self._git("merge-base", self.head, other).stdout.strip() or None

    def _find(self, name: str) -> str | None:
        found = self._git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        return found.stdout.strip() if found.returncode == 0 else None

    def _is_shallow(self) -> bool:
        return self._git("rev-parse", "--is-shallow-repository").stdout.strip() == "true"

    def _fetch(self, name: str, *options: str) -> None:
        fetched = self._git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *options, "--", "origin", name)
        if fetched.returncode != 0:
            raise BaseError(
                f"git cannot fetch {name!r}. Give actions/checkout `fetch-depth: 0`, or this Action another `base`."
            )

    def _git(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Git's own errors go straight to the job's log."""
        return subprocess.run(
            ["git", *arguments], cwd=self._folder, stdout=subprocess.PIPE, encoding="utf-8", errors="replace"
        )


def base_of_pull_request(checkout: Checkout, pull_request: Json) -> str | None:
    proposed = pull_request["head"]["sha"]
    parents = checkout.parents()
    if parents[1:] == [proposed]:
        # This is GitHub's trial merge. The event's `base.sha` can be older than the commit that it merged into.
        return checkout.commit(parents[0])
    if checkout.fork_point(proposed) != proposed:
        raise BaseError("The checkout does not hold the pull request. Check that out, or give this Action a `base`.")
    return checkout.fork_point(pull_request["base"]["sha"])


def base_of_push(checkout: Checkout, push: Json) -> str | None:
    if not push["ref"].startswith("refs/heads/"):
        return None
    is_first_push = set(push["before"]) == {"0"}
    if not is_first_push:
        try:
            return checkout.commit(push["before"])
        except BaseError:
            if not push["forced"]:
                raise
            print(
                "::warning::The commit that this push replaced is gone, so it counts as a first push.", file=sys.stderr
            )
    fork_point = checkout.fork_point(push["repository"]["default_branch"])
    return None if fork_point == checkout.head else fork_point


def find_base(chosen: str, folder: Path, event_name: str, event: Json) -> str | None:
    if chosen == NO_BASE:
        return None
    if chosen:
        return Checkout(folder).commit(chosen)
    if "pull_request" in event:
        return base_of_pull_request(Checkout(folder), event["pull_request"])
    if event_name == "merge_group":
        return Checkout(folder).commit(event["merge_group"]["base_sha"])
    if event_name == "push":
        return base_of_push(Checkout(folder), event)
    return None


def folder_in_checkout(paths: str) -> Path:
    """The clone may lie below the job's folder, and the change may have deleted the first path."""
    first_path = Path(paths.strip().partition("\n")[0].strip()).absolute()
    return next(folder for folder in (first_path, *first_path.parents) if folder.is_dir())


def main() -> None:
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    folder = folder_in_checkout(os.environ["PATHS"])
    try:
        base = find_base(os.environ["BASE"].strip(), folder, os.environ["GITHUB_EVENT_NAME"], event)
    except BaseError as error:
        print(f"::error::{error}", file=sys.stderr)
        sys.exit(WRONG_CALL)
    if base:
        print(f"The base is {base}.", file=sys.stderr)
        print(f"commit={base}")
    else:
        print("There is no base, so every module is checked as a new deployment.", file=sys.stderr)


if __name__ == "__main__":
    main()
