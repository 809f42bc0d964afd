"""What plain tofu plans in the user's folder, the harness plans in its copy, and the guards still hold there."""

import shutil

import pytest

from fake_databricks import SetupError
from support import REQUIRED, SCHEMA, check, module, write
from tofu_harness import Tofu
from tofu_harness.module.shadow import MAX_COPIED_FILES

BUCKET = 'resource "aws_s3_bucket" "b" {}'
ABSOLUTE_PATHS = """
    # See ../prod/README.md
    resource "databricks_notebook" "own" {
      path   = "/Shared/own"
      source = abspath("${path.module}/own.py")
    }
    resource "databricks_notebook" "common" {
      path   = "/Shared/common"
      source = abspath("${path.module}/../common/common.py")
    }
    resource "databricks_schema" "s" {
      catalog_name = "main"
      name         = basename(path.cwd)
      comment      = path.cwd
    }"""


def outputs_of(deployment):
    deployment.apply(verify=False)
    return deployment.outputs()


def test_equal_versions_have_equal_absolute_paths(client, tofu, tmp_path, either_tool):
    write(module(tmp_path / "old/prod", ABSOLUTE_PATHS), {"own.py": "print(1)", "../common/common.py": "print(2)"})
    shutil.copytree(tmp_path / "old", tmp_path / "a deeper/new")
    (tmp_path / "a deeper/new/prod").rename(tmp_path / "a deeper/new/renamed")
    deployment = tofu(tmp_path / "old/prod", tofu=either_tool)
    deployment.apply(verify=False)
    assert client.schemas.get("main.prod").comment.endswith(str(tmp_path / "old/prod"))

    assert deployment.use(tmp_path / "old/prod").plan().empty
    assert deployment.use(tmp_path / "a deeper/new/renamed").plan().empty
    write(tmp_path, {"a deeper/new/common/common.py": "print(3)"})
    assert deployment.plan().updated == ["databricks_notebook.common"]


def test_a_later_command_on_one_state_has_the_same_absolute_path(fake_workspace, tmp_path):
    folder = write(module(tmp_path / "prod", ABSOLUTE_PATHS), {"own.py": "1", "../common/common.py": "2"})
    with Tofu(folder, fake_workspace, state_file=tmp_path / "state") as first:
        first.apply(verify=False)
    with Tofu(folder, fake_workspace, state_file=tmp_path / "state") as second:
        assert second.plan().empty


@pytest.mark.parametrize(
    "path", ['abspath("../v1/name.txt")', 'abspath("../${lower("V1")}/name.txt")', '"${dirname(path.cwd)}/v1/name.txt"']
)
def test_a_version_that_reads_the_first_one_gets_the_first_ones_file(tofu, tmp_path, path):
    write(module(tmp_path / "v1"), {"name.txt": "first"})
    write(module(tmp_path / "v2", f'output "name" {{ value = file({path}) }}'), {"name.txt": "second"})
    assert outputs_of(tofu(tmp_path / "v1").use(tmp_path / "v2")) == {"name": "first"}


def test_a_source_may_be_an_absolute_path_and_is_guarded(tofu, tmp_path):
    call = 'module "c" { source = abspath("${path.module}/c") }'
    module(tmp_path / "c", SCHEMA)
    assert tofu(module(tmp_path, call)).plan().counts == "+1 ~0 -0"
    module(tmp_path / "c", BUCKET)
    with pytest.raises(SetupError, match="--allow-provider hashicorp/aws"):
        tofu(tmp_path)


def test_a_linked_child_climbs_from_its_target_and_is_guarded(tofu, tmp_path, either_tool):
    own_host = 'provider "databricks" { host = "http://127.0.0.1:1" }'
    module(tmp_path / "common/first", 'module "second" { source = "../second" }')
    module(tmp_path / "common/second", own_host, SCHEMA)
    root = module(tmp_path / "root", 'module "a" { source = "./link" }')
    (root / "link").symlink_to("../common/first")
    assert tofu(root, tofu=either_tool, timeout=120).apply(verify=False).counts == "+1 ~0 -0"
    assert own_host in (tmp_path / "common/second/main.tf").read_text()


def test_a_variable_may_decide_a_source(tofu, tmp_path, either_tool):
    constant = "const = true" if either_tool.name == "terraform" else ""
    module(tmp_path / "c1", SCHEMA)
    module(tmp_path, f'variable "n" {{\n{constant}\n}}', 'module "c" { source = "./c${var.n}" }')
    assert tofu(tmp_path, variables={"n": "1"}, tofu=either_tool).apply().counts == "+1 ~0 -0"


def test_a_tofu_file_hides_its_twin_from_opentofu_alone(tofu, tmp_path, either_tool):
    is_opentofu = either_tool.name == "tofu"
    read, ignored = ("tofu", "tf") if is_opentofu else ("tf", "tofu")
    files = {
        f"main.{read}": REQUIRED + SCHEMA,
        f"main.{ignored}": BUCKET,
        f"more.{read}.json": "{}",
        f"more.{ignored}.json": "broken",
    }
    done = check(write(tmp_path, files), "--expect", "+1 ~0 -0", "--tofu", either_tool)
    assert done.returncode == 0, done.output


