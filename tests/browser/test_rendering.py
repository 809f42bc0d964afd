"""The pages, as headless Chromium shows them. SCREENSHOTS names a folder in which to keep the pictures."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import task

OFFLINE = (
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"),
    *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
)


@pytest.fixture
def show(tmp_path):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert program, "Chromium is not on PATH"
    flags = ["--headless", f"--user-data-dir={tmp_path}", *OFFLINE]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium refuses to run its sandbox as root, which a container usually is.

    def document(url, name):
        picture = Path(os.environ.get("SCREENSHOTS", tmp_path), f"{name}.png").absolute()
        shot = [f"--screenshot={picture}", "--window-size=1100,800", "--hide-scrollbars", "--dump-dom"]
        done = subprocess.run([program, *flags, *shot, url], capture_output=True, text=True, timeout=120, check=True)
        assert picture.stat().st_size > 5000
        return done.stdout

    return document


def test_a_run_and_the_dashboard(api, show):
    scripts = api.fake.scripts
    scripts.add(match={"task": "load_orders"}, attempts=[{"result": "FAILED", "error": "Connection reset"}, {}])
    scripts.add(match={"task": "load_sites"}, states=[{"RUNNING": "4s"}])
    scripts.add(match={"task": "dbt_build"}, states=[{"RUNNING": "9s"}], result="FAILED", error="1 of 3 tests failed")
    loads = task("load_orders", max_retries=1), task("load_sites")
    tasks = *loads, task("dbt_build", "load_orders", "load_sites"), task("publish", "dbt_build")
    run = api.finish(api.start(api.job(*tasks, name="Nightly sales", tags={"team": "sales"})))
    api.sql("CREATE TABLE main.default.orders (id INT)")
    api.sql("ALTER TABLE main.default.orders SET TAGS ('tier' = 'gold')")
    api.sql("GRANT SELECT ON TABLE main.default.orders TO `account users`")

    page = show(run["run_page_url"], "run")
    assert (page.count("<rect"), page.count("<path"), page.count('class="bar"')) == (4, 3, 4)
    assert "Connection reset" in page and "UPSTREAM_FAILED" in page
    assert f'/runs/{run["run_id"]}"' in show(api.fake.url, "overview")
    catalog = show(f"{api.fake.url}/catalog", "catalog")
    assert "tier: gold" in catalog and "account users: SELECT" in catalog
    assert "POST /api/2.2/jobs/run-now" in show(f"{api.fake.url}/journal", "journal")


def test_a_name_that_is_markup_makes_no_element(api, show):
    api.job(name='<img id="made" src="data:,">')
    page = show(api.fake.url, "markup")
    assert "&lt;img" in page and "<img" not in page
