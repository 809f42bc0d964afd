"""What a user gives is laid over the workspace file that a module keeps."""

from tofu_harness.assume.folder import with_workspace_file


def test_a_given_file_has_the_last_word_on_what_exists_and_a_markers_settings_add_to_it(tmp_path):
    assumed, captured = tmp_path / "assumed.yaml", tmp_path / "captured.yaml"
    assumed.write_text("cloud: gcp\nexisting: {catalogs: [{name: invented}]}")
    captured.write_text("existing: {schemas: [{full_name: real.raw}]}")
    assert with_workspace_file(assumed, captured) == {
        "cloud": "gcp",
        "existing": {"schemas": [{"full_name": "real.raw"}]},
    }
    joined = with_workspace_file(assumed, {"existing": {"catalogs": [{"name": "more"}]}})
    assert joined["existing"] == {"catalogs": [{"name": "more"}, {"name": "invented"}]}
