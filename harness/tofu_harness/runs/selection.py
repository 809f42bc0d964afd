"""Which job is which build. It is found in the state by its tags, never by name: environments share a name."""

from collections.abc import Mapping
from typing import NamedTuple

from fake_databricks.core.errors import SetupError
from tofu_harness.contract.model import BUILD_TAG, PRODUCT_TAG, Contract
from tofu_harness.runs.jobs import DeployedJob, jobs_in
from tofu_harness.tofu.state import Resource


class Selected(NamedTuple):
    name: str
    job: DeployedJob | str
    """The job, or why there is none."""
    allows_full_refresh: bool = True


def check_build_id(contract: Contract, build_id: str | None) -> None:
    keys = [build.key for build in contract.builds]
    if build_id and build_id not in keys:
        raise SetupError(f"--build-id {build_id}: {contract.path} has no such build, only: {', '.join(keys) or 'none'}")


def select_builds(
    state: Mapping[str, Resource], contract: Contract | None, build_id: str | None = None
) -> list[Selected]:
    jobs = jobs_in(state)

    def one_of(found: list[DeployedJob], wanted: str) -> DeployedJob | str:
        if len(found) == 1:
            return found[0]
        if found:
            return f"the state holds {len(found)} jobs{wanted}: {', '.join(job.address for job in found)}"
        return f"the state holds no job{wanted}" if state else "the state is empty, so there is no job to run"

    if contract:
        selected = []
        for build in (build for build in contract.builds if build_id in (None, build.key)):
            tags = {PRODUCT_TAG: contract.id, BUILD_TAG: build.key}
            found = [job for job in jobs if tags.items() <= job.tags.items()]
            job = one_of(found, f" tagged {PRODUCT_TAG}={contract.id} and {BUILD_TAG}={build.key}")
            selected.append(Selected(contract.job_name(build), job, build.allows_full_refresh))
        return selected
    if build_id:
        found = [job for job in jobs if build_id in (job.tags.get(BUILD_TAG), job.address)]
        return [Selected(build_id, one_of(found, f" with the address or the {BUILD_TAG} tag {build_id}"))]
    builds = [job for job in jobs if BUILD_TAG in job.tags] or jobs
    return [Selected(job.name, job) for job in builds] or [Selected("build", one_of([], ""))]
