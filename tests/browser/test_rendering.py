"""The pages, as headless Chromium shows them to somebody who clicks through them."""

import random

import pytest

import scenes
from support import task

PHONE_WIDTH = 360
LONG_NAME = "load_the_orders_of_every_site_" * 2 + "W" * 39
# This walks along each edge as it is drawn, and names the boxes that it enters.
BOXES_ON_EDGES = """(() => {
    const origin = document.querySelector('svg').getBoundingClientRect()
    const boxes = [...document.querySelectorAll('rect')].map(rect => [rect, rect.getBoundingClientRect()])
    const entered = new Set()
    for (const edge of document.querySelectorAll('path')) {
        const length = edge.getTotalLength()
        for (let step = 0; step <= 40; step++) {
            const point = edge.getPointAtLength(length * step / 40)
            const [x, y] = [point.x + origin.x, point.y + origin.y]
            for (const [rect, box] of boxes)
                if (x > box.left + 2 && x < box.right - 2 && y > box.top + 2 && y < box.bottom - 2)
                    entered.add(rect.parentNode.textContent.trim())
        }
    }
    return [...entered]
})()"""
ILLEGIBLE_TEXTS = """[...document.querySelectorAll('svg text')].filter(text => {
    const [own, box] = [text, text.parentNode.querySelector('rect')].map(each => each.getBoundingClientRect())
    return own.left < box.left || own.right > box.right || own.top < box.top || own.bottom > box.bottom
        || own.height < 11
}).map(text => text.textContent)"""
NAMES_IN_BOXES = """[...document.querySelectorAll('svg g')].map(
    box => [...box.querySelectorAll('text:not(.state)')].map(line => line.textContent).join(''))"""
# Only a graph and a table's rows may be wider than the window, since they scroll in their own frames.
OVERFLOWING = """[...document.querySelectorAll('html, body *:not(.graph, .graph *, .rows, .rows *, input)')].filter(
    each => each.getBoundingClientRect().right > innerWidth
        || (each.clientWidth && each.scrollWidth > each.clientWidth + 1)
).map(each => each.outerHTML.slice(0, 100))"""


def tangle(size):
    choices = random.Random(1)
    keys = [f"step_{number}" for number in range(size)]
    return [task(key, *choices.sample(keys[:index], min(index, 2))) for index, key in enumerate(keys)]


PARTS = [f"part_{number}" for number in range(148)]
GRAPHS = {
    "shortcut": [task("a"), task("b", "a"), task("c", "a", "b")],
    "long-names": [task(LONG_NAME), task("b", LONG_NAME), task(f"{LONG_NAME}2", LONG_NAME), task("d", "b", LONG_NAME)],
    "chain": [task("step_0"), *(task(f"step_{n + 1}", *{f"step_{n}", f"step_{n // 5 * 5}"}) for n in range(149))],
    "fan": [task("split"), *(task(key, "split") for key in PARTS), task("join", "split", *PARTS)],
    "tangle": tangle(40),
}


@pytest.mark.parametrize("shape", GRAPHS)
def test_a_graph_is_legible_and_no_edge_passes_behind_a_box(api, browser, shape):
    tasks = GRAPHS[shape]
    run_id = api.start(api.job(*tasks))
    api.fake.clock.advance("1h")
    browser.open(api.run(run_id)["run_page_url"])
    browser.keep_picture(f"graph-{shape}")
    assert sorted(browser.evaluate(NAMES_IN_BOXES)) == sorted(each["task_key"] for each in tasks)
    arrows = browser.evaluate("document.querySelectorAll('path[marker-end]').length")
    assert arrows == sum(len(each.get("depends_on", ())) for each in tasks)
    assert browser.evaluate(BOXES_ON_EDGES) == []
    assert browser.evaluate(ILLEGIBLE_TEXTS) == []


