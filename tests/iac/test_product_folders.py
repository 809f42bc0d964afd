"""These tests apply a folder of products with one command."""

import pytest

from contracts import contract, expose

LINEAGE = {"raw": [], "leases": ["raw"], "sites": ["raw", "elsewhere"], "risk": ["leases", "sites"], "map": ["sites"]}
RUN_NOW = "POST jobs/run-now"


def write_products(folder, lineage):
    for name, upstream in lineage.items():
        contract(
            folder / "products" / name, id=name, exposes=[expose(name)], consumes=[{"productId": up} for up in upstream]
        )
    return folder / "products"


def product(run):
    return run.run_name.split()[1]


@pytest.mark.fake_workspace(clock="manual")
def test_levels_build_in_order_and_each_in_parallel(fake_workspace, client, cli, tmp_path):
    arguments = ("--mode", "amend-and-build", "--poll-interval", "0.02")
    with cli.start("tofu-harness", "apply", write_products(tmp_path, LINEAGE), *arguments) as running:
        for started, level in ((1, {"raw"}), (3, {"leases", "sites"}), (5, {"risk", "map"})):
            running.wait_for(RUN_NOW, count=started)
            assert set(map(product, client.jobs.list_runs(active_only=True))) == level
            fake_workspace.clock.advance("1m")
        done = running.wait()
    assert done.exit_code == 0 and "Level 3  risk: +5 ~0 -0, SUCCESS" in done.stdout


def test_a_failure_skips_only_its_consumers(fake_workspace, client, apply, tmp_path):
    fake_workspace.scripts.add(match={"tags": {"fluid_product": "leases"}}, result="FAILED")
    output = apply(write_products(tmp_path, LINEAGE), "amend-and-build", code=1)
    assert "risk: SKIPPED: it consumes leases" in output and "2 of 5 products" in output
    assert sorted(map(product, client.jobs.list_runs())) == ["leases", "map", "raw", "sites"]


def test_a_full_refresh_does_not_cascade(client, apply, tmp_path):
    folder = write_products(tmp_path, LINEAGE)
    apply(folder)
    assert apply(folder, "replace-and-build", "--product", "sites").count("Plan: +0 ~0 -0") == 3
    refreshed = {product(run): bool(run.overriding_parameters) for run in client.jobs.list_runs()}
    assert refreshed == {"sites": True, "risk": False, "map": False}


def test_a_cycle_is_refused_with_its_path(fake_workspace, apply, tmp_path):
    assert "a -> b -> c -> a" in apply(write_products(tmp_path, {"a": ["c"], "b": ["a"], "c": ["b"]}), code=2)
    assert len(fake_workspace.journal) == 0
