"""This module turns a query's parameter from its legacy form into the present one, and back."""

from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, pick, required, without_empty

_DATE_TYPES = {
    "DAY_PRECISION": "date",
    "MINUTE_PRECISION": "datetime-local",
    "SECOND_PRECISION": "datetime-with-seconds",
}
_RANGE_TYPES = {
    "DAY_PRECISION": "date-range",
    "MINUTE_PRECISION": "datetime-range",
    "SECOND_PRECISION": "datetime-range-with-seconds",
}
_PRECISIONS = {"datetime": "MINUTE_PRECISION"} | {
    legacy_type: precision for types in (_DATE_TYPES, _RANGE_TYPES) for precision, legacy_type in types.items()
}
_DYNAMIC = "d_"
"""The legacy form of `LAST_7_DAYS` is `d_last_7_days`."""


def from_legacy(parameter: Json) -> Json:
    return pick(parameter, "name", "title") | _value_from_legacy(parameter)


def to_legacy(parameter: Json) -> Json:
    return pick(parameter, "name", "title") | _value_to_legacy(parameter)


def _value_from_legacy(parameter: Json) -> Json:
    value = parameter.get("value", "")
    match required(parameter, "type", "options.parameters."):
        case "text":
            return {"text_value": {"value": str(value)}}
        case "number":
            return {"numeric_value": {"value": value} if type(value) in (int, float) else {}}
        case "enum":
            return {"enum_value": _choice_from_legacy(parameter) | {"enum_options": parameter.get("enumOptions", "")}}
        case "query":
            return {"query_backed_value": _choice_from_legacy(parameter) | {"query_id": parameter.get("queryId", "")}}
        case legacy_type if legacy_type in _RANGE_TYPES.values():
            return {"date_range_value": _range_from_legacy(value) | {"precision": _PRECISIONS[legacy_type]}}
        case legacy_type if legacy_type in _PRECISIONS:
            return {"date_value": _date_from_legacy(str(value)) | {"precision": _PRECISIONS[legacy_type]}}
    raise InvalidParameter(f"Unknown type of parameter: {parameter['type']}.")


def _choice_from_legacy(parameter: Json) -> Json:
    value = parameter.get("value", [])
    values = value if isinstance(value, list) else [value]
    return without_empty(values=list(map(str, values)), multi_values_options=parameter.get("multiValuesOptions"))


def _date_from_legacy(text: str) -> Json:
    if text.startswith(_DYNAMIC):
        return {"dynamic_date_value": text.removeprefix(_DYNAMIC).upper()}
    return {"date_value": text}


def _range_from_legacy(value: object) -> Json:
    if isinstance(value, dict):
        return {"date_range_value": {end: str(value.get(end, "")) for end in ("start", "end")}}
    return {"dynamic_date_range_value": str(value).removeprefix(_DYNAMIC).upper()}


def _value_to_legacy(parameter: Json) -> Json:
    match parameter:
        case {"numeric_value": number}:
            return {"type": "number", "value": number.get("value", 0)}
        case {"enum_value": choice}:
            return {"type": "enum", "enumOptions": choice.get("enum_options", "")} | _choice_to_legacy(choice)
        case {"query_backed_value": choice}:
            return {"type": "query", "queryId": choice.get("query_id", "")} | _choice_to_legacy(choice)
        case {"date_value": date}:
            return _date_to_legacy(date, "date_value", _DATE_TYPES)
        case {"date_range_value": dates}:
            return _date_to_legacy(dates, "date_range_value", _RANGE_TYPES)
    return {"type": "text", "value": parameter.get("text_value", {}).get("value", "")}


def _choice_to_legacy(choice: Json) -> Json:
    values = choice.get("values", [])
    if "multi_values_options" in choice:
        return {"value": values, "multiValuesOptions": choice["multi_values_options"]}
    return {"value": values[0] if values else ""}


def _date_to_legacy(date: Json, field: str, types: dict[str, str]) -> Json:
    dynamic = date.get(f"dynamic_{field}")
    value = _DYNAMIC + dynamic.lower() if dynamic else date.get(field, "")
    return {"type": types.get(date.get("precision", ""), types["DAY_PRECISION"]), "value": value}