@pytest.mark.parametrize("width", [PHONE_WIDTH, 920, 1200])
def test_no_page_is_wider_than_the_window(api, browser, width):
    api.fake.scripts.add(match={"task": LONG_NAME}, states=[{"RUNNING": "1234567s"}], result="FAILED", logs="x" * 9000)
    long_run = api.finish(api.start(api.job(task(LONG_NAME), name=LONG_NAME * 2, tags={LONG_NAME: LONG_NAME})))
    run_path = scenes.nightly_sales(api)
    paths = {
        "run": run_path,
        "job": run_path.partition("/runs")[0],
        "long-run": scenes.path_of(api, long_run),
        "long-task": scenes.path_of(api, long_run["tasks"][0]),
        "control-flow": scenes.path_of(api, scenes.control_flow(api)),
        "table": scenes.governed_table(api),
        "pipeline": scenes.failed_pipeline(api),
        "statements": "/resources/sql-statement",
        "overview": "/",
        **{name: f"/{name}" for name in ("jobs", "runs", "catalog", "resources", "findings", "journal", "account")},
    }
    api.sql("ALTER TABLE main.default.orders ADD COLUMN note STRING")
    api.sql(f"INSERT INTO main.default.orders VALUES (1, 'ana@example.com', repeat('{LONG_NAME}', 3))")
    for name, path in paths.items():
        browser.open(api.fake.url + path, width)
        browser.keep_picture(f"{name}-{width}")
        browser.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert browser.evaluate(OVERFLOWING) == [], name
        assert "Not found" not in browser.text


def test_the_providers_url_of_a_job_leads_to_its_failed_task(api, browser):
    job_id = scenes.nightly_sales(api).split("/")[2]
    api.job(name="Another")
    browser.open(f"{api.fake.url}/#job/{job_id}")
    browser.keep_picture("signpost")
    assert "Open the job Nightly sales" in browser.text and "Open the job Another" not in browser.text
    browser.click("Open the job")
    assert "every 2 hours (paused)" in browser.text
    browser.click("Nightly sales")
    browser.click("dbt_build")
    browser.keep_picture("task")
    assert "dbt_build FAILED" in browser.text and "1 of 3 tests failed" in browser.text


def test_the_providers_other_urls_lead_to_their_resources(api, browser):
    machines = {"spark_version": "15.4.x-scala2.12", "node_type_id": "i3.xlarge", "num_workers": 1}
    cluster_id = api("POST 2.1/clusters/create", {"cluster_name": "shared", **machines})["cluster_id"]
    group_id = api("POST 2.0/preview/scim/v2/Groups", {"displayName": "analysts"})["id"]
    api("POST 2.0/workspace/import", {"path": "/Shared/my café", "language": "SQL", "content": "", "format": "SOURCE"})
    names_by_fragment = {
        f"joblist{scenes.failed_pipeline(api)}": "bronze",
        f"setting/clusters/{cluster_id}/configuration": "shared",
        f"setting/accounts/groups/{group_id}": "analysts",
        "workspace/Shared/my café": "/Shared/my café",
    }
    for fragment, name in names_by_fragment.items():
        browser.open(f"{api.fake.url}/#{fragment}")
        browser.click("Open the")
        assert browser.evaluate("document.querySelector('h1').textContent") == name


def test_saved_pages_can_be_clicked_through_with_no_server(api, browser, tmp_path):
    scenes.nightly_sales(api)
    index = api.fake.save_pages(tmp_path)
    api.fake.stop()
    browser.open(index.as_uri())
    browser.click("Nightly sales")
    assert "First to fail: dbt_build" in browser.text
    browser.click("Journal")
    assert "POST /api/2.2/jobs/run-now" in browser.text


def test_the_search_form_keeps_the_chosen_filter(api, browser):
    api.job()
    api.refusal("GET 2.2/jobs/get?job_id=1")
    api.refusal("GET 2.1/clusters/get?cluster_id=1")
    browser.open(f"{api.fake.url}/journal")
    browser.click("Failed (2)")
    browser.evaluate("document.querySelector('[type=search]').value = 'jobs'")
    browser.click("Search")
    assert "jobs/get" in browser.text and "jobs/create" not in browser.text and "clusters/get" not in browser.text


def test_a_running_run_reloads_until_it_has_ended(api, browser):
    api.fake.scripts.add(states=[{"RUNNING": "1h"}])
    browser.open(api.run(api.start(api.job()))["run_page_url"])
    api.fake.clock.advance("2h")
    while "job SUCCESS" not in browser.text:
        assert "This page reloads" in browser.text
        browser.wait_for_load()
    assert browser.evaluate("document.querySelector('[http-equiv=refresh]')") is None


def test_looking_around_is_no_call(api, browser):
    for path in ("/_fake/health", "/no/such/page"):  # For a reply that is no page of ours, Chromium asks for an icon.
        browser.open(api.fake.url + path)
    assert "There is no page at /no/such/page" in browser.text
    assert list(api.fake.journal) == []


def test_a_name_that_is_markup_makes_no_element(api, browser):
    api.job(name='<img id="made" src="data:,">')
    browser.open(api.fake.url)
    assert '<img id="made"' in browser.text and browser.evaluate("document.images.length") == 0
