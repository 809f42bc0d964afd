"""This module holds the `plan` and `apply` commands."""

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
from fake_databricks.core.json_objects import Json
from tofu_harness.cli.options import Command, module_options, tool_options
from tofu_harness.contract import residency
from tofu_harness.contract.model import Contract
from tofu_harness.contract.products import ProductSet, contracts_below, load_products
from tofu_harness.contract.reader import contract_file, load_contract, overlay_file
from tofu_harness.deploy.deployment import Deployment
from tofu_harness.deploy.options import ApplyMode, DeployOptions
from tofu_harness.deploy.output import print_masked
from tofu_harness.deploy.products import apply_products, deployments_of
from tofu_harness.driver.target import Target
from tofu_harness.errors import CheckFailed
from tofu_harness.module.configuration import config_files
from tofu_harness.module.working_copy import module_folder
from tofu_harness.provider.choice import provider_setting
from tofu_harness.runs.selection import check_build_id
from tofu_harness.runs.wait_clock import WaitClock
from tofu_harness.tofu.plan import Plan

_Deployable = Contract | ProductSet | Path
"""What PATH can be: a contract, a folder of products, or a module's folder."""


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


@contextmanager
def _masked_errors() -> Iterator[None]:
    """Masks the credentials in an error's message, which may quote the workspace's reply."""
    try:
        yield
    except CheckFailed as error:
        raise CheckFailed(masking.clean(str(error), os.environ)) from None
    except SetupError as error:
        raise SetupError(masking.clean(str(error), os.environ)) from None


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
    path: Path, env: str, state_dir: Path | None, out: Path | None, check_sovereignty: bool | None, **tofu_options: Any
) -> None:
    """Show what an apply would change, in the workspace that the environment names.

    PATH is a contract, a module's folder, or a folder of products.
    """
    source = _read_path(path, env)
    for contract in _contracts_in(source):
        _check_residency(contract, check_sovereignty)
    _note_missing_overlays(source, env)
    target = Target.from_environment(os.environ)
    options = DeployOptions(target, _with_provider_for(target, tofu_options), env)

    document: Json
    if isinstance(source, ProductSet):
        document = {"products": {}}
        for product_id, deployment in deployments_of(source, options, state_dir).items():
            document["products"][product_id] = _plan_document(deployment.plan())
    else:
        document = _plan_document(Deployment(source, options, state_dir).plan())
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(json.dumps(document, indent=2) + "\n")


@click.command()
@_deployment_options
@click.option(
    "--mode",
    type=click.Choice([mode.value for mode in ApplyMode]),
    default=ApplyMode.AMEND.value,
    show_default=True,
    help="Whether to run the builds.",
)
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
    path: Path,
    env: str,
    state_dir: Path | None,
    mode: str,
    dry_run: bool,
    build_id: str | None,
    products: tuple[str, ...],
    allow_data_loss: bool,
    poll_interval: float,
    **tofu_options: Any,
) -> None:
    """Provision PATH in the workspace that the environment names; in a build mode, run its builds and wait.

    PATH is a contract, a module's folder, or a folder of products.
    """
    apply_mode = ApplyMode(mode)
    source = _read_path(path, env)
    if build_id and (isinstance(source, ProductSet) or not apply_mode.runs_builds):
        raise SetupError("--build-id needs one contract or module, and a mode that builds")
    if products and not isinstance(source, ProductSet):
        raise SetupError("--product needs a folder of products")
    if apply_mode.runs_builds and not dry_run and not _has_sdk():
        raise SetupError("apply_databricks_sdk_missing: builds are run through databricks-sdk, which is not installed")
    if isinstance(source, Contract):
        check_build_id(source, build_id)
        residency.enforce(source)
    _note_missing_overlays(source, env)

    target = Target.from_environment(os.environ)
    options = DeployOptions(
        target=target,
        tofu_options=_with_provider_for(target, tofu_options),
        env=env,
        mode=apply_mode,
        dry_run=dry_run,
        allow_data_loss=allow_data_loss,
        build_id=build_id,
        clock=WaitClock(poll_interval),
    )
    with options.clock.catching_signals():
        if isinstance(source, ProductSet):
            _apply_folder(source, products, options, state_dir)
        else:
            _apply_one(source, options, state_dir)


def _apply_one(source: Contract | Path, options: DeployOptions, state_dir: Path | None) -> None:
    deployment = Deployment(source, options, state_dir)
    provisioned = deployment.provision()
    if options.mode.runs_builds:
        deployment.run_builds(provisioned.builds, full_refresh=options.mode.is_full_refresh)


def _apply_folder(
    products: ProductSet, named_ids: tuple[str, ...], options: DeployOptions, state_dir: Path | None
) -> None:
    """The consumers of a product that `--product` names are built too, but get no full refresh."""
    asked_ids = named_ids or tuple(products.contracts)
    full_refresh_ids = asked_ids if options.mode.is_full_refresh else ()
    apply_products(products.narrowed_to(asked_ids), options, state_dir, full_refresh_ids=full_refresh_ids)


def _read_path(path: Path, env: str) -> _Deployable:
    if env and not re.fullmatch(r"[A-Za-z0-9_-]{1,60}", env):
        raise SetupError("--env takes a name of letters, digits, '_' and '-'")
    if contract_file(path):
        return load_contract(path, env)
    if path.is_dir() and not config_files(path):
        contract_paths = contracts_below(path)
        if contract_paths:
            return load_products(contract_paths, env)
    return module_folder(path)


def _contracts_in(source: _Deployable) -> list[Contract]:
    if isinstance(source, Contract):
        return [source]
    if isinstance(source, ProductSet):
        return list(source.contracts.values())
    return []


def _note_missing_overlays(source: _Deployable, env: str) -> None:
    for contract in _contracts_in(source):
        if env and not overlay_file(contract.path, env):
            print_masked(f"Note: {contract.path} has no overlays/{env}.yaml, so it is used as it is")


def _with_provider_for(target: Target, tofu_options: dict[str, Any]) -> dict[str, Any]:
    """The built-in provider only talks to a fake. So for a real workspace, `auto` means the official one."""
    if not target.real:
        return tofu_options
    setting = provider_setting(tofu_options["provider"])
    if setting == "builtin":
        raise SetupError(f"{target.url} is not a fake, and a real workspace takes the official provider")
    if setting == "auto":
        return tofu_options | {"provider": "official"}
    return tofu_options


def _check_residency(contract: Contract, check_sovereignty: bool | None) -> None:
    """`check_sovereignty` is None if neither flag was given. Then the check is made, and is silent unless it blocks."""
    if check_sovereignty is False:
        click.echo(f"Warning: sovereignty_check_skipped for {contract.path}; apply still checks it", err=True)
        return
    residency.enforce(contract)
    if check_sovereignty:
        _print_residency(contract)


def _print_residency(contract: Contract) -> None:
    findings = residency.findings(contract)
    if not contract.sovereignty:
        verdict = "not checked, as it states none"
    elif findings:
        verdict = f"findings that do not block: {len(findings)}"
    else:
        verdict = "passed"
    print_masked(f"Sovereignty of {contract.id}: {verdict}")
    for finding in findings:
        print_masked(f"  {finding.text}")


def _plan_document(deployment_plan: Plan) -> Json:
    return {"provider": deployment_plan.provider} | deployment_plan.to_json()


def _has_sdk() -> bool:
    # Looking for a subpackage raises if its parent is missing, so the parent is looked for first.
    return all(importlib.util.find_spec(name) for name in ("databricks", "databricks.sdk"))