def test_an_override_file_replaces_sources(tofu, tmp_path):
    requirement = 'terraform {{\n required_providers {{\n databricks = {{ source = "{}" }}\n }}\n}}\n'
    calls = 'module "gone" { source = "./gone" }\nmodule "remote" { source = "git::http://127.0.0.1:1/absent" }\n'
    overrides = 'module "gone" { source = "./child" }\nmodule "remote" { source = "./empty" }\n'
    files = {
        "versions.tf": requirement.format("databrickslabs/databricks") + calls,
        "override.tf": requirement.format("databricks/databricks") + overrides,
        "child/main.tf": REQUIRED + SCHEMA,
        "empty/main.tf": "",
    }
    assert tofu(write(tmp_path, files)).plan().created == ["module.gone.databricks_schema.s"]


def test_an_override_file_cannot_slip_a_provider_past_the_guards(tofu, tmp_path):
    override = 'terraform {\n required_providers {\n databricks = { source = "hashicorp/aws" }\n }\n}'
    with pytest.raises(SetupError, match="--allow-provider hashicorp/aws"):
        tofu(write(module(tmp_path, SCHEMA), {"a_override.tf": override}))


COMPUTED_SOURCE = """
    variable "child" {}
    locals { folder = "../modules/${var.child}" }
    module "child" { source = local.folder }"""


def test_a_computed_source_is_copied_and_guarded(tofu, tmp_path):
    own_host = 'provider "databricks" { host = "http://127.0.0.1:1" }\n'
    files = {
        "modules/good/main.tf": 'module "inner" { source = "../inner" }',
        "modules/inner/main.tf": REQUIRED + own_host + SCHEMA,
        "modules/bad/main.tf": BUCKET,
    }
    folder = module(write(tmp_path, files) / "root", COMPUTED_SOURCE)
    deployment = tofu(folder, variables={"child": "good"}, timeout=120)
    deployment.apply(verify=False)
    assert list(deployment.state()) == ["module.child.module.inner.databricks_schema.s"]
    assert deployment.outputs() == {}
    assert own_host in (tmp_path / "modules/inner/main.tf").read_text()

    done = check(folder, "--var", "child=bad")
    assert done.returncode == 2 and "--allow-provider hashicorp/aws" in done.stderr


def test_a_comment_may_hold_any_byte_and_a_string_may_not(tofu, tmp_path):
    comments = "# caf\xe9\n/* \xff\n\xe4 \0 */\n".encode("latin-1")
    valid = comments + (REQUIRED + 'provider "databricks" { host = "é" }\n' + SCHEMA).encode() + b"// \xe9"
    assert (
        tofu(write(tmp_path / "valid", {"main.tf": valid, "a.tf.json": b'{"//": "caf\xe9"}'})).plan().counts
        == "+1 ~0 -0"
    )
    with pytest.raises(SetupError, match=r"main.tf:4: not UTF-8"):
        tofu(write(tmp_path / "invalid", {"main.tf": comments + b'locals { a = "\xe9" }'}))


def test_a_number_may_have_an_exponent(tofu, tmp_path):
    module(tmp_path / "1e3", 'output "numbers" { value = [1e3, 2E-1, 1.5e+2] }')
    blocks = ['module "child" { source = "./1e3" }', 'output "numbers" { value = concat([5e1], module.child.numbers) }']
    assert outputs_of(tofu(module(tmp_path, *blocks))) == {"numbers": [50, 1000, 0.2, 150]}


def test_fileset_lists_the_users_files_and_none_of_ours(tofu, tmp_path):
    names = ["data.json", "docs/terraform.tfstate", "docs/x.tfstate.md", "x.tfstate", "x.tfstate.md"]
    write(tmp_path, dict.fromkeys(names, "text"))
    listing = 'output "files" { value = [for name in fileset(path.module, "**") : name if !startswith(name, ".")] }'
    assert outputs_of(tofu(module(tmp_path, listing))) == {"files": sorted([*names, "main.tf"])}


@pytest.mark.parametrize("prefix", ["data/", "data-"])
def test_much_data_is_read_in_place(tofu, tmp_path, either_tool, prefix):
    write(tmp_path, {f"{prefix}{number}.csv": "before" for number in range(MAX_COPIED_FILES + 1)})
    count = 'output "count" { value = length(fileset(path.module, "**/*.csv")) }'
    deployment = tofu(module(tmp_path, count, f'output "text" {{ value = file("{prefix}0.csv") }}'), tofu=either_tool)
    write(tmp_path, {f"{prefix}0.csv": "after"})
    assert outputs_of(deployment) == {"count": MAX_COPIED_FILES + 1, "text": "after"}
    deployment.run("plan", f"-out={prefix}1.csv")
    assert (tmp_path / f"{prefix}1.csv").read_text() == "before"
    assert "backend" not in (tmp_path / "main.tf").read_text()


def test_much_data_is_still_copied_for_a_module_that_may_write(tofu, tmp_path):
    write(tmp_path, {f"data/{number}.csv": "before" for number in range(MAX_COPIED_FILES + 1)})
    writes = 'resource "terraform_data" "d" {\n provisioner "local-exec" {\n command = "echo x > data/0.csv"\n }\n}'
    assert tofu(module(tmp_path, writes), allow_provisioners=True).apply(verify=False).counts == "+1 ~0 -0"
    assert (tmp_path / "data/0.csv").read_text() == "before"
