"""This module reads a request's body into a JSON object, within the stated limits."""

import base64
import json
import math
from typing import NoReturn

from flask import request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from fake_databricks.api.http.exchange import MAX_REQUEST_BYTES, BodyFormat
from fake_databricks.core.errors import ApiError, Malformed
from fake_databricks.core.json_objects import Json

MAX_DEPTH = 64
_TOO_DEEP = f"JSON nested more than {MAX_DEPTH} levels deep"
_SHOWN_CHARACTERS = 40


def read_body(body_format: BodyFormat) -> Json | None:
    """Returns None if the body is empty, or is no document."""
    if body_format is BodyFormat.DECLARED and not request.is_json:
        return None
    try:
        if _is_form(body_format):
            return _read_form()
        content = request.get_data()
    except RequestEntityTooLarge:
        message = f"The request is larger than {MAX_REQUEST_BYTES // 2**20} MiB."
        raise ApiError(message, code="REQUEST_TOO_LARGE", status=413) from None
    except HTTPException as error:
        raise Malformed(str(error.description)) from None
    if not content or body_format is BodyFormat.BYTES:
        return None
    try:
        return _parse_json(content)
    except Malformed:
        if body_format is BodyFormat.DECLARED:
            return None  # A user's view may take any JSON, and judges it itself.
        raise


def _is_form(body_format: BodyFormat) -> bool:
    if request.mimetype == "multipart/form-data":
        return True
    return body_format is BodyFormat.OAUTH_FORM and not request.is_json


def _read_form() -> Json | None:
    """An uploaded file becomes base64, as it would be in a JSON request."""
    fields = request.form.to_dict()
    for name, file in request.files.items():
        fields[name] = base64.b64encode(file.read()).decode()
    return fields or None


def _parse_json(content: bytes) -> Json | None:
    try:
        body = json.loads(content, parse_constant=_refuse_number, parse_float=_finite_float)
    except ValueError as error:
        raise Malformed(f"Invalid JSON: {error}") from None
    except RecursionError:
        raise Malformed(_TOO_DEEP) from None
    if body is None:
        return None
    if not isinstance(body, dict):
        raise Malformed("Expected a JSON object")
    _check_depth(body)
    return body


def _check_depth(body: Json) -> None:
    containers: list[Json | list[object]] = [body]
    for _ in range(MAX_DEPTH):
        next_level: list[Json | list[object]] = []
        for container in containers:
            values = container.values() if isinstance(container, dict) else container
            next_level += [value for value in values if isinstance(value, dict | list)]
        if not next_level:
            return
        containers = next_level
    raise Malformed(_TOO_DEEP)


def _refuse_number(text: str) -> NoReturn:
    raise ValueError(f"{text[:_SHOWN_CHARACTERS]} is not a finite number")


def _finite_float(text: str) -> float:
    number = float(text)
    if math.isinf(number):
        _refuse_number(text)
    return number
