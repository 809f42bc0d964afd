"""Compute is read back with its documented defaults, and a strict workspace knows the real names of machines."""

import base64
import io

import pytest
from databricks.sdk.errors import BadRequest, OperationFailed
from databricks.sdk.service import catalog, compute, pipelines

from fake_databricks import FakeDatabricks, SetupError
from fake_databricks.services.compute import spellings
from support import Api, task

RUNTIME = "15.4.x-scala2.12"
REAL_NODE_TYPES = {
    "aws": "m5dn.24xlarge c7i-flex.large r8gd.metal-48xl is4gen.xlarge z1d.3xlarge p4de.24xlarge mgd-fleet.xlarge",
    "azure": "Standard_D13_v2 Standard_F4 Standard_E96ads_v5 Standard_NC24ads_A100_v4 Standard_L8as_v3",
    "gcp": "n2d-highmem-96 c3d-standard-8-lssd a2-ultragpu-8g e2-highmem-2 z3-highmem-88-highlssd",
}


@pytest.mark.parametrize("cloud", REAL_NODE_TYPES)
def test_real_and_listed_names_are_known(cloud):
    with FakeDatabricks({"cloud": cloud}) as fake:
        clusters = fake.client().clusters
        listed = [each.node_type_id for each in clusters.list_node_types().node_types]
        runtimes = [each.key for each in clusters.spark_versions().versions]
    assert {spellings.cloud_of_node_type(name) for name in (*listed, *REAL_NODE_TYPES[cloud].split())} == {cloud}
    unlisted = ["6.4.x-esr-scala2.11", "16.4.x-scala2.13", "18.x-scala2.13", "18.1.x-gpu-ml-scala2.13", "custom:a.lz4"]
    assert all(map(spellings.is_real_runtime, runtimes + unlisted))


def test_invented_names_are_not():
    assert not any(map(spellings.cloud_of_node_type, ["m99.xlarge", "i3.huge", "Standard_Banana_v9", "n9-standard-4"]))
    invented = ["99.9.x-scala2.12", "15.9.x-scala2.12", "17.3.x-scala2.12", "15.4 LTS", "latest"]
    assert not any(map(spellings.is_real_runtime, invented))


def test_the_workspace_file_adds_node_types_and_runtimes():
    existing = {"node_types": [{"node_type_id": "own.large", "num_cores": 4}], "spark_versions": [{"key": "own-1"}]}
    with FakeDatabricks({"strict": True, "existing": existing}) as fake:
        clusters = fake.client().clusters
        assert clusters.list_node_types().node_types[-1].node_type_id == "own.large"
        assert clusters.spark_versions().versions[-1].key == "own-1"
        clusters.create_and_wait("own-1", node_type_id="own.large")


def test_a_node_type_from_yaml_has_the_apis_types(tmp_path):
    file = tmp_path / "workspace.yaml"
    entry = (
        "{node_type_id: 007, num_cores: 0.5, memory_mb: 512, is_hidden: false, node_instance_type: {local_disks: 1}}"
    )
    file.write_text(f"existing: {{node_types: [{entry}]}}")
    with FakeDatabricks(file) as fake:
        served = Api(fake)("GET 2.1/clusters/list-node-types")["node_types"][-1]
    assert served == {
        "node_type_id": "007",
        "num_cores": 0.5,
        "memory_mb": 512,
        "is_hidden": False,
        "node_instance_type": {"local_disks": 1},
    }


@pytest.mark.parametrize(
    ("service", "entry", "problem"),
    [
        ("node_types", {"num_cores": 4}, "node_type_id: is required"),
        ("spark_versions", {"name": "own"}, "key: is required"),
        ("spark_versions", {"key": ""}, "key: must not be empty"),
        ("node_types", {"node_type_id": "own", "memory_mb": "lots"}, "memory_mb"),
    ],
)
def test_an_offering_needs_its_id_and_its_types(service, entry, problem):
    with pytest.raises(SetupError, match=rf"{service}\[0\].*{problem}"):
        FakeDatabricks({"existing": {service: [entry]}})


def test_a_cluster_shows_its_drivers_type_and_its_default_tags(client):
    cluster = client.clusters.create_and_wait(RUNTIME, node_type_id="i3.xlarge")
    assert (cluster.cluster_name, cluster.driver_node_type_id) == ("", "i3.xlarge")
    assert cluster.default_tags["ClusterId"] == cluster.cluster_id


def test_a_pooled_cluster_shows_its_pools_node_type_and_can_still_be_updated(client):
    pool_id = client.instance_pools.create("warm", "r5d.xlarge").instance_pool_id
    cluster = client.clusters.create_and_wait(RUNTIME, instance_pool_id=pool_id)
    assert (cluster.node_type_id, cluster.driver_instance_pool_id) == ("r5d.xlarge", pool_id)
    change = compute.UpdateClusterResource(num_workers=2)
    assert client.clusters.update_and_wait(cluster.cluster_id, "num_workers", cluster=change).num_workers == 2
    assert client.instance_pools.get(pool_id).default_tags["DatabricksInstancePoolId"] == pool_id


def test_a_single_node_gets_its_settings(client):
    cluster = client.clusters.create_and_wait(
        RUNTIME, node_type_id="i3.xlarge", kind=compute.Kind.CLASSIC_PREVIEW, is_single_node=True
    )
    assert (cluster.num_workers, cluster.custom_tags) == (0, {"ResourceClass": "SingleNode"})
    assert cluster.spark_conf["spark.databricks.cluster.profile"] == "singleNode"


