"""Writes `docs/coverage.md`, from the route map, the recordings and `databricks-sdk`'s list of the API's calls."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import databricks.sdk.service
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Rule

from fake_databricks.api.routes import flask_app
from recording.scenario import BUILT_IN, all_scenarios
from tofu_harness.provider.choice import RECORDED_VERSION

TARGET = Path(__file__).parents[1] / "docs/coverage.md"
STEPS = ("create", "update", "replace", "import", "drift", "delete")
_SDK_CALL = re.compile(r'"(GET|HEAD|POST|PUT|PATCH|DELETE)",\s+f?"(/api/[^"]+)"')
_REPORTS = {
    "PATCH /api/2.1/unity-catalog/schemas/a.b": 4045,
    "DELETE /api/2.1/unity-catalog/schemas/a.b": 4046,
    "GET /api/2.1/unity-catalog/tables/a.b.c": 4192,
    "GET /api/2.1/unity-catalog/permissions/catalog/a": 3654,
    "POST /api/2.1/unity-catalog/entity-tag-assignments": 5659,
    "POST /api/2.1/tag-policies": 5660,
}
"""Calls where we follow a public report, by its number in the provider's repository."""
_PAGE = f"""# Coverage

`tools/coverage_page.py` writes this page, and a test fails while it is stale.

## Resources and data sources

The official provider {RECORDED_VERSION} runs each of these against the fake. The last column lists what its
[recordings](providers.md#recordings) show. The built-in provider refuses the others by name.

| Type | Providers | Recorded |
|---|---|---|
{{resources}}

## Endpoints

**Documented**: Databricks' generated SDK has the call, and we follow its fields. **Reported**: we also follow a public
bug report. **Guess**: we know the call only from what a client sends. On any of them, an error's wording may be our
guess.

| Endpoint | Basis | In a recording |
|---|---|---|
{{endpoints}}
"""


def recorded_steps() -> dict[str, set[str]]:
    seen: dict[str, set[str]] = defaultdict(set)
    for scenario in all_scenarios():
        seen |= {kind: {"read"} for kind in scenario.types if kind.startswith("data.")}
        for record in scenario.recorded():
            plan = record.get("plan", {})
            steps = [(address, change["action"]) for address, change in plan.items()]
            steps += [(address, "import") for address, change in plan.items() if "imported" in change]
            steps += [(address, "drift") for address in record.get("drift", ())]
            for address, step in steps:
                if address.startswith("databricks_"):
                    seen[address.partition(".")[0]].add(step)
    return seen


def _served(calls: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    routes = flask_app().url_map.bind("localhost")
    for method, path in calls:
        with suppress(HTTPException):
            yield method, routes.match(path, method)[0]


def _sdk_calls() -> Iterator[tuple[str, str]]:
    for module in Path(databricks.sdk.service.__file__).parent.glob("*.py"):
        for method, path in _SDK_CALL.findall(module.read_text(encoding="utf-8")):
            path = re.sub(r"\{_escape_multi_segment[^}]*\}", "/Volumes/a/b/c/d", path)
            yield from ((method, re.sub(r"\{[^}]*\}", word, path)) for word in ("1", "catalog", "catalogs", "jobs"))


def _shown(rule: Rule) -> str:
    path = re.sub(r"<any\((.*?)\):\w+>", lambda found: "(" + re.sub(r"['\" ]", "", found[1]) + ")", rule.rule)
    return re.sub(r"<(?:[^>]*:)?(\w+)>", r"{\1}", path)


def _endpoints() -> Iterator[str]:
    records = (record for scenario in all_scenarios() for record in scenario.recorded())
    recorded = set(_served({(each["method"], each["path"]) for record in records for each in record["requests"]}))
    documented = set(_served(_sdk_calls()))
    calls = ((method, path) for method, _, path in (route.partition(" ") for route in _REPORTS))
    reported = dict(zip(_served(calls), _REPORTS.values(), strict=True))
    for rule in sorted(flask_app().url_map.iter_rules(), key=_shown):
        for method in sorted((rule.methods or set()) - {"HEAD"}) if rule.rule.startswith("/api/") else ():
            call = method, rule.endpoint
            basis = "documented" if call in documented else "guess"
            if number := reported.get(call):
                basis = f"[reported](https://github.com/databricks/terraform-provider-databricks/issues/{number})"
            yield f"| `{method} {_shown(rule)}` | {basis} | {'yes' if call in recorded else ''} |"


def render() -> str:
    resources = (
        f"| `{kind}` | {'both' if kind in BUILT_IN else 'official'} | "
        f"{', '.join(step for step in (*STEPS, 'read') if step in steps)} |"
        for kind, steps in sorted(recorded_steps().items())
    )
    return _PAGE.format(resources="\n".join(resources), endpoints="\n".join(_endpoints()))


if __name__ == "__main__":
    TARGET.write_text(render(), encoding="utf-8")
