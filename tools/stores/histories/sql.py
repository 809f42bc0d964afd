"""These histories are of SQL: rows, objects, governance and sessions, and what a log of statements gets wrong."""

import time

from stores.caller import HistoryCaller
from stores.histories.jobs import create_job, task
from stores.making import StoreRecipe
from stores.reading import CATALOG_API, list_tables, read_everything, read_rows

SLOW_CONDITION = "WHERE (a.id + b.id) % 7 = 3"
"""No database can answer this for a join of `a` and `b` without visiting every pair."""

_WITH_READERS = {
    "users": ["ana@example.com", "ben@example.com"],
    "groups": {"analysts": ["ana@example.com"], "everybody": ["analysts", "ben@example.com"]},
    "tokens": {"admins-token": None, "anas-token": "ana@example.com", "bens-token": "ben@example.com"},
}
_SECONDS_TO_GET_GOING = 0.5
_POLL_SECONDS = 0.1


def recipes() -> dict[str, StoreRecipe]:
    return {
        "sql-rows": StoreRecipe(_rows),
        "sql-objects": StoreRecipe(_objects),
        "sql-governance": StoreRecipe(_governance, _WITH_READERS),
        "sql-sessions": StoreRecipe(_sessions),
        "sql-identity-gap": StoreRecipe(_identity_gap),
        "sql-times-and-chance": StoreRecipe(_times_and_chance, {"clock": "manual"}),
        "unopenable-deleted-table": StoreRecipe(_deleted_table),
        "unopenable-temporary-view": StoreRecipe(_redefined_temporary_view),
    }


class _CommandContext:
    """A command context is a SQL session on a cluster, which keeps temporary views between statements."""

    def __init__(self, caller: HistoryCaller) -> None:
        self._caller = caller
        cluster = caller.post(
            "2.1/clusters/create", spark_version="15.4.x-scala2.12", node_type_id="i3.xlarge", num_workers=1
        )
        context = caller.post("1.2/contexts/create", clusterId=cluster["cluster_id"], language="sql")
        self._ids = {"clusterId": cluster["cluster_id"], "contextId": context["id"]}

    def run(self, statement: str) -> None:
        command = self._caller.post("1.2/commands/execute", **self._ids, language="sql", command=statement)
        self._caller.get("1.2/commands/status", **self._ids, commandId=command["id"])


