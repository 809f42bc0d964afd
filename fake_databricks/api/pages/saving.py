"""This module saves the pages as files that link to each other, by following every link from the first page."""

import re
from collections import Counter, deque
from collections.abc import Hashable
from pathlib import Path
from urllib.parse import parse_qsl

from werkzeug.routing import Map, Rule

from fake_databricks.account import Account
from fake_databricks.api.http.hosts import Host
from fake_databricks.api.pages.rendering import Page, render
from fake_databricks.api.pages.site_map import PAGES
from fake_databricks.api.pages.visit import Visit
from fake_databricks.core.errors import SetupError

MAX_FILES = 2000
_INDEX = "index.html"
_LEFT_OUT = "left-out.html"
_SAME_ON_EVERY_HOST = ("/account", "/findings", "/journal", "/catalog?id=")
_OUR_NAME = re.compile(r"(index|left-out|[a-z]+-[0-9]+)\.html")
_OUR_MARK = b"<!-- Saved by fake-databricks. The next save to this folder replaces this file. -->\n"


def save_pages(account: Account, folder: Path) -> Path:
    with account.lock:
        files = _Crawl(account).files()
    try:
        _replace_files(folder, files)
    except OSError as error:
        raise SetupError(f"cannot save the pages in {folder}: {error.strerror}") from None
    return folder / _INDEX


class _Crawl:
    """A crawl makes the nearest pages first. So if there are too many, those far down a list are left out."""

    def __init__(self, account: Account) -> None:
        self._first_workspace = account.first_workspace
        self._routes = Map([Rule(path, endpoint=path) for path in PAGES]).bind("localhost")
        self._file_names: dict[tuple[Host, str], str] = {(self._first_workspace, "/"): _INDEX}
        self._waiting = deque(self._file_names)
        self._files_by_section: Counter[str] = Counter()
        self._memory: dict[Hashable, object] = {}
        self._is_cut = False

    def files(self) -> dict[str, bytes]:
        files = {}
        while self._waiting:
            host, address = self._waiting.popleft()
            files[self._file_names[host, address]] = render(*self._page_at(host, address))
        if self._is_cut:
            notice = f"Only the first {MAX_FILES:,} pages were saved. A link to any other leads to a page that says so."
            visit, index = self._page_at(self._first_workspace, "/")
            files[_INDEX] = render(visit, index, notice)
            files[_LEFT_OUT] = render(
                visit, Page("message.html", heading="This page was not saved", message=""), notice
            )
        return files

    def _page_at(self, host: Host, address: str) -> tuple[Visit, Page]:
        path, _, query = address.partition("?")
        route, path_values = self._routes.match(path)
        visit = Visit(host, path, dict(parse_qsl(query)), self._file_name, is_saved=True, memory=self._memory)
        return visit, PAGES[route](visit, **path_values)

    def _file_name(self, host: Host, address: str) -> str:
        """A name is a word of our own and a number, such as `jobs-3.html`. It holds nothing that a user has named."""
        if address.startswith(_SAME_ON_EVERY_HOST):
            host = self._first_workspace
        if (host, address) not in self._file_names:
            if len(self._file_names) >= MAX_FILES:
                self._is_cut = True
                return _LEFT_OUT
            first_word = re.match(r"/([a-z]+)", address)
            section = first_word[1] if first_word else "overview"
            self._files_by_section[section] += 1
            self._file_names[host, address] = f"{section}-{self._files_by_section[section]}.html"
            self._waiting.append((host, address))
        return self._file_names[host, address]


def _replace_files(folder: Path, files: dict[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    present = list(folder.iterdir())
    ours = {path for path in present if _is_ours(path)}
    for path in present:
        if path.name in files and path not in ours:
            raise SetupError(f"cannot save the pages in {folder}: it has another {path.name}. Choose another folder.")
    for path in ours:
        path.unlink()
    for name, content in files.items():
        (folder / name).write_bytes(_OUR_MARK + content)


def _is_ours(path: Path) -> bool:
    if not _OUR_NAME.fullmatch(path.name) or path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_OUR_MARK)) == _OUR_MARK
