"""Which changed files reach a module, and which module has moved."""

import pytest

from support import write
from tofu_harness.check.base.moves import find_moves
from tofu_harness.check.base.reach import Reach

CHILD = 'module "a" { source = "../../modules/a" }'


def reads(expression):
    return {"envs/live/main.tf": f"locals {{ a = {expression} }}"}


@pytest.mark.parametrize(
    ("files", "reached", "not_reached"),
    [
        (reads("1"), "envs/live/notebooks/a.py", "envs/live2/main.tf"),
        ({"envs/live/main.tf": CHILD, "modules/a/main.tf": ""}, "modules/a/x.sql", "modules/ab/main.tf"),
        (
            {"envs/live/main.tf": CHILD, "modules/a/main.tf": 'module "b" { source = "../b" }', "modules/b/b.tf": ""},
            "modules/b/b.tf",
            "modules/c/main.tf",
        ),
        (reads('file("${path.module}/../common.yaml")'), "envs/common.yaml", "envs/other.yaml"),
        (reads('file("${abspath(path.root)}/../../src/${var.name}.py")'), "src/load.py", "docs/load.md"),
        (reads('fileset("../../src", "**")'), "src/deep/a.py", "src2/a.py"),
        (reads('file("../../my files/a.txt")'), "my files/a.txt", "files/a.txt"),
        (reads('file("../../données/a.txt")'), "données/a.txt", "files/a.txt"),
        (reads('file("..\\\\..\\\\src\\\\a.py")'), "src/a.py", "docs/a.md"),
        (reads("[for a in [] : max(a...)] # 1..2"), "envs/live/main.tf", "README.md"),
        (reads("1") | {"envs/live/a.auto.tfvars": 'a = "../../src"'}, "src/a.py", "README.md"),
        (reads("1") | {"envs/live/jobs/a.YAML": "notebook: ../../src/a.py\n"}, "src/a.py", "README.md"),
        (reads("1") | {"envs/live/.tofu-harness/variables.tfvars": 'a = "../../src"'}, "src/a.py", "README.md"),
        ({"envs/live/contract.fluid.yaml": "repository: ../../dbt\n"}, "dbt/models/a.sql", "README.md"),
        ({"envs/live/main.tf": CHILD, "modules/a/main.tf": ""}, "modules", "README.md"),
    ],
)
def test_what_a_module_reads_reaches_it(tmp_path, files, reached, not_reached):
    live = write(tmp_path, files) / "envs/live"

    assert Reach(tmp_path, [tmp_path / reached]).includes(live)
    assert not Reach(tmp_path, [tmp_path / not_reached]).includes(live)


@pytest.mark.parametrize(
    "files",
    [
        reads('file("${local.top}/../a")'),
        reads('file(join("/", [path.module, "..", "a"]))'),
        reads('file(format("%s/../a", path.module))'),
        reads("dirname(abspath(path.module))"),
        {"envs/live/main.tf": 'module "a" { source = local.where }'},
    ],
)
def test_a_path_that_cannot_be_told_is_reached_by_any_change(tmp_path, files):
    live = write(tmp_path, files) / "envs/live"

    assert Reach(tmp_path, [tmp_path / "README.md"]).includes(live)
    assert not Reach(tmp_path, []).includes(live)


def test_a_link_and_a_given_value_lead_out_of_the_folder(tmp_path):
    live = write(tmp_path, reads("1") | {"shared/providers.tf": ""}) / "envs/live"
    (live / "providers.tf").symlink_to("../../shared/providers.tf")
    (live / "loop").symlink_to(".")

    assert Reach(tmp_path, [tmp_path / "shared/providers.tf"]).includes(live)
    assert not Reach(tmp_path, [tmp_path / "src/a.py"]).includes(live)
    assert Reach(tmp_path, [tmp_path / "src/a.py"]).includes(live, ["../../src"])


def test_modules_that_move_together_keep_their_own_pasts(tmp_path):
    settings = 'terraform {\n required_providers {\n a = { source = "a/a" }\n b = { source = "b/b" }\n }\n}\n'
    same = settings + 'module "m" {\n source = "../m"\n}\n'
    files = {f"{top}/{name}/main.tf": same for top in ("old", "new") for name in ("dev", "prod")}
    files |= {"old/gone/main.tf": settings + 'resource "a" "a" {}', "new/fresh/main.tf": settings + 'data "b" "b" {}'}
    write(tmp_path, files)

    moves = find_moves((tmp_path / "old").iterdir(), (tmp_path / "new").iterdir())

    assert moves == {tmp_path / "new" / name: tmp_path / "old" / name for name in ("dev", "prod")}


def test_an_environment_of_another_name_is_no_move_but_a_renamed_folder_is(tmp_path):
    call = 'module "lake" {{\n source = "../lake"\n owner = "data"\n env = "{}"\n}}'
    write(tmp_path, {"prod/a.tf": call.format("prod"), "staging/a.tf": call.format("staging")})
    write(tmp_path, {"live/a.tf": call.format("prod")})

    assert find_moves([tmp_path / "prod"], [tmp_path / "staging"]) == {}
    assert find_moves([tmp_path / "prod"], [tmp_path / "live"]) == {tmp_path / "live": tmp_path / "prod"}