def _rows(caller: HistoryCaller) -> None:
    """Tables hold rows of many types, written by every kind of statement, with failed statements in between."""
    caller.sql_lines("""
        CREATE TABLE scalars (t TINYINT, s SMALLINT, i INT, b BIGINT, f FLOAT, d DOUBLE, n DECIMAL(38, 10), ok BOOLEAN,
            text STRING, short VARCHAR(5), bytes BINARY, day DATE, moment TIMESTAMP, wall TIMESTAMP_NTZ);
        INSERT INTO scalars VALUES (-128, 32767, -2147483648, 9223372036854775807, 1.5, 0.1,
            1234567890123456789012345678.0123456789, true, 'Grüße, 世界 🙂 "quoted"', 'abcde', CAST('xyz' AS BINARY),
            DATE '1969-12-31', TIMESTAMP '2026-03-29 01:02:03.456789', CAST('2026-01-01 00:00:00' AS TIMESTAMP_NTZ));
        INSERT INTO scalars (f, d, text) VALUES (CAST('NaN' AS FLOAT), CAST('-Infinity' AS DOUBLE), '');
        INSERT INTO scalars (i) VALUES (NULL);
        CREATE TABLE nested (list ARRAY<INT>, lookup MAP<STRING, DATE>, pair STRUCT<a: INT, b: ARRAY<STRING>>,
            deep ARRAY<STRUCT<a: INT, b: MAP<STRING, DOUBLE>>>);
        INSERT INTO nested SELECT array(1, NULL, 3), map('k', DATE '2026-01-02'),
            named_struct('a', 1, 'b', array('x', 'y')), array(named_struct('a', 2, 'b', map('pi', 3.14)));
        INSERT INTO nested (list) VALUES (array());
        CREATE TABLE stock (id BIGINT NOT NULL, kind VARCHAR(10), amount INT);
        ALTER TABLE stock ADD CONSTRAINT positive CHECK (amount > 0);
        INSERT INTO stock VALUES (3, 'mast', 30), (1, 'roof', 10), (2, 'roof', 20);
        CREATE TABLE numbered (id BIGINT GENERATED ALWAYS AS IDENTITY, name STRING);
        INSERT INTO numbered (name) VALUES ('one'), ('two'), ('three');
        DELETE FROM numbered WHERE id = 3;
    """)
    with caller.refused():
        caller.sql_lines("""
            INSERT INTO stock VALUES (4, 'good', 1), (5, 'bad', -1);
            INSERT INTO stock VALUES (NULL, 'no id', 1);
            UPDATE stock SET kind = 'far too long to fit';
            INSERT INTO absent VALUES (1);
            SELEC 1;
        """)
    parameters = [{"name": "id", "value": "6", "type": "BIGINT"}, {"name": "kind", "value": "it's"}]
    caller.sql("INSERT INTO stock VALUES (:id, :kind, 60)", parameters=parameters)
    caller.sql_lines("""
        UPDATE stock SET amount = amount + 1 WHERE kind = 'roof';
        MERGE INTO stock AS t USING (SELECT * FROM VALUES (1, 'tower', 11), (7, 'new', 70) AS v(id, kind, amount)) AS s
            ON t.id = s.id WHEN MATCHED THEN UPDATE SET kind = s.kind WHEN NOT MATCHED THEN INSERT *
            WHEN NOT MATCHED BY SOURCE AND t.id = 3 THEN DELETE;
        CREATE TABLE overwritten LIKE stock;
        INSERT OVERWRITE overwritten SELECT * FROM stock;
        INSERT INTO overwritten BY NAME SELECT 80 AS amount, 'named' AS kind, 8 AS id;
        INSERT INTO overwritten REPLACE WHERE id = 7 SELECT 7, 'replaced', 71;
        CREATE TABLE emptied AS SELECT id FROM range(5);
        TRUNCATE TABLE emptied;
    """)

    caller.copy_store()
    read_everything(caller)
    caller.sql_lines("""
        INSERT INTO numbered (name) VALUES ('four');
        INSERT INTO numbered VALUES (9, 'given');
        INSERT INTO stock VALUES (9, 'zero', 0);
        INSERT INTO stock VALUES (NULL, 'still none', 1);
        INSERT INTO stock VALUES (9, 'much too long to fit', 1);
        INSERT INTO stock VALUES (9, 'fine', 90);
        INSERT INTO scalars SELECT * FROM scalars;
        INSERT INTO nested SELECT * FROM nested;
        INSERT INTO emptied VALUES (1);
    """)
    _read_rows_again(caller)


