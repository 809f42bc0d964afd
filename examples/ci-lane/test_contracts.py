"""This CI lane needs no credentials. It holds every contract below `products` to the `expected.yaml` beside it.

Copy the folder, put your own contracts below `products`, and run: pytest -n auto --junitxml=report.xml
"""

from pathlib import Path

import pytest
import yaml

HERE = Path(__file__).parent
PRODUCTS = sorted(path.parent for path in HERE.glob("products/**/contract.fluid.yaml"))


@pytest.mark.fake_workspace(file=HERE / "workspace.yaml")
@pytest.mark.parametrize("product", PRODUCTS, ids=lambda product: product.name)
def test_contract(tofu, product):
    expected = yaml.safe_load((product / "expected.yaml").read_bytes())
    deployment = tofu(product)

    deployment.apply(deployment.plan().expect(expected["plan"]))
    outcomes = deployment.build()

    assert {outcome.name: outcome.result for outcome in outcomes} == expected["builds"]
    deployment.destroy()
