"""This module makes scratch git repositories, with modules to put into them."""

import json
import subprocess

from support import check, module, shell_environment

_NO_USERS_SETTINGS = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_SYSTEM": "/dev/null"}


def git(folder, *arguments):
    settings = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always")
    environment = shell_environment(**_NO_USERS_SETTINGS)
    done = subprocess.run(["git", *settings, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(folder):
    """Commits all that the folder holds, and makes it a repository first if it is none."""
    if not (folder / ".git").exists():
        git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--message=change")
    return folder


def reported(*arguments, code=0, **options):
    """Runs a check that must end with this exit code, and gives its JSON report, with its text under `text`."""
    done = check(*arguments, "--json", **options)
    assert done.returncode == code, done.output
    return json.loads(done.stdout) | {"text": done.stderr}


def plan_counts(report):
    return {step["path"]: step["counts"] for step in report["steps"] if "counts" in step}


def found(report):
    return [(finding["rule"], finding["address"]) for finding in report["findings"]]


def schema(name="sales", **arguments):
    lines = "".join(f"  {key} = {json.dumps(value)}\n" for key, value in arguments.items())
    return f'resource "databricks_schema" "{name}" {{\n  catalog_name = "main"\n  name = "{name}"\n{lines}}}\n'


def table(*columns, name="orders"):
    """A column is its name, or the whole inside of its block."""
    insides = [each if "=" in each else f'name = "{each}"\n    type = "int"' for each in columns]
    blocks = "".join(f"  column {{\n    {inside}\n  }}\n" for inside in insides)
    return f"""variable "warehouse_id" {{}}
resource "databricks_sql_table" "{name}" {{
  catalog_name       = "main"
  schema_name        = "default"
  name               = "{name}"
  table_type         = "MANAGED"
  data_source_format = "DELTA"
  warehouse_id       = var.warehouse_id
  properties         = {{ "delta.columnMapping.mode" = "name" }}
{blocks}}}
"""


def changed(folder, before, after):
    """Commits a module of the blocks `before` as `sales`, and leaves the blocks `after` in the working tree."""
    module(folder / "sales", *before)
    commit(folder)
    module(folder / "sales", *after)
    return folder