def _objects(caller: HistoryCaller) -> None:
    """Catalogs, schemas, tables, views and functions were made, altered, renamed, replaced, cloned and dropped."""
    caller.sql_lines("""
        CREATE CATALOG shop COMMENT 'The shop';
        CREATE SCHEMA shop.sales COMMENT 'Sales' WITH DBPROPERTIES ('team' = 'a');
        CREATE VOLUME shop.sales.files COMMENT 'Files';
        CREATE TABLE shop.sales.customers (id BIGINT NOT NULL COMMENT 'The key', name STRING,
            CONSTRAINT customers_key PRIMARY KEY (id)) CLUSTER BY (id) COMMENT 'Who buys';
        CREATE TABLE shop.sales.drafts (id BIGINT NOT NULL, customer BIGINT, old STRING, spare INT, region STRING,
            CONSTRAINT buyer FOREIGN KEY (customer) REFERENCES shop.sales.customers (id))
            PARTITIONED BY (region) TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'a' = 'b');
        INSERT INTO shop.sales.customers VALUES (1, 'Ana'), (2, 'Ben');
        INSERT INTO shop.sales.drafts VALUES (10, 1, 'x', 0, 'north'), (11, 2, 'y', 0, 'south');
        ALTER TABLE shop.sales.drafts RENAME TO shop.sales.orders;
        ALTER TABLE shop.sales.orders ADD COLUMNS (total DECIMAL(10, 2) COMMENT 'In euros' AFTER id);
        ALTER TABLE shop.sales.orders RENAME COLUMN old TO `a note`;
        ALTER TABLE shop.sales.orders DROP COLUMN spare;
        ALTER TABLE shop.sales.orders UNSET TBLPROPERTIES ('a');
        UPDATE shop.sales.orders SET total = id * 1.5;
        COMMENT ON TABLE shop.sales.orders IS 'What was bought';
        CREATE FUNCTION shop.sales.gross(net DECIMAL(10, 2)) RETURNS DOUBLE COMMENT 'With tax' RETURN net * 1.25;
        CREATE TABLE cloned SHALLOW CLONE shop.sales.customers;
        CREATE TABLE replaced AS SELECT 1 AS first;
        CREATE OR REPLACE TABLE replaced AS SELECT 'two' AS second;
        CREATE TABLE outside (id INT) LOCATION 's3://lake/outside';
        CREATE TABLE dropped AS SELECT 1 AS id;
        CREATE VIEW broken AS SELECT * FROM dropped;
        DROP TABLE dropped;
        CREATE SCHEMA shop.gone;
        CREATE TABLE shop.gone.lost AS SELECT 1 AS id;
        DROP SCHEMA shop.gone CASCADE;
        OPTIMIZE shop.sales.orders;
    """)
    view = "CREATE VIEW bills (who COMMENT 'A name', due) AS SELECT name, gross(total) FROM orders o JOIN customers c"
    caller.sql(f"{view} ON o.customer = c.id ORDER BY name", catalog="shop", schema="sales")
    with caller.refused():
        caller.sql_lines("""
            CREATE TABLE cloned (id INT);
            CREATE TABLE half_made AS SELECT CAST('x' AS INT) AS id;
            ALTER TABLE shop.sales.customers DROP COLUMN absent;
            UNDROP TABLE dropped;
        """)
    caller.sql_lines("""
        CREATE VIEW on_a_view AS SELECT 1 AS placeholder;
        ALTER VIEW on_a_view AS SELECT count(*) AS bills FROM shop.sales.bills;
    """)

    caller.copy_store()
    read_everything(caller)
    caller.sql_lines("""
        DESCRIBE TABLE EXTENDED shop.sales.orders;
        DESCRIBE TABLE EXTENDED shop.sales.bills AS JSON;
        DESCRIBE DETAIL shop.sales.customers;
        SELECT * FROM shop.information_schema.table_constraints;
        CREATE TABLE dropped AS SELECT 2 AS id;
        CREATE TABLE half_made AS SELECT 3 AS id;
        CREATE TABLE shop.sales.drafts (id INT);
        CREATE SCHEMA shop.gone COMMENT 'Made again';
        INSERT INTO shop.sales.orders VALUES (12, 1.00, 1, 'z', 'west');
        INSERT INTO cloned VALUES (3, 'Cy');
        ALTER TABLE shop.sales.orders RENAME COLUMN `a note` TO note;
        CREATE OR REPLACE FUNCTION shop.sales.gross(net DECIMAL(10, 2)) RETURNS DOUBLE RETURN net * 2;
    """)
    _read_rows_again(caller)


