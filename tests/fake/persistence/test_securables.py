"""What is attached to securables outlives a restart."""

from kept import KeptFake
from securables import CATALOG_API, TABLE, make_all
from support import Api

READS = (
    "shares/x?include_shared_data=true",
    "shares/x/permissions",
    "credentials",
    "external-locations?max_results=1",
    "table-summaries?catalog_name=main",
    "policies/catalog/x",
    f"tables/{TABLE}",
    f"models/{TABLE}/aliases/x?include_aliases=true",
    f"secrets/{TABLE}?include_value=true",
)


def read_all(fake):
    return [Api(fake)(f"GET {CATALOG_API}/{path}") for path in READS]


def test_every_kind_reads_the_same_after_a_restart(tmp_path):
    with KeptFake(tmp_path / "state") as fake:
        make_all(fake)
        before = read_all(fake)
        assert all(before)
        fake.restart()
        assert read_all(fake) == before
        assert Api(fake)(f"GET {CATALOG_API}/recipients/x")["activation_url"].startswith(fake.url)
