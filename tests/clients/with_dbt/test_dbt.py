"""The user's own dbt, installed beside this package, builds on the fake's warehouse."""

from support import FIXTURES, SCRIPTS, check, command, write

PROJECT = {
    "dbt_project.yml": "name: towers\nprofile: towers\n",
    "models/tallest.sql": "select kind, max(height_m) as height_m from main.default.sites group by kind",
    "profiles.yml": """
        towers:
          target: fake
          outputs:
            fake:
              type: databricks
              host: "{{ env_var('DATABRICKS_SERVER_HOSTNAME') }}"
              http_path: "{{ env_var('DATABRICKS_HTTP_PATH') }}"
              token: "{{ env_var('DATABRICKS_TOKEN') }}"
              catalog: main
              schema: default
              connect_retries: 0
              connection_parameters: {enable_telemetry: false}
        """,
}


def test_dbt_builds_a_model_on_the_fixtures_workspace(fake_workspace, api, tmp_path):
    api.sql("CREATE TABLE sites (kind string, height_m int)")
    api.sql("INSERT INTO sites VALUES ('mast', 40), ('mast', 60), ('roof', 20)")
    # The fake is no proxy, so a call to any other host fails at once, on loopback.
    loopback_only = {"https_proxy": fake_workspace.url, "http_proxy": fake_workspace.url, "no_proxy": "127.0.0.1"}

    result = command("dbt", "build", cwd=write(tmp_path, PROJECT), **fake_workspace.env, **loopback_only)

    assert result.returncode == 0, result.output
    assert api.sql("SELECT * FROM tallest ORDER BY kind") == [["mast", "60"], ["roof", "20"]]


def test_a_dbt_task_runs_on_the_users_dbt(tmp_path):
    result = check(FIXTURES / "sites/v1", "--build", "--execute", cwd=tmp_path, FAKE_DATABRICKS_DBT=SCRIPTS / "dbt")
    assert result.returncode == 0 and "Done. PASS=1" in result.stdout, result.output
