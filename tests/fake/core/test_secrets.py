"""These tests plant secrets of each kind, and show that they go while what only looks like one stays."""

import base64
import json
import random
import string
from urllib.parse import quote, quote_plus

import pytest

from fake_databricks.control.journal import Journal
from fake_databricks.core.masking import Masker, clean

PLANT = "Zq7plantedXv"
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{PLANT}\n-----END RSA PRIVATE KEY-----\n"
SECRET_NAMES = """
    API_KEY apiKey x-api-key STRIPE_KEY PGPASSWORD db_password DB_PASSWORD_READER db_pass PWD AWS_SECRET_ACCESS_KEY
    clientSecret SECRET_KEY_BASE GITHUB_PAT DB_PW PASS private_key_id
    token_value TOKEN_PROD string_value openai_api_key_plaintext OAuthPvtKey
    GoogleServiceAccountKeyJson fs.s3a.secret.key spark.hadoop.fs.azure.account.key.lake.dfs.core.windows.net
    fs.azure.sas.raw.lake.blob.core.windows.net dfs.adls.oauth2.credential
    fs.azure.account.oauth2.client.secret.lake.dfs.core.windows.net
"""
OTHER_NAMES = """
    task_key TASK_KEY tag_key job_cluster_key key primary_key page_token next_page_token idempotency_token token_id
    max_tokens secret_scope secret_name storage_credential credential_name kms_key_id password_policy api_key_name
    oauth_token_url bypass compat fs.azure.sas.token.provider.type
"""


def places_for(name, value):
    """Gives each way in which a value is given to a name."""
    return [
        {"spark_conf": {name: value}},
        {"parameters": [{"name": name, "default": value}, {"key": name, "value": value}]},
        {"parameters": ["--mode", "full", f"--{name}", value, f"--{name}={value}"]},
        f"dbt run --{name} {value} --{name}='{value}' --full-refresh",
        f"export {name}={value}\n{name}: {value}\n{name} = {value}",
        f"jdbc:sqlserver://db;user=me;{name}={value};encrypt=true",
        f"CREATE TABLE t USING JDBC OPTIONS (user 'me', {name} '{value}', '{name}' \"{value}\")",
        f"ALTER TABLE t SET TBLPROPERTIES ('{name}'='{value}', `{name}` = '{value}')",
        f'spark.conf.set(\n  "{name}",\n  "{value}"\n).option("{name}" , "{value}")',
        f"OPTIONS (user 'me',\n{' ' * 99}{name}\n'{value}')",
        f"dbt run --vars '{{{name}: {value}, day: 1}}' -H '{name}: {value}' --{name} \\\n  {value}",
        f'{name} = r"{value}"\n{name} = """{value}"""\n{name}: {value} # prod',
        f"spark.master local\nspark.hadoop.{name} {value}\n",
        json.dumps({f"spark_conf.{name}": {"type": "fixed", "value": value}}),
        f'<a><{name} kind="x">{value}</{name}><property><name>{name}</name>\n<value>{value}</value></property></a>',
        f"db:\r\n  - {name}: |-\r\n      {value}\r\n\r\n      {value}\r\n    user: me\r\n{name}: >\n  {value}",
        json.dumps([{"name": name, "value": value}]),
        "it said " + json.dumps(json.dumps({name: value})),
    ]


def test_a_value_goes_or_stays_by_its_name():
    masker = Masker()
    for name in SECRET_NAMES.split():
        assert masker.mask(places_for(name, PLANT)) == places_for(name, "***")
        for harmless in ("{{secrets/scope/key}}", "true"):
            assert masker.mask(places_for(name, harmless)) == places_for(name, harmless)
    for name in OTHER_NAMES.split():
        assert masker.mask(places_for(name, PLANT)) == places_for(name, PLANT)


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://me:<p@ss>@db/shop",
        "postgresql://me@server:<pw>@db/shop",
        "jdbc:sqlserver://db:1433;user=me@server;password=<pw>",
        "https://<ghtoken>@github.com/org/repo",
        "jdbc:oracle:thin:scott/<tiger>@db:1521/shop",
        "https://lake.blob.core.windows.net/raw?sv=2024&sig=<a%2Bb%3D>&sp=r",
        "https://bucket.s3.amazonaws.com/x?X-Amz-Signature=<0af3>",
        "AccountName=lake;AccountKey=<ab+c/d==>;EndpointSuffix=core",
        "Server=db;Pwd=<{a;b}>;Uid=me",
        "curl -H 'Authorization: Basic <bWU6eA==>' x",
        "https://hooks.slack.com/services/<T0/B0/xyz>",
        "-----BEGIN PRIVATE KEY-----<\nMIIE\nvQ==\n>-----END PRIVATE KEY-----",
        r"OPTIONS (password '<it''s a \' b)>', user 'me')",
        r'said {"password": "<a \" b\\>", "user": "me"}',
        "CREATE CONNECTION c TYPE x OPTIONS (<pem ')', a secret('s', 'k')>) COMMENT 'kept'",
        "f(password=<abc>)",
        "cannot connect with password: <abc>",
        "databricks_conf.password=<abc>",
        "password='<cut off>",
    ],
)
def test_a_secret_goes_by_its_form(text):
    before, secret, after = text.replace(">", "<").split("<")
    assert Masker().mask(before + secret + after) == f"{before}***{after}"


