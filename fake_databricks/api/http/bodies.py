"""Reads a request's body into a JSON object, within the stated limits."""

import base64
import json
from typing import NoReturn

from flask import Request

from fake_databricks.core.errors import Malformed
from fake_databricks.core.json_objects import Json

MAX_BYTES = 32 * 2**20
MAX_DEPTH = 64


def read_body(request: Request, service: str | None) -> Json | None:
    """An uploaded file becomes base64, as it would be in a JSON request."""
    if request.mimetype == "multipart/form-data" or (service == "oauth" and not request.is_json):
        with request:
            files = {name: base64.b64encode(file.read()).decode() for name, file in request.files.items()}
        return request.form.to_dict() | files or None
    if not (raw := request.get_data()) or service in ("thrift", "volumes"):
        return None
    try:
        body = json.loads(raw, parse_constant=_refuse_number, parse_float=_finite)
    except ValueError as error:
        raise Malformed(f"Invalid JSON: {error}") from None
    except RecursionError:
        raise Malformed(f"JSON nested more than {MAX_DEPTH} levels deep") from None
    if not isinstance(body, dict | None):
        raise Malformed("Expected a JSON object")
    level = [body]
    for _ in range(MAX_DEPTH):
        values = (value for item in level for value in (item.values() if isinstance(item, dict) else item or ()))
        if not (level := [value for value in values if isinstance(value, dict | list)]):  # type: ignore[misc]
            return body
    raise Malformed(f"JSON nested more than {MAX_DEPTH} levels deep")


def _refuse_number(text: str) -> NoReturn:
    raise ValueError(f"{text[:40]} is not a finite number")


def _finite(text: str) -> float:
    return float(text) if abs(float(text)) != float("inf") else _refuse_number(text)
