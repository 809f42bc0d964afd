"""The workflows, the Action and the GitLab job pass their linters, and the manual shows the examples as they are."""

import pytest
import yaml

from lane_support import EXAMPLES, LANE_PROGRAMS, PLACEHOLDER, Clone, inherited_environment, run
from page_examples import code_blocks
from support import ROOT
from tofu_harness.tofu.conda import conda_package

ACTION = (ROOT / "action.yml").read_text()
EXAMPLE_WORKFLOWS = sorted(EXAMPLES.glob(".github/workflows/*.yml"))


@pytest.fixture
def lint(tmp_path):
    """Returns what actionlint says of a workflow, in a repository whose own Action is ours."""
    actionlint = conda_package("actionlint", "1.7.12") / "bin/actionlint"
    shellcheck = conda_package("shellcheck", "0.11.0") / "bin/shellcheck"

    def complaints(workflow):
        local_workflow = workflow.replace(f"{PLACEHOLDER}@main", "./")
        Clone(tmp_path).edit({"action.yml": ACTION, ".github/workflows/linted.yml": local_workflow})
        done = run(actionlint, "-oneline", "-shellcheck", shellcheck, cwd=tmp_path, environment=inherited_environment())
        assert bool(done.returncode) == bool(done.stdout)
        return done.stdout

    return complaints


def as_workflow(action_text):
    """Actionlint does not read an Action's steps, so they are put in a workflow with its inputs and outputs."""
    action = yaml.safe_load(action_text)
    job = {
        "runs-on": "ubuntu-latest",
        "outputs": {name: about["value"] for name, about in action["outputs"].items()},
        "steps": action["runs"]["steps"],
    }
    inputs = {name: about | {"type": "string"} for name, about in action["inputs"].items()}
    return yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}})


@pytest.mark.parametrize("path", [*ROOT.glob(".github/workflows/*"), *EXAMPLE_WORKFLOWS], ids=lambda path: path.name)
def test_a_workflow_passes_actionlint(lint, path):
    assert lint(path.read_text()) == ""


def test_the_actions_steps_pass_actionlint(lint):
    assert lint(as_workflow(ACTION)) == ""


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("inputs.base", "inputs.bass", '"bass" is not defined'),
        ("steps.check.outputs.report }}", "steps.czech.outputs.report }}", '"czech" is not defined'),
        ('mktemp -d "$RUNNER_TEMP/', 'mktemp -d $RUNNER_TEMP"/', "SC2086"),
        ("outputs.python-path", "outputs.python-bath", '"python-bath" is not defined'),
        ("restore-keys:", "restore-key:", '"restore-key" is not defined'),
        ("key: ${{ steps.caches-after", "kee: ${{ steps.caches-after", '"kee" is not defined'),
        ("name: ${{ steps.check", "nome: ${{ steps.check", '"nome" is not defined'),
    ],
)
def test_actionlint_sees_a_slip_in_the_action(lint, right, wrong, complaint):
    assert complaint in lint(as_workflow(ACTION.replace(right, wrong)))


@pytest.mark.parametrize(("right", "wrong"), [("arguments", "argument"), ("report", "rapport")])
def test_actionlint_sees_a_slip_in_a_use_of_the_action(lint, right, wrong):
    workflow = (EXAMPLES / ".github/workflows/comment.yml").read_text()

    assert f'"{wrong}" is not defined' in lint(workflow.replace(right, wrong))


def test_no_script_of_the_action_holds_an_expression():
    scripts = [step["run"] for step in yaml.safe_load(ACTION)["runs"]["steps"] if "run" in step]

    assert scripts and not [script for script in scripts if "${{" in script]


@pytest.mark.parametrize(
    ("schema", "path"), [("github-actions", ROOT / "action.yml"), ("gitlab-ci", EXAMPLES / ".gitlab-ci.yml")]
)
def test_a_file_fits_its_schema(schema, path):
    program = LANE_PROGRAMS / "check-jsonschema"

    done = run(program, "--builtin-schema", schema, path, cwd=ROOT, environment=inherited_environment())

    assert done.returncode == 0, done.stdout


def test_the_manual_shows_exactly_the_examples():
    shown = {block.file_name: block.text for block in code_blocks(ROOT / "docs/ci.md") if block.language == "yaml"}
    files = [path for path in EXAMPLES.rglob("*") if path.is_file()]

    assert shown == {str(path.relative_to(EXAMPLES)): path.read_text() for path in files}
