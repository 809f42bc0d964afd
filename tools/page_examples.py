"""This module runs the examples of the manual's pages, and compares what they print with what the pages show.

A page runs from top to bottom in one new folder, which holds a copy of `fixtures`. CONTRIBUTING.md says how to write
an example. As a program, this module writes today's output into the pages, wherever the shown output is stale.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fake_databricks.host.cache import cache_dir

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
COMMAND_TIMEOUT_SECONDS = 900
ELLIPSIS = "..."

_BLOCK = re.compile(r"^(?P<fence>```+)(?P<language>\w*)\n(?P<text>.*?)^(?P=fence)$", re.MULTILINE | re.DOTALL)
_FILE_NAME = re.compile(r"# (?P<name>[\w./-]+\.\w+)\n")
_COMMAND = re.compile(r"^\$ (?P<command>(?:.*\\\n)*.*)\n(?P<output>(?:(?!\$ ).*\n)*)", re.MULTILINE)
_EXIT_CODE = re.compile(r"# exits with (?P<code>\d+)$")
_VARYING = {
    "<port>": re.compile(r"(?<=127\.0\.0\.1:)\d+"),
    "<temporary folder>": re.compile(r"/[^\s=]*tofu-harness-\w+"),
    "<time of day>": re.compile(r"\b\d\d:\d\d:\d\d\.\d{3}\b"),
    "<time>": re.compile(r"\b\d+\.\d+ ?m?s\b( \(\d+:\d\d:\d\d\))?"),
    "<commit>": re.compile(r"(?<= \()[0-9a-f]{7}(?=\))"),
    "<tofu>": re.compile(r"(OpenTofu|Terraform) v?\d+\.\d+\.\d+"),
    "<provider>": re.compile(r"the built-in provider \(as [\d.]+\d\)|the official provider [\d.]+\d"),
}


class CodeBlock(NamedTuple):
    """A code block is one fenced part of a page."""

    language: str
    text: str
    offset: int
    """Where its text starts in the page."""

    @property
    def file_name(self) -> str | None:
        """A block whose first line is a comment with only a file's name is that file."""
        found = _FILE_NAME.match(self.text)
        return found["name"] if found else None


class ExampleRun(NamedTuple):
    """An example run is one command of a page, with what the page shows for it and what it really did."""

    command: str
    shown: str
    shown_offset: int
    printed: str
    exit_code: int

    @property
    def shown_exit_code(self) -> int:
        found = _EXIT_CODE.search(self.command)
        return int(found["code"]) if found else 0

    @property
    def prints_what_is_shown(self) -> bool:
        return output_matches(self.shown, self.printed)


def code_blocks(page: Path) -> list[CodeBlock]:
    text = page.read_text(encoding="utf-8")
    return [CodeBlock(found["language"], found["text"], found.start("text")) for found in _BLOCK.finditer(text)]


def output_matches(shown: str, printed: str) -> bool:
    """In what is shown, `...` stands for any part of a line, or for any lines when it is a line of its own."""
    pattern = ""
    for line in _comparable_lines(shown):
        if line.strip() == ELLIPSIS:
            pattern += r"(?:.*\n)*"
        else:
            pattern += ".*".join(re.escape(part) for part in line.split(ELLIPSIS)) + r"\n"
    text = "".join(f"{line}\n" for line in _comparable_lines(printed))
    return re.fullmatch(pattern, text) is not None


def _comparable_lines(output: str) -> list[str]:
    for placeholder, varying in _VARYING.items():
        output = varying.sub(placeholder, output)
    return [line.rstrip() for line in output.rstrip().splitlines()]


def run_examples(page: Path, folder: Path) -> Iterator[ExampleRun]:
    """Writes the page's files into `folder`, and runs its commands there, in the order of the page."""
    shutil.copytree(ROOT / "fixtures", folder / "fixtures")
    for block in code_blocks(page):
        if block.file_name:
            file = folder / block.file_name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(block.text, encoding="utf-8")
        elif block.language == "console":
            for found in _COMMAND.finditer(block.text):
                printed, exit_code = _run(found["command"], folder)
                offset = block.offset + found.start("output")
                yield ExampleRun(found["command"], found["output"], offset, printed, exit_code)


def _run(command: str, folder: Path) -> tuple[str, int]:
    environment = os.environ | {
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
        "PYTHONUNBUFFERED": "1",  # Standard output and standard error then mix in the order that a terminal shows.
        "COLUMNS": "80",
        "NO_COLOR": "1",
    }
    done = subprocess.run(
        ["sh", "-c", command],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=COMMAND_TIMEOUT_SECONDS,
    )
    printed = done.stdout.replace(str(folder.resolve()), "/home/you/project")
    printed = printed.replace(str(cache_dir()), "/home/you/.cache/fake-databricks")
    return printed, done.returncode


def update(page: Path) -> None:
    text = page.read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        runs = list(run_examples(page, Path(folder)))
    # The last comes first, so that the offsets of the others stay right.
    for run in reversed(runs):
        if run.exit_code != run.shown_exit_code:
            print(f"{page.name}: exit code {run.exit_code} from: {run.command}")
        if not run.prints_what_is_shown:
            output = "".join(f"{line.rstrip()}\n" for line in run.printed.rstrip().splitlines())
            text = text[: run.shown_offset] + output + text[run.shown_offset + len(run.shown) :]
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    os.environ.setdefault("TOFU_HARNESS_PROVIDER", "builtin")
    for chosen in sys.argv[1:] or PAGES:
        update(Path(chosen))
