"""A sensitive variable reaches no output of `check` or `apply`: no report, no log and no saved page."""

from support import check, command, module, write
from tofu_harness.tofu.sensitive import words_in_names

TABLE = """
variable "warehouse_id" {}
variable "login" {
  sensitive = true
}
variable "folder" {
  sensitive = true
}
resource "databricks_schema" "s" {
  catalog_name = "main"
  name         = "analytics"
}
resource "databricks_secret_scope" "s" {
  name = "s"
}
resource "databricks_secret" "s" {
  scope        = databricks_secret_scope.s.name
  key          = "schema"
  string_value = "analytics"
}
resource "databricks_sql_table" "t" {
  catalog_name = "main"
  schema_name  = databricks_schema.s.name
  name         = "t"
  table_type   = "MANAGED"
  warehouse_id = var.warehouse_id
  properties   = { login = var.login }
  column {
    name = "id"
    type = "int"
  }
}
resource "databricks_job" "j" {
  name = "j"
  task {
    task_key            = "a"
    existing_cluster_id = "c"
    spark_python_task {
      python_file = "/Shared/${var.folder}/a.py"
      parameters  = ["--password", "Zq7literalVERSION"]
    }
  }
}
"""
FAILS_ON_ITS_VARIABLE = """
variable "name" {
  sensitive = true
}
output "o" {
  value = file("shop.${nonsensitive(var.name)}")
}
"""


def outputs_of(folder, *arguments, **environment):
    """Runs a check that fails, and gives the text of each of its outputs."""
    files = ["--junit", "out/junit.xml", "--markdown", "out/report.md", "--pages", "out/pages"]
    (folder / "out").mkdir()
    done = check("-v", "--json", *files, *arguments, cwd=folder, **environment)
    assert done.returncode == 1, done.output
    written = {path.name: path.read_text() for path in (folder / "out").rglob("*") if path.is_file()}
    assert "index.html" in written
    return written | {"json": done.stdout, "text": done.stderr}


def showing(outputs, secret):
    return [name for name, text in outputs.items() if secret in text.lower()]


def test_neither_a_computed_copy_nor_quoted_sql_shows_it(tmp_path):
    # The provider does not escape the last one's quote, so the warehouse quotes what follows it.
    for version, login in {"v1": "Zq7&first", "v2": "Zq7<second", "v3": "it'Zq7thirdlogin and more"}.items():
        folder = module(tmp_path / version, TABLE.replace("VERSION", version))
        write(folder, {"terraform.tfvars": f'login = "{login}"'})
    outputs = outputs_of(tmp_path, "v1", "v2", "v3", "--var", "folder=swordfish")

    assert showing(outputs, "zq7") == showing(outputs, "swordfish") == []
    assert 'effective_properties.login: "***" -> "***"' in outputs["text"]
    assert "The warehouse said: [PARSE_SYNTAX_ERROR]" in outputs["text"]
    assert any(name.endswith(".html") for name in showing(outputs, "analytics"))


def test_a_plan_that_fails_does_not_show_it(tmp_path):
    module(tmp_path / "m", FAILS_ON_ITS_VARIABLE, 'variable "catalog" {\n  sensitive = true\n  default = "main"\n}')
    outputs = outputs_of(tmp_path, "m", TF_VAR_name="swordfish")

    assert showing(outputs, "swordfish") == []
    assert "shop.***" in outputs["text"] and "(main.tf:" in outputs["text"]


def test_a_child_modules_variable_is_hidden_wherever_its_value_comes_from(tmp_path):
    module(tmp_path / "child", FAILS_ON_ITS_VARIABLE)
    values = ['"Zq7literal"', "var.plain", "local.plain"]
    calls = [f'module "m{i}" {{\n  source = "../child"\n  name = {value}\n}}' for i, value in enumerate(values)]
    module(tmp_path / "m", 'variable "plain" {}', 'locals {\n  plain = "Zq7local"\n}', *calls)
    outputs = outputs_of(tmp_path, "m", "--var", "plain=Zq7given")

    assert showing(outputs, "zq7") == [] and "shop.***" in outputs["text"]


def test_a_line_that_cannot_be_read_is_quoted_without_it(tmp_path):
    sources = {
        "wrong-type": 'variable "port" {\n  sensitive = true\n  type = number\n  default = "Zq7port"\n}',
        "broken": 'locals {\n  password = "Zq7password" oops\n}',
    }
    for name, source in sources.items():
        done = check(module(tmp_path / name, source))
        assert done.returncode == 2 and ' = "***"' in done.output and "Zq7" not in done.output


def test_an_error_of_apply_does_not_show_it(tmp_path, api):
    folder = module(tmp_path / "m", FAILS_ON_ITS_VARIABLE)
    write(folder, {"terraform.tfvars": 'name = "Zq7name"'})
    done = command("tofu-harness", "apply", folder, "--state-dir", tmp_path / "state", **api.fake.env)

    assert done.returncode == 1 and "shop.***" in done.output and "Zq7" not in done.output


def test_a_word_inside_a_sensitive_name_is_no_name_of_its_own():
    change = {"before": None, "after": {"name": "domain-shop"}, "after_sensitive": {"name": True}}
    plan = {"resource_changes": [{"type": "databricks_schema", "change": change}]}
    assert words_in_names(plan, {"main", "shop"}) == {"shop"}
