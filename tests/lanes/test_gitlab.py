"""The script of the example's GitLab job runs on a shallow clone, with a real installation and real tofu."""

import os
import string
import sys
from xml.etree import ElementTree

import pytest
import yaml

from checkouts import schema
from lane_support import EXAMPLES, HARMLESS, LOSES_DATA, REFUSED, run

JOB = yaml.safe_load((EXAMPLES / ".gitlab-ci.yml").read_text())["review"]


def run_lines(lines, folder, environment):
    return run("bash", "-eo", "pipefail", "-c", "\n".join(lines), cwd=folder, environment=environment)


@pytest.fixture(scope="module")
def image(tmp_path_factory, machine):
    """The environment after `before_script`. A new virtual environment stands in for the image's Python."""
    folder = tmp_path_factory.mktemp("image")
    assert run(sys.executable, "-m", "venv", folder, cwd=folder, environment=machine).returncode == 0
    environment = machine | {"PATH": f"{folder / 'bin'}{os.pathsep}{machine['PATH']}"}
    installed = run_lines(JOB["before_script"], folder, environment)
    assert installed.returncode == 0, installed.stdout
    return environment


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    """Where the job's cached folders wait between jobs."""
    return tmp_path_factory.mktemp("kept")


@pytest.fixture
def project(tmp_path):
    return tmp_path / "project"


@pytest.fixture
def run_job(image, kept, forge, project):
    def run_it(commit, target_branch_sha="", **variables_of_the_rule):
        forge.check_out(commit, project)
        predefined = {
            "CI_PROJECT_DIR": str(project),
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": forge.first_commit,
            "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": target_branch_sha,
        }
        variables = {name: string.Template(value).substitute(predefined) for name, value in JOB["variables"].items()}
        # As a project's own variable would, this one overrides the job's.
        variables["TOFU_HARNESS_PROVIDER"] = "builtin"
        move_cache(kept, project)
        done = run_lines(JOB["script"], project, image | predefined | variables | variables_of_the_rule)
        move_cache(project, kept)
        return done

    return run_it


def move_cache(source, target):
    for path in JOB["cache"]["paths"]:
        if (source / path).exists():
            os.renames(source / path, target / path)


def test_a_harmless_change_passes_and_tofu_is_cached(forge, run_job, project, kept):
    done = run_job(forge.push("change", HARMLESS))

    assert done.returncode == 0, done.stdout
    assert "+0 ~1 -0" in done.stdout and "people" not in done.stdout
    assert ElementTree.parse(project / JOB["artifacts"]["reports"]["junit"]).findall(".//testcase")
    assert list(kept.glob("**/bin/tofu"))


def test_merged_results_are_compared_with_the_target_branch(forge, run_job):
    forge.push("change", LOSES_DATA)
    newer_main = forge.push("main", {"infra/staff/more.tf": schema("more")})

    done = run_job(forge.trial_merge("change"), target_branch_sha=newer_main)

    assert done.returncode == 1, done.stdout
    assert "The schema 'main.refunds' is destroyed" in done.stdout
    assert "+1 ~0 -0" not in done.stdout


def test_the_rule_for_the_label_allows_lost_data(forge, run_job, project):
    done = run_job(forge.push("change", LOSES_DATA), **JOB["rules"][0]["variables"])

    assert done.returncode == 0, done.stdout
    assert "main.refunds" in (project / "review/report.md").read_text()


def test_a_refused_change_leaves_its_report_and_its_pages_as_artifacts(forge, run_job, project):
    done = run_job(forge.push("change", REFUSED))

    assert done.returncode == 1, done.stdout
    [artifacts] = [project / path for path in JOB["artifacts"]["paths"]]
    assert "already exists" in (artifacts / "report.md").read_text()
    assert list(artifacts.glob("pages/**/*.html"))
