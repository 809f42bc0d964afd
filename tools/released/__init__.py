"""States what users can depend on as lines of text, so that a test can hold each release to the ones before it."""

from pathlib import Path

from released import commands, ids, python_api, routes

PINNED_FOLDER = Path(__file__).parents[2] / "fixtures/released"
FACTS_BY_TOPIC = {
    "python-api": python_api.facts,
    "commands": commands.option_facts,
    "environment": commands.environment_facts,
    "reports": commands.report_facts,
    "routes": routes.facts,
    "ids": ids.facts,
}


def pinned_facts(topic: str) -> list[str]:
    path = PINNED_FOLDER / f"{topic}.txt"
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []
