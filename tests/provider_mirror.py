"""This module makes a machine that has no official provider, and whose tofu looks for one on loopback alone."""

import io
import json
import threading
import zipfile
from contextlib import contextmanager

from werkzeug import Request, Response
from werkzeug.serving import make_server

from fake_databricks.host import tls
from tofu_harness.provider.choice import RECORDED_VERSION
from tofu_harness.provider.packages import PLATFORM
from tofu_harness.tofu.toolchain import find_tofu

POOL = """
resource "databricks_instance_pool" "p" {
  instance_pool_name                    = "small"
  node_type_id                          = "i3.xlarge"
  idle_instance_autotermination_minutes = 10
}
"""


def seal(home, monkeypatch, method=None):
    """Leaves tofu one way to install a provider: `method`, or else an empty folder."""
    (home / "empty").mkdir(parents=True)
    method = method or f'filesystem_mirror {{\n path = "{home}/empty"\n }}'
    (home / "tofurc").write_text(f"provider_installation {{\n {method}\n}}\n")
    monkeypatch.setenv("TOFU_HARNESS_TOFU", str(find_tofu().path))
    monkeypatch.setenv("TOFU_HARNESS_PROVIDER", "auto")
    monkeypatch.setenv("TF_CLI_CONFIG_FILE", str(home / "tofurc"))
    monkeypatch.setenv("FAKE_DATABRICKS_CACHE", str(home / "cache"))
    monkeypatch.setenv("HOME", str(home))
    for name in ("TF_PLUGIN_CACHE_DIR", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)


def packed(program):
    """Returns a provider's zip file, which holds these bytes as its program."""
    entry = zipfile.ZipInfo(f"terraform-provider-databricks_v{RECORDED_VERSION}")
    entry.external_attr = 0o100755 << 16
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(entry, program)
    return content.getvalue()


@contextmanager
def network_mirror(home, monkeypatch, program):
    """Seals the machine but for a mirror that offers `program`. Yields the names of the files that are fetched."""
    files = {
        "index.json": json.dumps({"versions": {RECORDED_VERSION: {}}}),
        f"{RECORDED_VERSION}.json": json.dumps({"archives": {PLATFORM: {"url": "provider.zip"}}}),
        "provider.zip": packed(program),
    }
    fetched = []

    @Request.application
    def app(request):
        fetched.append(request.path.rpartition("/")[2])
        return Response(files[fetched[-1]], content_type="application/json")

    monkeypatch.setenv("SSL_CERT_FILE", str(tls.certificate()))
    with make_server("127.0.0.1", 0, app, threaded=True, ssl_context=tls.server_context()) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        seal(home, monkeypatch, f'network_mirror {{\n url = "https://127.0.0.1:{server.port}/"\n }}')
        yield fetched
        server.shutdown()
