"""A name that is nearly one of the module's own is a mistake, and any other may exist already."""

import pytest

from tofu_harness.assume.slips import is_slip


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("analsts", "analysts"),
        ("analyst", "analysts"),
        ("data-engineers", "data_engineers"),
        ("Data Engineers", "data engineers"),
        ("dataengineers", "data_engineers"),
        ("data_enginners", "data_engineers"),
        ("/Shared/lod", "/Shared/load"),
        ("/Shared/load.py", "/Shared/load"),
        ("sales.rwa", "sales.raw"),
        ("bronse", "bronze"),
        ("fakeenv_reders", "fakeenv_readers"),
    ],
)
def test_a_slip_is_seen(written, meant):
    assert is_slip(written, meant, {"fakeenv"})


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("analysts", "analysts"),
        ("team_b", "team_a"),
        ("etl2", "etl"),
        ("sales.sql", "sales"),
        ("sales_prd", "sales_dev"),
        ("lake_ro", "lake_rw"),
        ("eu-east", "eu-west"),
        ("silver", "bronze"),
        ("sales_admins", "sales"),
        ("fakegroups", "fakegroup"),
    ],
)
def test_another_name_is_no_slip(written, meant):
    assert not is_slip(written, meant, {"fakegroups"})
