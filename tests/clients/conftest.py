"""These settings keep the clients away from the user's credentials, home folder and telemetry."""

import os
import tempfile

import pytest

from fake_databricks.host.environment import without_credentials
from support import Api

# The clients read these when they are imported, which is before any fixture runs.
_airflow_home = tempfile.TemporaryDirectory()
_environment = without_credentials(os.environ) | {
    "DATABRICKS_CONFIG_FILE": os.devnull,
    "DATABRICKS_AUTH_TYPE": "pat",
    "AIRFLOW_HOME": _airflow_home.name,
    "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
    "AIRFLOW__OPENLINEAGE__DISABLED": "true",
    "DAGSTER_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
    "TOFU_HARNESS_PROVIDER": "builtin",
}
os.environ.clear()
os.environ.update(_environment)


@pytest.fixture
def api(fake_workspace):
    return Api(fake_workspace)
