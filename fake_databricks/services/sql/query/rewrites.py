"""The expressions that DuckDB would answer differently, rewritten to give Databricks' answer."""

import re
from typing import NoReturn

from sqlglot import ErrorLevel, exp

from fake_databricks.core.errors import NotServed
from fake_databricks.core.sql.types import WHOLE_NUMBERS
from fake_databricks.services.sql.query.supported_functions import FUNCTIONS

_DAYS_OR_MORE = ("DAY", "WEEK", "MONTH", "YEAR")
_SAME_PARTS = ("YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "DOY", "HOUR", "MINUTE")
_UNIT_ALIASES = {"YYYY": "YEAR", "YY": "YEAR", "MM": "MONTH", "MON": "MONTH", "DD": "DAY"}
_SAME_IN_DUCKDB = {"make_date": "make_date", "mean": "avg", "btrim": "trim", "std": "stddev"}
_TRIED: dict[type, type[exp.Expr]] = {exp.SafeAdd: exp.Add, exp.SafeSubtract: exp.Sub, exp.SafeMultiply: exp.Mul}
_MACROS: dict[type, str] = {
    exp.ArrayContains: "holds_element",
    exp.ArrayPosition: "position_or_zero",
    exp.ArrayDistinct: "first_of_each",
}


def call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=list(arguments))


def _cast(node: exp.Expr, to: str) -> exp.Expr:
    return exp.Cast(this=node, to=exp.DataType.build(to))


def _refuse(node: exp.Expr) -> NoReturn:
    raise NotServed(f"the SQL {node.sql(dialect='databricks', unsupported_level=ErrorLevel.IGNORE)[:60]}")


def check_served(node: exp.Expr) -> None:
    """Called before anything is rewritten, so that a refusal quotes the user's own SQL."""
    match node:
        case exp.CurrentUser() | exp.SessionUser() | exp.CurrentCatalog() | exp.CurrentSchema() | exp.CurrentDatabase():
            pass
        case exp.CurrentTimestamp() | exp.CurrentDate() | exp.AtTimeZone() | exp.FromTimeZone():
            pass
        case exp.TableSample() | exp.Collate():
            _refuse(node)
        case exp.Func() if type(node).__name__ not in FUNCTIONS:
            _refuse(node)
        case exp.Extract() if node.name.upper() not in _SAME_PARTS:
            _refuse(node)
        case exp.Exists() if not node.this.find(exp.Query):
            _refuse(node)
        case exp.Transform() | exp.ArrayFilter() if len(node.expression.expressions) > 1:
            _refuse(node)
        case exp.RegexpReplace() if not node.args.get("replacement", exp.Literal.string("")).is_string:
            _refuse(node)