def test_prose_and_code_stay():
    texts = [
        "cannot create secret: Scope 'a' does not exist",
        "cannot create connection: it exists (in the metastore)",
        "cannot create token: Forbidden",
        "rotate-token: SUCCESS",
        "databricks_secret.db_password: update",
        "left: job 'a', secret 'b', credential 'c'",
        "struct<token: string>",
        "fs.s3a.secret.key is not allowed",
        "Secret 'db' has no token 'x'",
        "abfss://raw@lake.dfs.core.windows.net/x",
        "token = dbutils.secrets.get('s', 'k')",
        "password = var.password",
        "OPTIONS (password secret('s', 'k'))",
        "Done. PASS=12 WARN=0",
        'authorization = "tokens"',
        "login --token --verbose",
        "columns 'token', 'name'",
        '{ "spaced" :1 }',
    ]
    assert Masker().mask(texts) == texts


def test_a_document_keeps_its_shape():
    def document(secret):
        return {"password": {"before": None, "after": secret}, "token": "(sensitive)", "slack": {"url": secret}}

    assert Masker().mask(document(PLANT)) == document("***")
    for kept in ({"comment": "ci", "lifetime_seconds": 60}, {"scope": "s", "key": "k"}):
        assert Masker().mask({"token": kept}) == {"token": kept}
    assert Masker().mask({"password": {"key": PLANT}}) == {"password": {"key": "***"}}
    described = {"name": "lake", "comment": "kept"}
    assert Masker().mask({"secret": described | {"value": PLANT}}) == {"secret": described | {"value": "***"}}


def test_a_known_value_goes_in_every_spelling():
    chance = random.Random(17)
    alphabet = string.ascii_letters + string.digits + " '\"\\/&<%+=\néİ"
    spellings = [
        str,
        str.upper,
        quote,
        quote_plus,
        lambda text: json.dumps(text)[1:-1],
        lambda text: json.dumps(json.dumps(text, ensure_ascii=False))[3:-3],
        lambda text: text.replace("'", "''"),
        lambda text: text.replace("\\", "\\\\").replace("'", "\\'"),
        lambda text: base64.b64encode(text.encode()).decode(),
    ]
    masker = Masker()
    for _ in range(100):
        secret = "Q" + "".join(chance.choices(alphabet, k=chance.choice([2, 5, 6, 20, 150]))) + "7"
        masker.hide(secret + chance.choice(["", "\n"]))
        before = "~" * chance.randrange(6)
        for spell in spellings:
            assert masker.mask(f"{before}{spell(secret)}, then") == f"{before}***, then", secret


def test_a_known_value_goes_from_the_middle_of_base64_and_around_a_colour_code():
    masker = Masker()
    masker.hide(PLANT)
    for user in ("a", "ab", "abc"):
        shown = masker.mask(base64.b64encode(f"{user}:{PLANT}!".encode()).decode())
        assert "***" in shown and len(shown) < len(PLANT) + 3
    assert masker.mask(f"{PLANT[:5]}\x1b[1m{PLANT[5:]}") == "***"


def test_a_known_value_does_not_uncover_the_secret_that_it_names():
    masker = Masker()
    masker.hide("password")
    assert PLANT not in masker.mask(f"password={PLANT}")


def test_an_ordinary_word_goes_from_free_text_and_stays_in_names():
    masker = Masker()
    masker.hide("analytics", "pw1!", "1", "true")
    assert masker.mask("analytics") == "***"
    assert masker.mask({"comment": "it is Analytics.", "name": "pw1!"}) == {"comment": "it is ***.", "name": "***"}
    names = [
        {"name": "analytics", "analytics": "1 true apw1!"},
        "Schema 'analytics' has main.analytics.t and analytics_daily, in /analytics",
        "{{secrets/analytics/key}}",
        "analytics@example.com",
    ]
    assert masker.mask(names) == names
    assert masker.mask("analytics") == "analytics"
    masker.hide("analytics", in_names=True)
    assert masker.mask(["main.analytics", {"name": "analytics"}]) == ["main.***", {"name": "***"}]