def _governance(caller: HistoryCaller) -> None:
    """Grants, owners, tags, a governed tag, a column mask and a row filter decide what three users see."""
    caller.sql_lines("""
        CREATE TABLE people (name STRING, email STRING, region STRING);
        INSERT INTO people VALUES ('Ana', 'ana@example.com', 'north'), ('Ben', 'ben@example.com', 'south');
        CREATE FUNCTION hide(text STRING, region STRING) RETURNS STRING
            RETURN CASE WHEN is_account_group_member('analysts') THEN text ELSE concat('*** in ', region) END;
        CREATE FUNCTION in_reach(region STRING) RETURNS BOOLEAN
            RETURN region = 'north' OR current_user() <> 'ben@example.com';
        ALTER TABLE people ALTER COLUMN email SET MASK hide USING COLUMNS (region);
        ALTER TABLE people SET ROW FILTER in_reach ON (region);
        CREATE TABLE salaries AS SELECT 100 AS amount;
        CREATE VIEW totals AS SELECT sum(amount) AS total FROM salaries;
        GRANT USE CATALOG ON CATALOG main TO everybody;
        GRANT USE SCHEMA ON SCHEMA main.default TO everybody;
        GRANT CREATE TABLE ON SCHEMA main.default TO analysts;
        GRANT SELECT ON TABLE people TO everybody;
        GRANT SELECT ON VIEW totals TO analysts;
        GRANT SELECT, MODIFY ON TABLE salaries TO `ben@example.com`;
        REVOKE SELECT ON TABLE salaries FROM `ben@example.com`;
        GRANT EXECUTE ON FUNCTION hide TO analysts;
        CREATE GOVERNED TAG tier VALUES ('gold', 'silver');
        ALTER TABLE people SET TAGS ('tier' = 'gold', 'personal', 'passing' = 'yes');
        ALTER TABLE people UNSET TAGS ('passing');
        SET TAG ON COLUMN people.email kind = address;
        ALTER SCHEMA main.default SET TAGS ('team' = 'a');
        ALTER CATALOG main SET TAGS ('cost' = 'low');
        CREATE TABLE handed_over AS SELECT 1 AS id;
        ALTER TABLE handed_over OWNER TO `ben@example.com`;
    """)
    with caller.using("anas-token"):
        caller.sql("CREATE TABLE anas AS SELECT name, email, current_user() AS author FROM people")
        with caller.refused():
            caller.sql("INSERT INTO salaries VALUES (1)")
    with caller.refused():
        caller.sql("ALTER TABLE salaries SET TAGS ('tier' = 'tin')")

    caller.copy_store()
    read_everything(caller)
    caller.get(f"{CATALOG_API}/entity-tag-assignments/columns/main.default.people.email/tags")
    caller.get(f"{CATALOG_API}/effective-permissions/table/main.default.people")
    for view in ("column_tags", "table_tags", "table_privileges"):
        caller.sql(f"SELECT * FROM main.information_schema.{view}")
    for token in ("anas-token", "bens-token"):
        with caller.using(token):
            for table in ("people", "salaries", "totals", "handed_over", "anas"):
                caller.sql(f"SELECT * FROM {table}")
            caller.sql("INSERT INTO salaries VALUES (200)")
    caller.sql_lines("""
        ALTER TABLE salaries SET TAGS ('tier' = 'lead');
        DROP FUNCTION hide;
        ALTER TABLE people DROP ROW FILTER;
        ALTER TABLE people ALTER COLUMN email DROP MASK;
    """)
    _read_rows_again(caller)


def _sessions(caller: HistoryCaller) -> None:
    """A command context is open, with a current schema and temporary views, from which tables were filled."""
    context = _CommandContext(caller)
    context.run("CREATE SCHEMA work")
    context.run("USE SCHEMA work")
    context.run("CREATE TABLE source AS SELECT id FROM range(4)")
    context.run("CREATE TEMPORARY VIEW even (number) AS SELECT id FROM source WHERE id % 2 = 0")
    context.run("CREATE TEMPORARY VIEW doubled AS SELECT number * 2 AS number FROM even")
    context.run("CREATE TABLE filled AS SELECT * FROM doubled")
    context.run("CREATE TABLE passing AS SELECT 1 AS id")
    context.run("CREATE TEMPORARY VIEW outlives AS SELECT * FROM passing")
    context.run("DROP TABLE passing")
    context.run("INSERT INTO filled SELECT number + 1 FROM even")
    earlier = caller.sql("SELECT count(*) FROM main.work.filled")

    caller.copy_store()
    read_everything(caller)
    caller.get(f"2.0/sql/statements/{earlier['statement_id']}")
    caller.sql("SELECT count(*) FROM main.work.filled")
    context.run("SELECT * FROM doubled")
    context.run("SELECT current_schema()")
    _CommandContext(caller).run("SELECT * FROM main.work.filled")