def rewritten(node: exp.Expr) -> exp.Expr:
    match node:
        case exp.DataType() if node.is_type("decimal") and not node.expressions:
            return exp.DataType.build("decimal(10,0)")
        case exp.DataType() if node.is_type("variant"):
            return exp.DataType.build("json")
        case exp.Cast() if node.to.is_type(*WHOLE_NUMBERS, "text", "varchar", "char"):
            value = call("whole_part" if node.to.is_type(*WHOLE_NUMBERS) else "as_text", node.this)
            node.set("this", call("try", value) if isinstance(node, exp.TryCast) else value)
        case exp.Bracket() if len(node.expressions) == 1 and not node.expressions[0].is_string:
            return _element(node.this, node.expressions[0], node.args.get("source_offset") or 0, node.args.get("safe"))
        case exp.Add() | exp.Sub() if _is_whole_days(node.expression) and not node.this.is_string:
            return call("cast_to_type", node.copy(), node.this)  # A date stays a date.
        case exp.TsOrDsAdd() | exp.AddMonths():
            return _cast(node.copy(), "date")
        case exp.Hour() | exp.Minute() | exp.Second() | exp.Quarter() | exp.LastDay():
            node.set("this", _cast(node.this, "timestamptz"))
        case exp.DateTrunc() | exp.TimestampTrunc():
            cut = call("date_trunc", _unit(node), _cast(node.this, "timestamptz"))
            return _cast(cut, "date") if isinstance(node, exp.DateTrunc) else cut
        case exp.DateDiff() | exp.TimestampDiff() if _unit(node).name != "DAY" or isinstance(node, exp.TimestampDiff):
            # Whole units that have passed, where DuckDB counts the boundaries between them.
            return call("date_sub", _unit(node), *(_cast(side, "timestamptz") for side in (node.expression, node.this)))
        case exp.ArrayAgg() if not isinstance(node.parent, exp.Window | exp.Filter):
            return call("without_nulls", node.copy())
        case exp.Window() | exp.Filter() if isinstance(node.this, exp.ArrayAgg) and not isinstance(
            node.parent, exp.Window
        ):
            return call("without_nulls", node.copy())
        case exp.StrToUnix():
            return _cast(call("floor", node.copy()), "bigint")
        case exp.AtTimeZone():
            return call("from_utc", node.this, node.args["zone"])
        case exp.FromTimeZone():
            return call("to_utc", node.this, node.args["zone"])
        case exp.Like() | exp.ILike() if not isinstance(node.parent, exp.Escape) and not isinstance(
            node.expression, exp.Any | exp.All
        ):
            return exp.Escape(this=node.copy(), expression=exp.Literal.string("\\"))
        case exp.RegexpReplace() if replacement := node.args.get("replacement"):
            node.set("replacement", exp.Literal.string(re.sub(r"(?s)\\(.)|\$([0-9])", _in_re2, replacement.name)))
        case exp.Quantile():
            name = "quantile_disc" if isinstance(node, exp.ApproxQuantile) else "quantile_cont"
            return call(
                name, node.this if name == "quantile_disc" else _cast(node.this, "double"), node.args["quantile"]
            )
        case exp.GenerateSeries() if not isinstance(node.parent, exp.Table):
            start, end, step = (node.args.get(name) for name in ("start", "end", "step"))
            return call("steps", *filter(None, (start, end, step)))
        case exp.Select():
            node.set("hint", None)
        case _ if macro := _MACROS.get(type(node)):
            return call(macro, *filter(None, (node.this, node.args.get("expression"))))
        case _ if operation := _TRIED.get(type(node)):
            return call("try", operation(this=exp.Paren(this=node.this), expression=exp.Paren(this=node.expression)))
    return node


def builtin(name: str, arguments: list[exp.Expr]) -> exp.Expr | None:
    """Databricks' functions that sqlglot does not know."""
    match name, arguments:
        case "get", [array, index]:
            return _element(array, index, 0, True)
        case "isnull" | "isnotnull", [value]:
            test = exp.Paren(this=value).is_(exp.Null())
            return exp.Paren(this=test if name == "isnull" else test.not_())
        case "now", []:
            return exp.CurrentTimestamp()
    return call(_SAME_IN_DUCKDB[name], *arguments) if name in _SAME_IN_DUCKDB else None


def _unit(node: exp.Expr) -> exp.Expr:
    unit = node.text("unit").upper() or "DAY"
    return exp.Literal.string(_UNIT_ALIASES.get(unit, unit))


def _in_re2(found: re.Match[str]) -> str:
    """Java writes a group as `$1`, and escapes with a backslash."""
    return f"\\{found[2]}" if found[2] else found[1].replace("\\", "\\\\")


def _element(collection: exp.Expr, index: exp.Expr, base: int, lenient: object) -> exp.Expr:
    return call("element", collection, index, exp.Literal.number(base), exp.Boolean(this=bool(lenient)))


def _is_whole_days(node: exp.Expr) -> bool:
    return isinstance(node, exp.Interval) and node.text("unit").upper().removesuffix("S") in _DAYS_OR_MORE
