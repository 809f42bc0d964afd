"""A certificate for loopback, made once and kept in the user's cache. It needs the `thrift` extra."""

import importlib.util
import os
import ssl
from datetime import date
from functools import cache
from pathlib import Path

from fake_databricks.host.cache import cached, digest


@cache
def is_available() -> bool:
    return all(importlib.util.find_spec(name) for name in ("trustme", "thrift"))


def _folder() -> Path:
    def fill(entry: Path) -> None:
        import trustme

        # The authority's key is never stored, so trusting it vouches for loopback and for nothing else.
        authority = trustme.CA(organization_name="fake-databricks")
        entry.mkdir(mode=0o700)
        authority.cert_pem.write_to_path(str(entry / "authority.pem"))
        authority.issue_cert("127.0.0.1", "localhost").private_key_and_cert_chain_pem.write_to_path(
            str(entry / "server.pem")
        )

    return cached(f"tls/{date.today().year}", None, fill)


def certificate() -> Path:
    return _folder() / "authority.pem"


def trust_bundle() -> Path:
    """Ours, after all that the user trusts already, so that a command can still reach other hosts."""
    system = ssl.get_default_verify_paths().cafile
    sources = [*([Path(system)] if system else []), certificate()]

    def fill(entry: Path) -> None:
        entry.mkdir()
        (entry / "bundle.pem").write_bytes(b"\n".join(path.read_bytes() for path in sources))

    return (
        cached(f"tls/{digest(*((str(path), os.stat(path).st_mtime_ns) for path in sources))}", None, fill)
        / "bundle.pem"
    )


def server_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(_folder() / "server.pem")
    return context
