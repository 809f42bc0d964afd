"""The manual's examples run, and its links lead somewhere."""

import re
import shutil

import pytest

from fake_databricks import Workspace
from support import FIXTURES, ROOT, command, write

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    found = [
        (page, text) for page in PAGES for text in re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())
    ]
    return [pytest.param(text, id=f"{page.stem}-{index}") for index, (page, text) in enumerate(found)]


@pytest.fixture
def clone(tmp_path):
    shutil.copytree(FIXTURES, tmp_path / "fixtures")
    return tmp_path


@pytest.mark.parametrize("script", blocks("sh"))
def test_commands(clone, script):
    done = command("sh", "-ec", script, cwd=clone)
    assert done.returncode == 0, done.output


@pytest.mark.parametrize("source", blocks("python"))
def test_python(clone, source):
    done = command("pytest", "-q", cwd=write(clone, {"test_example.py": source}))
    assert done.returncode == 0, done.output


@pytest.mark.parametrize("text", blocks("yaml"))
def test_workspace_files(tmp_path, text):
    assert Workspace(write(tmp_path, {"w.yaml": text}) / "w.yaml").settings != Workspace().settings


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (
            anchor
        )
