import shutil
from xml.etree import ElementTree

from support import ROOT, command


def test_a_copy_of_the_example_passes_and_fails_on_a_stale_count(tmp_path):
    lane = shutil.copytree(ROOT / "examples/ci-lane", tmp_path / "lane")
    shutil.copytree(lane / "products/sites", lane / "products/stale")
    (lane / "products/stale/expected.yaml").write_text("{plan: +4 ~0 -0, builds: {}}")

    done = command("pytest", "-n", "2", "--junitxml=report.xml", "--tb=line", cwd=lane)

    cases = ElementTree.parse(lane / "report.xml").findall(".//testcase")
    failed = {case.get("name"): case.find("failure") is not None for case in cases}
    assert failed == {"test_contract[risk]": False, "test_contract[sites]": False, "test_contract[stale]": True}, (
        done.output
    )
    assert all("provider" in case.find(".//property").get("value") for case in cases)
