"""Resolves the names in a query against the catalog, with the caller's grants, masks and row filters."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sqlglot import ErrorLevel, exp

from fake_databricks.core.errors import NotServed
from fake_databricks.core.sql.errors import SqlError, backticked, unresolved_column
from fake_databricks.core.sql.types import literal, parse_type, quoted, stored_as
from fake_databricks.services.catalog.metastore import INFORMATION_SCHEMA
from fake_databricks.services.catalog.securables import Policy, Securable
from fake_databricks.services.sql.query import information_schema, rewrites
from fake_databricks.services.sql.query.table_history import history
from fake_databricks.services.sql.query.translate import name_parts, parse_query, parse_reading, to_duckdb, verbatim
from fake_databricks.services.sql.session import Session, inline
from fake_databricks.services.sql.syntax import markers

MAX_EXPANSIONS = 2000
_MEMBERSHIP = ("is_member", "is_account_group_member")


@dataclass
class Binder:
    session: Session
    within: tuple[Securable, ...] = ()
    """The views, functions and guarded tables that are being expanded."""
    expanded: list[Securable] = field(default_factory=list)

    def sql(self, tree: exp.Expr) -> str:
        root, nodes = exp.Paren(this=tree), list(tree.dfs())
        tables = {
            (each.db.lower() or self.session.schema, each.name.lower()) for each in nodes if isinstance(each, exp.Table)
        }
        for node in nodes:
            rewrites.check_served(node)
            if isinstance(node, exp.Select):
                node.set("expressions", [_named(projection) for projection in node.expressions])
        for node in reversed(nodes):
            if isinstance(node, exp.Column) and node.db:
                _drop_qualifiers(node, tables)
            if (replacement := self._bound(node)) is not node:
                node.replace(replacement)
        return to_duckdb(root.this.pop())

    def _bound(self, node: exp.Expr) -> exp.Expr:
        session = self.session
        match node:
            case exp.Describe():
                if str(node.args.get("style")).upper() != "HISTORY":
                    raise NotServed("DESCRIBE as a subquery, but for DESCRIBE HISTORY")
                return verbatim(inline(history(session, name_parts(node.this))))
            case exp.Table() if isinstance(node.parent, exp.Describe):
                return node
            case exp.Table() if not isinstance(node.this, exp.Explode | exp.GenerateSeries) and not _is_cte(node):
                return self._table(node)
            case exp.Table():
                return node
            case exp.Rand() | exp.Uuid():
                session.control.needs_chance = True
            case exp.Placeholder():
                given = markers.bound(node.name, session.parameters)
                return verbatim(stored_as(literal(given.get("value")), parse_type(given.get("type") or "STRING")))
            case exp.Values() if isinstance(node.parent, exp.From | exp.Join) and not node.alias_column_names:
                names = [exp.to_identifier(f"col{n + 1}") for n in range(len(node.expressions[0].expressions) or 1)]
                node.set("alias", exp.TableAlias(this=exp.to_identifier(node.alias or "_values"), columns=names))
                return node
            case exp.CurrentUser() | exp.SessionUser():
                return exp.Literal.string(session.user)
            case exp.CurrentCatalog():
                return exp.Literal.string(session.catalog)
            case exp.CurrentSchema() | exp.CurrentDatabase():
                return exp.Literal.string(session.schema)
            case exp.CurrentTimestamp() | exp.CurrentDate():
                now = f"to_timestamp({session.metastore.clock.now / 1000})"
                return verbatim(f"CAST({now} AS DATE)" if isinstance(node, exp.CurrentDate) else now)
            case exp.Anonymous() if not isinstance(node.parent, exp.Table) and not _is_qualified_call(node):
                return self._call([node.name], node.expressions)
            case exp.Dot() if _is_qualified_call(node.expression):
                qualifiers = [part.name for part in node.this.find_all(exp.Identifier, bfs=False)]
                return self._call([*qualifiers, node.expression.name], node.expression.expressions)
        return rewrites.rewritten(node)

    def _inside(self, definer: Securable) -> "Binder":
        if definer in self.within:
            raise SqlError("RECURSIVE_VIEW", f"{backticked(*definer.full_name.split('.'))} refers to itself.")
        self.expanded.append(definer)
        if len(self.expanded) > MAX_EXPANSIONS:
            raise NotServed(f"queries that expand more than {MAX_EXPANSIONS} views and functions")
        session = self.session.inside(definer.definition)
        if definer.parent:
            session.temporary = {}
        return replace(self, session=session, within=(*self.within, definer))

    def _as_owner(self, definer: Securable, tree: exp.Expr) -> str:
        """What a view or a function reads, it reads with its owner's rights."""
        identity = self.session.metastore.identity
        with identity.acting_as(definer.info.get("owner", identity.caller)):
            return self._inside(definer).sql(tree)

    def _table(self, node: exp.Table) -> exp.Expr:
        if node.args.get("version") or node.args.get("when"):
            raise NotServed("time travel in SQL")
        if isinstance(node.this, exp.Anonymous) and node.this.name.lower() == "range":
            name, source = (
                "range",
                f"(SELECT range AS id FROM range({', '.join(map(to_duckdb, node.this.expressions))}))",
            )
        else:
            parts = name_parts(node)
            name, source = parts[-1], self.source(parts)
        alias = node.args.get("alias") or exp.TableAlias(this=exp.to_identifier(name))
        kept = {key: node.args.get(key) for key in ("joins", "laterals", "pivots")}
        return exp.Table(this=verbatim(source), alias=alias, **kept)

    def source(self, name: Sequence[str]) -> str:
        """What stands for a table or a view in a FROM clause."""
        if (names := self.session.qualify(name))[1] == INFORMATION_SCHEMA:
            return information_schema.view(self.session, names[0], names[2])
        table = self.session.find(name)
        if table.parent:
            self.session.metastore.access.require(table, "SELECT")
        if table.is_view:
            query = self._as_owner(table, parse_query(table.info["view_definition"]))
            pairs = zip(table.definition.outputs, table.columns, strict=True)
            return f"(SELECT {', '.join(f'{quoted(old)} AS {quoted(new.name)}' for old, new in pairs)} FROM ({query}))"
        stored = self.session.storage.name_of(table)
        if not table.row_filter and not any(column.mask for column in table.columns):
            return stored
        shown = (
            f"{self.applied(table, each.mask, each.name) if each.mask else quoted(each.name)} AS {quoted(each.name)}"
            for each in table.columns
        )
        allowed = self.applied(table, table.row_filter) if table.row_filter else "true"
        return f"(SELECT {', '.join(shown)} FROM {stored} AS _guarded WHERE {allowed})"

    def applied(self, table: Securable, policy: Policy, *first: str) -> str:
        """The reader needs no grant on a mask or a filter."""
        function = self.session.find(policy.function.split("."), "function")
        return self._inside(table).inlined(function, [f"_guarded.{quoted(name)}" for name in (*first, *policy.columns)])

    def _call(self, name: list[str], arguments: list[exp.Expr]) -> exp.Expr:
        session, short = self.session, name[0].lower() if len(name) == 1 else ""
        if short in _MEMBERSHIP and len(arguments) == 1:
            with session.metastore.identity.acting_as(session.user):
                groups = session.metastore.identity.groups(workspace_level=short == "is_member")
            return verbatim(f"({to_duckdb(arguments[0])} IN ({', '.join(map(literal, groups))}))")
        if known := rewrites.builtin(short, arguments):
            return self._bound(known) if isinstance(known, exp.CurrentTimestamp) else known
        if short and not session.lookup(name, "function"):
            raise NotServed(f"the SQL function {short}, unless it is misspelt: [UNRESOLVED_ROUTINE]")
        function = session.find(name, "function")
        session.metastore.access.require(function, "EXECUTE")
        return verbatim(self.inlined(function, list(map(to_duckdb, arguments))))

    def inlined(self, function: Securable, arguments: Sequence[str]) -> str:
        if len(arguments) != len(function.columns):
            text = (
                f"{backticked(function.name)} takes {len(function.columns)} arguments, and was given {len(arguments)}."
            )
            raise SqlError("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", text)
        values = {
            each.name.lower(): stored_as(given, each.type)
            for each, given in zip(function.columns, arguments, strict=True)
        }
        root = exp.Paren(this=parse_reading(function.info["routine_definition"]))
        if root.find(exp.Query, exp.Lambda) and values:
            # Its own columns could capture a name in an argument, so the arguments are worked out apart.
            bindings = ", ".join(f"{value} AS {quoted(name)}" for name, value in values.items())
            body = f"(SELECT {self._as_owner(function, root)} FROM (SELECT {bindings}) AS {quoted(function.name)})"
        else:
            for column in [] if root.find(exp.Query) else list(root.find_all(exp.Column)):
                first, *fields = column.parts[column.table.lower() == function.name :]
                if first.name.lower() not in values:
                    raise unresolved_column(first.name)
                column.replace(
                    verbatim(".".join([f"({values[first.name.lower()]})", *(quoted(each.name) for each in fields)]))
                )
            body = self._as_owner(function, root)
        return stored_as(body, function.definition.returns) if function.definition.returns else body