def _identity_gap(caller: HistoryCaller) -> None:
    """A failed insert used up an identity value, so the rows have 1 and 3. In one table, id 2 was then deleted."""
    for table in ("gap", "gap_deleted"):
        caller.sql(f"CREATE TABLE {table} (id BIGINT GENERATED ALWAYS AS IDENTITY, name STRING NOT NULL)")
        caller.sql(f"INSERT INTO {table} (name) VALUES ('first')")
        with caller.refused():
            caller.sql(f"INSERT INTO {table} (name) VALUES (NULL)")
        caller.sql(f"INSERT INTO {table} (name) VALUES ('second')")
    caller.sql("DELETE FROM gap_deleted WHERE id = 2")

    caller.copy_store()
    read_everything(caller)
    for table in ("gap", "gap_deleted"):
        caller.sql(f"INSERT INTO {table} (name) VALUES ('later')")
    _read_rows_again(caller)


def _times_and_chance(caller: HistoryCaller) -> None:
    """Rows hold `current_timestamp`, `rand` and `uuid`. The last statements before the copy only read."""
    values = "uuid() AS id, rand() AS chance, current_timestamp() AS moment, current_date() AS day"
    caller.sql(f"CREATE TABLE drawn AS SELECT {values}")
    caller.advance("25h")
    caller.sql("SELECT rand()")
    caller.sql(f"INSERT INTO drawn SELECT {values}")
    caller.advance("1h")
    caller.sql("SELECT uuid()")

    caller.copy_store()
    read_everything(caller)
    caller.sql("INSERT INTO drawn SELECT uuid(), rand(), current_timestamp(), current_date()")
    _read_rows_again(caller)


def _deleted_table(caller: HistoryCaller) -> None:
    """A table was deleted by REST while a slow INSERT read it, so the log has the delete before the INSERT."""
    _make_good_objects(caller, "before")
    caller.sql("CREATE TABLE source AS SELECT id FROM range(25000)")
    caller.sql("CREATE TABLE target AS SELECT CAST(0 AS BIGINT) AS pairs")
    slow = caller.sql(f"INSERT INTO target SELECT count(*) FROM source a, source b {SLOW_CONDITION}", wait_timeout="0s")
    time.sleep(_SECONDS_TO_GET_GOING)
    caller.call(f"DELETE {CATALOG_API}/tables/main.default.source")
    while caller.get(f"2.0/sql/statements/{slow['statement_id']}")["status"]["state"] != "SUCCEEDED":
        time.sleep(_POLL_SECONDS)
    _finish_unopenable(caller)


def _redefined_temporary_view(caller: HistoryCaller) -> None:
    """A temporary view was redefined to read a later one, and an INSERT then read it. The log lists it first."""
    _make_good_objects(caller, "before")
    caller.sql("CREATE TABLE target AS SELECT CAST(0 AS BIGINT) AS pairs")
    context = _CommandContext(caller)
    context.run("CREATE TEMPORARY VIEW earlier AS SELECT 1 AS id")
    context.run("CREATE TEMPORARY VIEW later AS SELECT 2 AS id")
    context.run("CREATE OR REPLACE TEMPORARY VIEW earlier AS SELECT id FROM later")
    context.run("INSERT INTO target SELECT id FROM earlier")
    _finish_unopenable(caller)


def _finish_unopenable(caller: HistoryCaller) -> None:
    caller.sql("INSERT INTO target VALUES (-1)")
    _make_good_objects(caller, "after")
    caller.copy_store()
    read_everything(caller)
    _make_good_objects(caller, "future")
    create_job(caller, "before", task("a"))
    _read_rows_again(caller)


def _make_good_objects(caller: HistoryCaller, name: str) -> None:
    create_job(caller, name, task("a"))
    caller.sql(f"CREATE TABLE good_{name} AS SELECT '{name}' AS name")
    caller.post("2.0/secrets/scopes/create", scope=name)
    caller.post("2.0/secrets/put", scope=name, key="password", string_value=name)


def _read_rows_again(caller: HistoryCaller) -> None:
    for table in list_tables(caller):
        read_rows(caller, table)
