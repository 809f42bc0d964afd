"""The official provider's data sources find in a capture what they find in the workspace. This needs that provider."""

from fake_databricks import FakeDatabricks
from support import module
from surroundings import capture, origin
from tofu_harness import Tofu

LOOK_UPS = [
    ("spark_version", "long_term_support = true", "id"),
    ("node_type", "", "id"),
    ("node_type", "local_disk = true\nmin_cores = 8", "id"),
    ("cluster_policy", 'name = "small"', "definition"),
    ("cluster_policy", 'name = "Personal Compute"', "*"),
    ("cluster", 'cluster_name = "shared"', "cluster_info[0].node_type_id"),
    ("instance_pool", 'name = "warm"', "id"),
    ("sql_warehouses", "", "ids"),
    ("jobs", "", "ids"),
    ("pipelines", "", "ids"),
    ("group", 'display_name = "analysts"', "*"),
    ("user", 'user_name = "otto@example.com"', "*"),
    ("service_principal", 'display_name = "deployer"', "*"),
    ("directory", 'path = "/Shared/etl"', "*"),
    ("notebook_paths", 'path = "/Shared"\nrecursive = true', "notebook_path_list"),
    ("catalogs", "", "ids"),
    ("schemas", 'catalog_name = "sales"', "ids"),
    ("tables", 'catalog_name = "sales"\nschema_name = "raw"', "ids"),
    ("views", 'catalog_name = "sales"\nschema_name = "raw"', "ids"),
    ("table", 'name = "sales.raw.orders"', "table_info[0].columns"),
    ("volume", 'name = "sales.raw.inbox"', "volume_info[0].volume_id"),
    ("external_location", 'name = "lake"', "external_location_info[0].url"),
    ("storage_credential", 'name = "lake_key"', "id"),
    ("current_metastore", "", "metastore_info[0].global_metastore_id"),
]


def test_data_sources_give_the_same_on_both(tmp_path):
    blocks = []
    for number, (kind, arguments, attribute) in enumerate(LOOK_UPS):
        blocks.append(f'data "databricks_{kind}" "n{number}" {{\n{arguments}\n}}')
        blocks.append(f'output "{kind}_{number}" {{ value = data.databricks_{kind}.n{number}.{attribute} }}')
    folder = module(tmp_path / "module", *blocks)

    def outputs_on(fake):
        with Tofu(folder, fake) as tofu:
            assert tofu.provider.kind == "official", "run `make test-official`"
            tofu.apply()
            return tofu.outputs()

    with origin() as first:
        capture(first, file := tmp_path / "w.yaml")
        expected = outputs_on(first)
    with FakeDatabricks(file, strict=True) as second:
        assert outputs_on(second) == expected
    assert expected["spark_version_0"] == "19.1.x-scala2.13" and expected["node_type_1"] == "Standard_Tiny"
