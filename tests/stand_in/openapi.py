"""Holds requests and replies to GitHub's OpenAPI description, which `make test` downloads."""

import json
from functools import cache
from pathlib import Path

from openapi_schema_validator import OAS30Validator

DESCRIPTION = Path(__file__).parents[2] / "build/api.github.com.json"

_PLACEHOLDERS = {"integer": 1, "number": 1, "boolean": False, "array": [], "string": "x"}
_FORMATS = {"date-time": "2020-01-01T00:00:00Z", "uri": "https://example.invalid/"}


@cache
def _description():
    return json.loads(DESCRIPTION.read_bytes())


def _resolve(node):
    while "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        node = _description()["components"][kind][name]
    return node


def _validate(instance, schema):
    components = {"schemas": _description()["components"]["schemas"]}
    OAS30Validator({**schema, "components": components}).validate(instance)


def _json_schema(holder):
    return _resolve(holder).get("content", {}).get("application/json", {}).get("schema")


def check_request(method, path, query, body):
    operation = _description()["paths"][path][method]
    known = {_resolve(parameter)["name"] for parameter in operation.get("parameters", [])}
    assert set(query) <= known, f"{path} takes no {set(query) - known}"
    if body is not None and "requestBody" in operation:
        schema = dict(_json_schema(operation["requestBody"]))
        schema.pop("discriminator", None)  # The one for check runs maps to no schema.
        _validate(body, schema)


def reply(method, path, status, values):
    """`values`, with a placeholder for every other field that GitHub always sends."""
    schema = _json_schema(_description()["paths"][path][method]["responses"][str(status)])
    if schema is None:
        return None
    body = _filled(schema, values)
    _validate(body, schema)
    return body


def _filled(schema, value=...):
    schema = _resolve(schema)
    if value is None or (value is ... and schema.get("nullable") and "enum" not in schema):
        return None
    if parts := schema.get("allOf"):
        return {name: item for part in parts for name, item in _filled(part, value).items()}
    if choices := schema.get("oneOf") or schema.get("anyOf"):
        return _filled(choices[0], value)
    if isinstance(value, list):
        return [_filled(schema["items"], item) for item in value]
    if isinstance(value, dict) or (value is ... and schema.get("type", "object") == "object"):
        given, fields = ({} if value is ... else value), schema.get("properties", {})
        names = [name for name in (*schema.get("required", []), *given) if name in fields]
        return given | {name: _filled(fields[name], given.get(name, ...)) for name in names}
    if value is not ...:
        return value
    usual = _FORMATS.get(schema.get("format"), _PLACEHOLDERS[schema["type"]])
    return schema.get("enum", [usual])[0]
