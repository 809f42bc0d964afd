"""The Action's own steps run on a shallow clone, with the inputs of the example, a real installation and real tofu."""

import shutil
import sys
from pathlib import Path

import pytest
import yaml

from action_runner import Runner
from checkouts import schema
from lane_support import DEPLOYED, EXAMPLES, HARMLESS, LOSES_DATA, REFUSED, Forge, pull_request_event, run
from support import REQUIRED, write

WORKFLOW = yaml.safe_load((EXAMPLES / ".github/workflows/review.yml").read_text())
EXAMPLE_INPUTS = WORKFLOW["jobs"]["review"]["steps"][-1]["with"]


def review(runner, folder, change, inputs=EXAMPLE_INPUTS, deployed=DEPLOYED, **job_environment):
    """Opens a pull request, and runs its job."""
    forge = Forge(folder, deployed)
    event = pull_request_event(forge.first_commit, forge.push("change", change))
    checkout = forge.check_out(forge.trial_merge("change"), folder / "work space")
    job = runner.use_action(checkout.folder, inputs, "pull_request", event, **job_environment)
    assert checkout.git("status", "--porcelain", "--ignored") == ""
    return job


@pytest.fixture(scope="module")
def runner(tmp_path_factory, published, machine):
    return Runner(tmp_path_factory.mktemp("runner"), published, machine)


@pytest.fixture(scope="module")
def first_job(runner, tmp_path_factory):
    """The job that finds the cache empty. Its check fails."""
    return review(runner, tmp_path_factory.mktemp("first"), REFUSED)


@pytest.fixture
def warm_runner(runner, first_job):
    return runner


def test_a_refused_change_fails_and_keeps_its_report_its_pages_and_the_caches(first_job):
    assert first_job.exit_code == 1, first_job.log
    assert "::error title=name-is-free,file=infra/sales/again.tf,line=3::" in first_job.log
    assert "already exists" in first_job.summary
    assert first_job.outputs["report"].endswith("report.md")
    assert "report.md" in first_job.artifact
    assert any(name.startswith("pages/") and name.endswith(".html") for name in first_job.artifact)
    assert "== Install fake-databricks" in first_job.log and "Installing opentofu" in first_job.log
    assert [key.split("-")[2] for key in first_job.saved_keys] == ["environment", "tools"]


def test_a_harmless_change_passes_and_a_warm_cache_installs_nothing(warm_runner, tmp_path):
    users_packages = write(tmp_path / "packages", {"click.py": "raise ImportError"})

    job = review(warm_runner, tmp_path, HARMLESS, PYTHONPATH=str(users_packages))

    assert job.exit_code == 0, job.log
    assert "+0 ~1 -0" in job.log and "people" not in job.log
    assert "databricks_schema.orders" in Path(job.outputs["report"]).read_text()
    assert job.artifact == ["report.md"]
    assert "Install" not in job.log
    assert job.saved_keys == []


def test_lost_data_fails_until_it_is_allowed(warm_runner, tmp_path):
    allowing = EXAMPLE_INPUTS | {"arguments": f"{EXAMPLE_INPUTS['arguments']} --allow-data-loss"}

    refused = review(warm_runner, tmp_path / "refused", LOSES_DATA)
    allowed = review(warm_runner, tmp_path / "allowed", LOSES_DATA, allowing)

    assert refused.exit_code == 1, refused.log
    assert "::error title=data-loss,file=infra/sales/refunds.tf" in refused.log
    assert allowed.exit_code == 0, allowed.log


def test_a_failed_upload_does_not_change_the_verdict(warm_runner, tmp_path, monkeypatch):
    monkeypatch.setattr(warm_runner, "has_room_for_artifacts", False)

    job = review(warm_runner, tmp_path, HARMLESS)

    assert (job.exit_code, job.artifact) == (0, []), job.log


def test_inputs_stay_text(warm_runner, tmp_path):
    folder = "-our $(false) 'modules'"
    module = REQUIRED + 'variable "note" {}\n' + schema("orders", comment="${var.note}")
    inputs = {"paths": f"{folder}\n\ninfra\n", "arguments": "--var 'note=$HOME; `false` *'"}

    job = review(warm_runner, tmp_path, {f"{folder}/main.tf": module}, inputs)

    assert job.exit_code == 0, job.log
    assert "$HOME; `false` *" in job.summary


def test_with_no_base_every_module_is_checked(warm_runner, forge, tmp_path):
    checkout = forge.check_out(forge.first_commit, tmp_path / "workspace")

    job = warm_runner.use_action(checkout.folder, {}, "schedule", {})

    assert job.exit_code == 0, job.log
    assert "infra/sales" in job.log and "infra/staff" in job.log


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"arguments": "--var 'open"}, "::error::The input `arguments` cannot be split"),
        ({"arguments": "--strickt"}, "No such option"),
        ({"base": "lost"}, "::error::git cannot fetch 'lost'"),
    ],
)
def test_a_wrong_input_ends_with_exit_code_2(warm_runner, tmp_path, inputs, message):
    job = review(warm_runner, tmp_path, HARMLESS, inputs)

    assert job.exit_code == 2, job.log
    assert message in job.log


def test_the_official_provider_runs_unless_the_job_chooses_another(published, machine, tmp_path):
    python = tmp_path / "python"
    python.symlink_to(sys.executable)
    write(tmp_path, {"tofu-harness": '#!/bin/sh\necho "$TOFU_HARNESS_PROVIDER"\n'})
    (tmp_path / "tofu-harness").chmod(0o755)
    environment = machine | {"ARGUMENTS": "", "BASE_COMMIT": "", "PATHS": "."}
    del environment["TOFU_HARNESS_PROVIDER"]

    done = run(python, published / "action/check.py", tmp_path, cwd=tmp_path, environment=environment)

    assert done.stdout == "official\n"


def test_a_cache_key_changes_with_what_its_folder_must_hold(published, machine, tmp_path):
    project = shutil.copytree(published, tmp_path / "project", ignore=shutil.ignore_patterns(".git"))

    def keys_after(files, temporary="temp"):
        write(tmp_path, files)
        environment = machine | {"RUNNER_TEMP": str(tmp_path / temporary)}
        printed = run(sys.executable, project / "action/caches.py", cwd=tmp_path, environment=environment).stdout
        outputs = dict(line.split("=", 1) for line in printed.splitlines())
        return outputs["environment-key"], outputs["tools-key"]

    first = keys_after({})
    assert keys_after({"project/harness/__pycache__/a.pyc": "", "temp/fake-databricks/tools/tls/2031/a": ""}) == first

    with_provider = keys_after({"temp/fake-databricks/tools/providers/new/program": ""})
    assert with_provider[0] == first[0] and with_provider[1] != first[1]

    environment_keys = {
        first[0],
        keys_after({"project/harness/tofu_harness/rules.py": "changed"})[0],
        keys_after({"project/requirements/dev.txt": "changed"})[0],
        keys_after({}, temporary="moved")[0],
    }
    assert len(environment_keys) == 4
