"""This module makes a certificate for loopback once, in the user's cache. It needs the `thrift` extra."""

import importlib.util
import ssl
from datetime import date
from functools import cache
from pathlib import Path

from fake_databricks.host.cache import cached, digest


@cache
def is_available() -> bool:
    """Says whether the `thrift` extra is installed."""
    return all(importlib.util.find_spec(name) for name in ("trustme", "thrift"))


def certificate() -> Path:
    """Gives the certificate of the authority that a client must trust."""
    return _certificate_folder() / "authority.pem"


def trust_bundle() -> Path:
    """Gives a file of all that the system trusts and then our authority, so a command can still reach other hosts."""
    sources = []
    if system_bundle := ssl.get_default_verify_paths().cafile:
        sources.append(Path(system_bundle))
    sources.append(certificate())

    def write_bundle(entry: Path) -> None:
        entry.mkdir()
        (entry / "bundle.pem").write_bytes(b"\n".join(path.read_bytes() for path in sources))

    versions = [(str(path), path.stat().st_mtime_ns) for path in sources]
    return cached(f"tls/{digest(*versions)}", None, write_bundle) / "bundle.pem"


def server_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(_certificate_folder() / "server.pem")
    return context


def _certificate_folder() -> Path:
    # The entry is named for the year, so new certificates are issued each year.
    return cached(f"tls/{date.today().year}", None, _issue_certificates)


def _issue_certificates(entry: Path) -> None:
    import trustme

    # The authority's key is never stored, so trusting it vouches for loopback and for nothing else.
    authority = trustme.CA(organization_name="fake-databricks")
    server = authority.issue_cert("127.0.0.1", "localhost")
    entry.mkdir(mode=0o700)
    authority.cert_pem.write_to_path(str(entry / "authority.pem"))
    server.private_key_and_cert_chain_pem.write_to_path(str(entry / "server.pem"))
