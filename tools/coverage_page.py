"""This tool writes `docs/coverage.md`, from our routes, the recordings and the calls that `databricks-sdk` has."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import databricks.sdk.service
from werkzeug.routing import Rule

from fake_databricks.api.routes import all_routes, find_route
from fake_databricks.core.json_objects import Json
from recording.scenario import BUILT_IN, all_scenarios
from tofu_harness.provider.choice import RECORDED_VERSION

TARGET = Path(__file__).parents[1] / "docs/coverage.md"
STEPS = ("create", "update", "replace", "import", "drift", "delete")
_SDK_CALL = re.compile(r'"(GET|HEAD|POST|PUT|PATCH|DELETE)",\s+f?"(/api/[^"]+)"')
_SAMPLE_PATH_VALUES = ("1", "catalog", "catalogs", "jobs")
_ISSUES_URL = "https://github.com/databricks/terraform-provider-databricks/issues"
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


class ServedCall(NamedTuple):
    """A served call is one method of one of our routes."""

    method: str
    endpoint: str


def render() -> str:
    return _PAGE.format(resources="\n".join(_resource_rows()), endpoints="\n".join(_endpoint_rows()))


def recorded_steps() -> dict[str, set[str]]:
    """Returns the steps that the recordings show, for each type of resource and data source."""
    steps_by_type: dict[str, set[str]] = defaultdict(set)
    for scenario in all_scenarios():
        for type_name in scenario.types:
            if type_name.startswith("data."):
                steps_by_type[type_name] = {"read"}
        for record in scenario.recorded():
            for address, step in _steps_in(record):
                if address.startswith("databricks_"):
                    steps_by_type[address.partition(".")[0]].add(step)
    return steps_by_type


def _steps_in(record: Json) -> Iterator[tuple[str, str]]:
    for address, change in record.get("plan", {}).items():
        yield address, change["action"]
        if "imported" in change:
            yield address, "import"
    for address in record.get("drift", ()):
        yield address, "drift"


def _resource_rows() -> Iterator[str]:
    for type_name, steps in sorted(recorded_steps().items()):
        providers = "both" if type_name in BUILT_IN else "official"
        steps_in_order = [step for step in (*STEPS, "read") if step in steps]
        yield f"| `{type_name}` | {providers} | {', '.join(steps_in_order)} |"


def _endpoint_rows() -> Iterator[str]:
    recorded = _served_among(_recorded_requests())
    documented = _served_among(_sdk_requests())
    report_numbers = {_served_call(*route.split()): number for route, number in _REPORTS.items()}
    rules = [route.rule for route in all_routes() if route.rule.rule.startswith("/api/")]
    for rule in sorted(rules, key=_readable_path):
        for method in sorted((rule.methods or set()) - {"HEAD"}):
            call = ServedCall(method, rule.endpoint)
            if call in report_numbers:
                basis = f"[reported]({_ISSUES_URL}/{report_numbers[call]})"
            elif call in documented:
                basis = "documented"
            else:
                basis = "guess"
            in_a_recording = "yes" if call in recorded else ""
            yield f"| `{method} {_readable_path(rule)}` | {basis} | {in_a_recording} |"


def _served_call(method: str, path: str) -> ServedCall | None:
    match = find_route(method, path)
    return ServedCall(method, match.route.rule.endpoint) if match else None


def _served_among(requests: Iterable[tuple[str, str]]) -> set[ServedCall]:
    calls = (_served_call(method, path) for method, path in set(requests))
    return {call for call in calls if call}


def _recorded_requests() -> Iterator[tuple[str, str]]:
    for scenario in all_scenarios():
        for record in scenario.recorded():
            for request in record["requests"]:
                yield request["method"], request["path"]


def _sdk_requests() -> Iterator[tuple[str, str]]:
    """Yields the method and path of each call in the SDK's source, with sample values in the path's placeholders."""
    for module in Path(databricks.sdk.service.__file__).parent.glob("*.py"):
        for method, path in _SDK_CALL.findall(module.read_text(encoding="utf-8")):
            path = re.sub(r"\{_escape_multi_segment[^}]*\}", "/Volumes/a/b/c/d", path)
            for sample in _SAMPLE_PATH_VALUES:
                yield method, re.sub(r"\{[^}]*\}", sample, path)


def _readable_path(rule: Rule) -> str:
    """Writes `<any(a, b):name>` as `(a,b)`, and any other placeholder as `{name}`."""

    def choices(placeholder: re.Match[str]) -> str:
        return "(" + re.sub(r"['\" ]", "", placeholder[1]) + ")"

    path = re.sub(r"<any\((.*?)\):\w+>", choices, rule.rule)
    return re.sub(r"<(?:[^>]*:)?(\w+)>", r"{\1}", path)


if __name__ == "__main__":
    TARGET.write_text(render(), encoding="utf-8")
