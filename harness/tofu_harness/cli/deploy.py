"""The `plan` and `apply` commands."""

import importlib.util
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from fake_databricks.core import masking
from fake_databricks.core.errors import SetupError
from tofu_harness.cli.options import Command, module_options, tool_options
from tofu_harness.contract import residency
from tofu_harness.contract.estate import Estate, contracts_below, load_estate, with_consumers
from tofu_harness.contract.model import Contract
from tofu_harness.contract.reader import contract_file, load_contract, overlay_file
from tofu_harness.deploy.deployment import Deployment, Request, require_success, say
from tofu_harness.deploy.estate import apply_estate, deployments_of
from tofu_harness.driver.target import Target
from tofu_harness.errors import CheckFailed
from tofu_harness.module.configuration import config_files
from tofu_harness.module.working_copy import module_folder
from tofu_harness.provider.choice import provider_setting
from tofu_harness.runs.selection import check_build_id
from tofu_harness.runs.wait_clock import WaitClock

MODES = ("create-only", "amend", "amend-and-build", "replace-and-build")


def _deployment_options(command: Command) -> Command:
    state_help = "Where the state is kept. By default, a folder for this contract, environment and workspace."
    for option in (
        tool_options,
        module_options,
        click.option("--state-dir", type=click.Path(file_okay=False, path_type=Path), help=state_help),
        click.option(
            "--env", default="", metavar="NAME", help="An environment: its own state, and overlays/NAME.yaml."
        ),
        click.argument("path", type=click.Path(path_type=Path)),
    ):
        command = option(command)
    return command


def _read(path: Path, env: str) -> Contract | Estate | Path:
    if env and not re.fullmatch(r"[A-Za-z0-9_-]{1,60}", env):
        raise SetupError("--env takes a name of letters, digits, '_' and '-'")
    if contract_file(path):
        return load_contract(path, env)
    if path.is_dir() and not config_files(path) and (found := contracts_below(path)):
        return load_estate(found, env)
    return module_folder(path)


def _contracts(source: Contract | Estate | Path) -> list[Contract]:
    return [] if isinstance(source, Path) else [source] if isinstance(source, Contract) else list(source.values())


def _request(source: Contract | Estate | Path, env: str, options: dict[str, Any], **settings: Any) -> Request:
    for contract in _contracts(source):
        if env and not overlay_file(contract.path, env):
            say(f"Note: {contract.path} has no overlays/{env}.yaml, so it is used as it is")
    target = Target.from_environment(os.environ)
    if target.real and provider_setting(options["provider"]) == "builtin":
        raise SetupError(f"{target.url} is not a fake, and a real workspace takes the official provider")
    if target.real and provider_setting(options["provider"]) == "auto":
        options["provider"] = "official"
    return Request(target, options, env, **settings)


@contextmanager
def _masked_errors() -> Iterator[None]:
    """An error may quote the workspace's reply."""
    try:
        yield
    except CheckFailed as error:
        raise CheckFailed(masking.clean(str(error), os.environ)) from None
    except SetupError as error:
        raise SetupError(masking.clean(str(error), os.environ)) from None


def _check_residency(contract: Contract, asked: bool | None) -> None:
    if asked is False:
        click.echo(f"Warning: sovereignty_check_skipped for {contract.path}; apply still checks it", err=True)
        return
    residency.enforce(contract)
    if asked:
        found = residency.findings(contract)
        verdict = f"findings that do not block: {len(found)}" if found else "passed"
        say(f"Sovereignty of {contract.id}: {verdict if contract.sovereignty else 'not checked, as it states none'}")
        for finding in found:
            say(f"  {finding.text}")


@click.command()
@_deployment_options
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Also write the plan, as JSON.")
@click.option(
    "--check-sovereignty/--no-check-sovereignty",
    default=None,
    help="Print the verdict on residency, or skip the check. By default it is checked, and silent unless it blocks.",
)
@_masked_errors()
def plan(
    path: Path, env: str, state_dir: Path | None, out: Path | None, check_sovereignty: bool | None, **options: Any
) -> None:
    """Show what an apply would change, in the workspace that the environment names.

    PATH is a contract, a module's folder, or a folder of products.
    """
    source = _read(path, env)
    for contract in _contracts(source):
        _check_residency(contract, check_sovereignty)
    request = _request(source, env, options)
    if isinstance(source, Contract | Path):
        made = Deployment(source, request, state_dir).plan()
        document = {"provider": made.provider} | made.to_json()
    else:
        plans = {name: each.plan() for name, each in deployments_of(source, request, state_dir).items()}
        document = {"products": {name: {"provider": each.provider} | each.to_json() for name, each in plans.items()}}
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(json.dumps(document, indent=2) + "\n")


@click.command()
@_deployment_options
@click.option("--mode", type=click.Choice(MODES), default="amend", show_default=True, help="Whether to run the builds.")
@click.option("--dry-run", is_flag=True, help="Plan, and name the runs that would start.")
@click.option("--build-id", metavar="ID", help="Run only this build.")
@click.option(
    "--product", "products", multiple=True, metavar="ID", help="In a folder: only this one and its consumers."
)
@click.option("--allow-data-loss", is_flag=True, help="Apply a plan that drops a table or a column.")
@click.option(
    "--poll-interval",
    type=click.FloatRange(0.001, 3600),
    default=1.0,
    show_default=True,
    metavar="SECONDS",
    help="The first pause between reads of a run. Each is this much longer, up to ten times it.",
)
@_masked_errors()
def apply(
    path: Path, env: str, state_dir: Path | None, products: tuple[str, ...], poll_interval: float, **options: Any
) -> None:
    """Provision PATH in the workspace that the environment names; in a build mode, run its builds and wait.

    PATH is a contract, a module's folder, or a folder of products.
    """
    settings = {name: options.pop(name) for name in ("mode", "dry_run", "allow_data_loss", "build_id")}
    source = _read(path, env)
    is_estate, builds = not isinstance(source, Contract | Path), settings["mode"].endswith("-and-build")
    if settings["build_id"] and (is_estate or not builds):
        raise SetupError("--build-id needs one contract or module, and a mode that builds")
    if products and not is_estate:
        raise SetupError("--product needs a folder of products")
    if builds and not settings["dry_run"] and not _has_sdk():
        raise SetupError("apply_databricks_sdk_missing: builds are run through databricks-sdk, which is not installed")
    if isinstance(source, Contract):
        check_build_id(source, settings["build_id"])
        residency.enforce(source)
    request = _request(source, env, options, pace=WaitClock(poll_interval), **settings)
    full_refresh = request.mode == "replace-and-build"
    with request.pace.hearing_signals():
        if isinstance(source, Contract | Path):
            deployment = Deployment(source, request, state_dir)
            deployment.provision()
            if builds:
                require_success(deployment.build(full_refresh=full_refresh))
        else:
            asked = products or tuple(source)
            apply_estate(with_consumers(source, asked), request, state_dir, asked if full_refresh else ())


def _has_sdk() -> bool:
    return bool(importlib.util.find_spec("databricks") and importlib.util.find_spec("databricks.sdk"))
