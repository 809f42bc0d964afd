"""This module finds the job of each build in a state.

A job is found by its tags and never by its name, since the environments of one product give their jobs the same name.
"""

from collections.abc import Mapping
from typing import NamedTuple

from fake_databricks.core.errors import SetupError
from tofu_harness.contract.model import BUILD_TAG, PRODUCT_TAG, Build, Contract
from tofu_harness.runs.jobs import DeployedJob, jobs_in
from tofu_harness.tofu.state import Resource


class MissingJob(NamedTuple):
    """A missing job stands in for the job of a build that cannot be run."""

    reason: str


class SelectedBuild(NamedTuple):
    """A selected build is one that a command was asked to run."""

    name: str
    job: DeployedJob | MissingJob
    allows_full_refresh: bool = True


def check_build_id(contract: Contract, build_id: str | None) -> None:
    """Refuses a `--build-id` that names none of the contract's builds."""
    keys = [build.key for build in contract.builds]
    if build_id and build_id not in keys:
        raise SetupError(f"--build-id {build_id}: {contract.path} has no such build, only: {', '.join(keys) or 'none'}")


def select_builds(
    state: Mapping[str, Resource], contract: Contract | None, build_id: str | None = None
) -> list[SelectedBuild]:
    """Returns the builds to run: all of them, or the one that `build_id` names.

    A contract lists its builds. A plain module's builds are its jobs with a build tag, or all its jobs if none has one.
    """
    jobs = jobs_in(state)
    if contract:
        builds = [build for build in contract.builds if build_id is None or build.key == build_id]
        return [_contract_build(state, jobs, contract, build) for build in builds]
    if build_id:
        matches = [job for job in jobs if build_id in (job.tags.get(BUILD_TAG), job.address)]
        job = _only_job(state, matches, f" with the address or the {BUILD_TAG} tag {build_id}")
        return [SelectedBuild(build_id, job)]
    if not jobs:
        return [SelectedBuild("build", _no_job(state))]
    tagged_jobs = [job for job in jobs if BUILD_TAG in job.tags]
    return [SelectedBuild(job.name, job) for job in tagged_jobs or jobs]


def _contract_build(
    state: Mapping[str, Resource], jobs: list[DeployedJob], contract: Contract, build: Build
) -> SelectedBuild:
    matches = [job for job in jobs if job.tags.get(PRODUCT_TAG) == contract.id and job.tags.get(BUILD_TAG) == build.key]
    job = _only_job(state, matches, f" tagged {PRODUCT_TAG}={contract.id} and {BUILD_TAG}={build.key}")
    return SelectedBuild(contract.job_name(build), job, build.allows_full_refresh)


def _only_job(state: Mapping[str, Resource], matches: list[DeployedJob], criterion: str) -> DeployedJob | MissingJob:
    """`criterion` says what was looked for. It follows the word "job" in the reason."""
    if not matches:
        return _no_job(state, criterion)
    if len(matches) > 1:
        addresses = ", ".join(job.address for job in matches)
        return MissingJob(f"the state holds {len(matches)} jobs{criterion}: {addresses}")
    return matches[0]


def _no_job(state: Mapping[str, Resource], criterion: str = "") -> MissingJob:
    if not state:
        return MissingJob("the state is empty, so there is no job to run")
    return MissingJob(f"the state holds no job{criterion}")