def _drop_qualifiers(column: exp.Column, tables: set[tuple[str, str]]) -> None:
    """DuckDB knows a table by its own name alone. What follows the column are a struct's fields."""
    names = [part.name.lower() for part in column.parts]
    for count in (1, 2):
        if tuple(names[count - 1 : count + 1]) in tables and len(names) > count + 1:
            for qualifier in [key for key in ("catalog", "db") if column.args.get(key)][:count]:
                column.set(qualifier, None)
            return


def _is_qualified_call(node: exp.Expr) -> bool:
    return isinstance(node, exp.Anonymous) and isinstance(node.parent, exp.Dot) and node.arg_key == "expression"


def _named(projection: exp.Expr) -> exp.Expr:
    """DuckDB would call `count(*)` `count_star()`."""
    is_field = isinstance(projection, exp.Dot) and not _is_qualified_call(projection.expression)
    if is_field or isinstance(projection, exp.Alias | exp.Aliases | exp.Column | exp.Star | exp.Explode | exp.Var):
        return projection
    cast_of = projection.this if isinstance(projection, exp.Cast) else None
    if isinstance(projection, exp.Literal) or isinstance(cast_of, exp.Column):
        text = (cast_of or projection).name
    else:
        text = projection.sql(dialect="databricks", normalize_functions="lower", unsupported_level=ErrorLevel.IGNORE)
    return exp.alias_(projection, text.replace("count(*)", "count(1)") or "''", quoted=True, copy=False)


def _is_cte(table: exp.Table) -> bool:
    """A name is a CTE's after that CTE's definition, or inside it if it is recursive."""
    inside: exp.Expr = table
    visible: list[exp.Expr] = []
    while parent := inside.parent:
        if isinstance(parent, exp.With):
            visible += parent.expressions[: (inside.index or 0) + parent.recursive]
        elif (ctes := parent.args.get("with_")) and ctes is not inside:
            visible += ctes.expressions
        inside = parent
    return (
        not table.db
        and isinstance(table.this, exp.Identifier)
        and any(cte.alias.lower() == table.name.lower() for cte in visible)
    )
