"""This tool writes `docs/coverage.md`, from our routes, the trials, the recordings and the SDK's operations."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from string import Template

from fake_databricks.api.routes import all_routes
from fake_databricks.core.json_objects import Json
from operation_tables import sdk_operations
from recording.scenario import BUILT_IN, all_scenarios
from recording.schemas import TYPE_NAMES_FILE
from served import binding_of, readable_path, route_of, served_operations
from tofu_harness.provider.choice import RECORDED_VERSION
from trials import recorded_results

TARGET = Path(__file__).parents[1] / "docs/coverage.md"
_TEMPLATE = Path(__file__).with_suffix(".md")
_CELLS_BY_COLUMN = (
    {"applied": "yes"},
    {"re-planned empty": "yes"},
    {"updated": "yes"},
    {"imported": "yes", "imported with changes": "with changes"},
    {"destroyed and gone": "yes", "destroyed": "not looked for"},
)
"""For each column of the resources' table, the cell that each step of a trial gives. The first that held counts."""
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


def render() -> str:
    steps_by_type = tried_steps()
    all_types = TYPE_NAMES_FILE.read_text().split()
    resources = [name for name in all_types if not name.startswith("data.")]
    data_sources = [name for name in all_types if name.startswith("data.")]
    tried_resources = [name for name in resources if name in steps_by_type]
    tried_data_sources = [name for name in data_sources if name in steps_by_type]
    return Template(_TEMPLATE.read_text(encoding="utf-8")).substitute(
        version=RECORDED_VERSION,
        resource_count=f"{len(tried_resources)} of its {len(resources)}",
        resource_rows="\n".join(_resource_row(name, steps_by_type[name]) for name in tried_resources),
        other_resources=_names([name for name in resources if name not in steps_by_type]),
        data_source_count=f"{len(tried_data_sources)} of its {len(data_sources)}",
        data_sources=_names(tried_data_sources),
        other_data_sources=_names([name for name in data_sources if name not in steps_by_type]),
        built_in_data_sources=_names([name for name in data_sources if name in BUILT_IN]),
        operation_count=f"{len(served_operations())} of the {len(sdk_operations()):,}",
        operation_rows="\n".join(_operation_rows()),
        other_route_rows="\n".join(_other_route_rows()),
    )


def tried_steps() -> dict[str, set[str]]:
    """Returns the steps that held in any trial, for each type of resource and data source."""
    steps_by_type: dict[str, set[str]] = defaultdict(set)
    for result in recorded_results():
        for type_name, steps in result["types"].items():
            steps_by_type[type_name].update(steps)
    return steps_by_type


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


def _names(type_names: list[str]) -> str:
    return ", ".join(f"`{name.removeprefix('data.')}`" for name in type_names) or "none"


def _resource_row(type_name: str, steps: set[str]) -> str:
    cells = [next((cell for step, cell in column.items() if step in steps), "") for column in _CELLS_BY_COLUMN]
    return _row(f"`{type_name}`", *cells, "yes" if type_name in BUILT_IN else "")


def _operation_rows() -> Iterator[str]:
    called = _routes_called_by_the_provider()
    report_numbers = {route_of(*route.split()): number for route, number in _REPORTS.items()}
    for operation, route in sorted(served_operations(), key=lambda each: each[0][:2]):
        route_name = f"{operation.method} {readable_path(route.rule)}"
        binding = binding_of(route)
        unserved = ", ".join(f"`{name}`" for name in binding.unserved_arguments) if binding else ""
        evidence = ["the provider's calls"] if route_name in called else []
        if route_name in report_numbers:
            evidence.append(f"[a report]({_ISSUES_URL}/{report_numbers[route_name]})")
        call = f"`{operation.service}.{operation.name}`"
        yield _row(call, f"`{operation.method} {operation.path}`", unserved, ", ".join(evidence))


def _other_route_rows() -> Iterator[str]:
    called = _routes_called_by_the_provider()
    of_the_sdk = {f"{operation.method} {readable_path(route.rule)}" for operation, route in served_operations()}
    route_names = {
        f"{method} {readable_path(route.rule)}"
        for route in all_routes()
        for method in route.rule.methods or ()
        if method != "HEAD" and route.rule.rule.startswith("/api/")
    }
    for route_name in sorted(route_names - of_the_sdk, key=lambda name: name.split()[::-1]):
        yield _row(f"`{route_name}`", "the provider's calls" if route_name in called else "")


def _routes_called_by_the_provider() -> set[str | None]:
    in_trials = {route for result in recorded_results() for route in result["routes"]}
    requests = (each for scenario in all_scenarios() for record in scenario.recorded() for each in record["requests"])
    return in_trials | {route_of(request["method"], request["path"]) for request in requests}


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    TARGET.write_text(render(), encoding="utf-8")