@pytest.mark.parametrize("is_strict", [False, True])
def test_a_cluster_is_mended_by_the_arrival_of_its_secret(is_strict):
    with FakeDatabricks({"strict": is_strict}) as fake:
        client = fake.client()
        made = client.clusters.create(RUNTIME, node_type_id="i3.xlarge", spark_env_vars={"A": "{{secrets/shop/key}}"})
        if is_strict:
            with pytest.raises(OperationFailed, match="secret 'key'"):
                made.result()
        else:
            assert [finding.rule for finding in fake.findings] == ["cluster-secret-exists"]
        client.secrets.create_scope("shop")
        client.secrets.put_secret("shop", "key", string_value="very secret")
        if is_strict:
            assert client.clusters.start_and_wait(made.cluster_id).termination_reason is None
        assert fake.findings == []


@pytest.mark.parametrize("is_strict", [False, True])
def test_a_library_is_mended_by_the_arrival_of_its_file(is_strict):
    path = "/Volumes/main/default/libs/a.whl"
    with FakeDatabricks({"strict": is_strict}) as fake:
        client = fake.client()
        cluster_id = client.clusters.create(RUNTIME, node_type_id="i3.xlarge").cluster_id
        client.libraries.install(cluster_id, [compute.Library(whl=path)])
        [before] = client.libraries.cluster_status(cluster_id)
        assert before.status.value == ("FAILED" if is_strict else "INSTALLED")
        assert [finding.rule for finding in fake.findings] == ([] if is_strict else ["cluster-library-exists"])

        client.volumes.create("main", "default", "libs", catalog.VolumeType.MANAGED)
        client.files.upload(path, io.BytesIO(b"wheel"))
        client.clusters.restart(cluster_id)
        [after] = client.libraries.cluster_status(cluster_id)
        assert (after.status.value, fake.findings) == ("INSTALLED", [])


def test_init_scripts_take_their_positions(client, api):
    scripts = client.global_init_scripts
    content = base64.b64encode(b"true").decode()

    def order():
        listed = sorted(scripts.list(), key=lambda script: script.position)
        assert [script.position for script in listed] == list(range(len(listed)))
        return "".join(script.name for script in listed)

    first = scripts.create("a", content).script_id
    scripts.create("b", content, position=9)
    scripts.create("c", content, position=0)
    assert order() == "cab"
    api(f"PATCH 2.0/global-init-scripts/{first}", {"position": 7})
    assert order() == "cba"
    assert scripts.get(first).script == content
    assert not any("script" in each for each in api("GET 2.0/global-init-scripts")["scripts"])


@pytest.mark.parametrize(("is_serverless", "kind"), [(None, "CLASSIC"), (True, "PRO")])
def test_a_warehouse_has_its_defaults(client, is_serverless, kind):
    made = client.warehouses.create_and_wait(name="a", cluster_size="Small", enable_serverless_compute=is_serverless)
    assert (made.warehouse_type.value, made.enable_photon) == (kind, True)
    assert (made.spot_instance_policy.value, made.channel.name.value) == ("COST_OPTIMIZED", "CHANNEL_NAME_CURRENT")


def test_a_pipeline_has_its_defaults(client):
    log = pipelines.EventLogSpec(name="events")
    tried = client.pipelines.create(
        name="a", catalog="MAIN", schema="b", event_log=log, dry_run=True
    ).effective_settings
    assert (tried.edition, tried.channel, tried.catalog) == ("ADVANCED", "CURRENT", "main")
    assert (tried.event_log.catalog, tried.event_log.schema) == ("main", "b")

    pipeline_id = client.pipelines.create(name="a").pipeline_id
    client.pipelines.update(pipeline_id, name="b")
    assert client.pipelines.get(pipeline_id).spec.storage == f"dbfs:/pipelines/{pipeline_id}"


def test_a_pipelines_name_is_its_own_within_a_folder(api):
    api("POST 2.0/pipelines", {"name": "a", "parent_path": "/Shared"})
    api("POST 2.0/pipelines", {"name": "a", "parent_path": "/Users"})
    again = {"name": "a", "parent_path": "/Shared", "allow_duplicate_names": True}
    assert "already used" in api.refusal("POST 2.0/pipelines", again)


def test_a_git_folder_may_hold_any_source():
    with FakeDatabricks({"strict": True}) as fake:
        api = Api(fake)
        repo = api("POST 2.0/repos", {"url": "https://example.com/shop/etl.git", "provider": "gitHub"})
        api("POST 2.0/pipelines", {"name": "a", "libraries": [{"file": {"path": f"{repo['path']}/src/a.sql"}}]})
        assert fake.findings == []


def test_booleans_and_numbers_in_a_map_of_texts_are_read_back_as_text(api, client):
    sent = {"spark.speculation": True, "batches": 5, "fraction": 0.5, "name": "True"}
    shown = {"spark.speculation": "true", "batches": "5", "fraction": "0.5", "name": "True"}
    cluster = {"spark_version": RUNTIME, "node_type_id": "i3.xlarge", "spark_conf": sent}
    assert client.clusters.get(**api("POST 2.1/clusters/create", cluster)).spark_conf == shown
    job = client.jobs.get(api.job(task("a", new_cluster=cluster)))
    assert job.settings.tasks[0].new_cluster.spark_conf == shown
    with pytest.raises(BadRequest, match="Expected string for field spark_conf, found ARRAY"):
        client.clusters.create(RUNTIME, node_type_id="i3.xlarge", spark_conf={"a": [1]})
