"""A destroy is held to the objects that its resources stand for."""

from recording.scenario import FOLDER, load, module_json
from support import write
from tofu_harness.check.leftovers import held_by


def test_each_object_of_a_module_is_claimed_by_a_resource(fake_workspace, tofu, tmp_path):
    before = fake_workspace.workspace.inventory()
    blocks = load(FOLDER / "access.yaml").steps[0]["set"]
    module = tofu(write(tmp_path, {"main.tf.json": module_json(blocks, {})}))
    module.apply()
    claimed = {item for resource in module.state().values() for item in held_by(resource)}
    assert claimed == fake_workspace.workspace.inventory() - before