def test_a_word_never_spoils_an_address_a_file_or_an_action():
    masker = Masker()
    masker.hide("main", "update", "databricks", in_names=True)
    ours = "~ module.main[0].databricks_job.main (update): cannot update it, in ../main/main.tf:3"
    assert masker.mask(f"{ours}: main.update") == f"{ours}: ***.***"


def test_a_known_value_goes_though_it_looks_like_a_reference():
    masker = Masker()
    masker.hide("$UPERSECRET")
    assert masker.mask({"password": "$UPERSECRET", "token": "$TOKEN"}) == {"password": "***", "token": "$TOKEN"}


def test_a_credential_of_letters_alone_goes_from_names_too():
    text = "/tmp/mytokenhere_1, xmytokenhere"
    assert Journal(["mytokenhere"]).mask(text) == clean(text, {"DATABRICKS_TOKEN": "mytokenhere"}) == "/tmp/***_1, x***"


def test_a_parameter_stays_hidden_where_a_reference_puts_it(api, tmp_path):
    condition = {"op": "EQUAL_TO", "left": "{{job.parameters.db_password}}", "right": "{{job.parameters.day}}"}
    parameters = [{"name": "db_password", "default": PLANT}, {"name": "day", "default": "Monday7"}]
    job_id = api.job(parameters=parameters, tasks=[{"task_key": "a", "condition_task": condition}])
    api("POST 2.2/jobs/run-now", {"job_id": job_id})
    api.fake.clock.advance("1h")
    pages = "".join(page.read_text() for page in api.fake.save_pages(tmp_path / "pages").parent.iterdir())
    assert PLANT not in pages and "left: ***" in pages and "right: Monday7" in pages


def test_the_journal_hides_what_the_reply_keeps(api):
    api("POST 2.0/secrets/scopes/create", {"scope": "s"})
    for key, value in {"schema": "analytics\n", "route": "jobs", "other": "swordfish"}.items():
        api("POST 2.0/secrets/put", {"scope": "s", "key": key, "string_value": value})
    api.sql("CREATE SCHEMA main.analytics")
    parameters = [{"name": "db_password", "default": PLANT}, {"name": "account", "default": json.dumps({"k": PEM})}]
    job_id = api.job(parameters=parameters, description="swordfish")
    journal = api.fake.journal
    assert journal.calls("POST jobs/create")[0].body["description"] == "***"
    assert PLANT not in str(journal.to_json()) and "main.analytics" in str(journal.to_json())
    assert [journal.mask(word) for word in ("analytics", "swordfish")] == ["analytics", "***"]
    assert api(f"GET 2.2/jobs/get?job_id={job_id}")["settings"]["parameters"] == parameters


def test_an_error_that_cuts_a_secret_shows_no_part_of_it(api):
    journal = api.fake.journal
    secret = "Zq7" * 100
    journal.hide(secret)
    warehouse_id = api("POST 2.0/sql/warehouses", {"name": "w", "cluster_size": "Small"})["id"]
    for statement in (f"CREATE SHARE s COMMENT '{secret}'", f"CREATE SCHEMA s 'x{secret}'", f"SELECT '{secret}"):
        reply = api.send("POST 2.0/sql/statements", {"warehouse_id": warehouse_id, "statement": statement})
        assert "Zq7Zq7" in str(reply.data) and "Zq7" not in journal.mask(str(reply.data))
    assert "Zq7" not in str([journal.to_json(), journal.problems])
    journal.problems.clear()


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "\\",
        "a\\",
        "://a:",
        "token ",
        "token=(",
        "pwd={",
        "pwd: a",
        "pwd=dbutils.",
        "pwd = a.",
        "alter server ",
        "A",
        '["',
    ],
)
def test_long_lookalikes_end(unit):
    """Work that grew with the square of this length would never end."""
    masker = Masker()
    masker.hide("a" * 20_000 + "b")
    assert masker.mask(f"options @ {unit * (100_000 // len(unit))} .").endswith((" .", "***"))


def test_a_secret_does_not_hide_which_service_was_called(api):
    api.fake.journal.masker.hide("jobs", "/tables", in_names=True)

    api("GET 2.2/jobs/list")
    api.refusal("GET 2.1/unity-catalog/tables/main.jobs.a")

    assert [call.route for call in api.fake.journal] == ["GET jobs/list", "GET unity-catalog/tables/main.***.a"]
