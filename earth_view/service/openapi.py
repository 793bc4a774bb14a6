"""The OpenAPI document, from the routes' own models."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import TypeAdapter

import earth_view
from earth_view.catalogue.schemas import Untitled
from earth_view.service.api import Api, Operation, TileAddress, shape_of
from earth_view.service.problems import MEDIA_TYPE, Problem
from earth_view.service.replies import AnyStatus
from earth_view.worlds.messages import ChangesMessage, CrowdMessage, RaceMessage, StateMessage, WorldMessage

_PART = re.compile(r"<(\w+)>")
_JSON = "application/json"
_Mode = Literal["validation", "serialization"]


class _Generator(Untitled):
    def tuple_schema(self, schema: Any) -> Any:
        """As a plain array where its members are alike, since many tools stumble over `prefixItems`."""
        found = super().tuple_schema(schema)
        if (members := found.get("prefixItems")) and all(member == members[0] for member in members):
            found["items"] = found.pop("prefixItems")[0]
        return found


def openapi(apis: Sequence[Api]) -> dict[str, Any]:
    operations = [(api.name, operation) for api in apis for operation in api.operations]
    roles: dict[str, _Mode] = {"body": "validation", "return": "serialization"}
    shapes = {(shape_of(x.hints.get(role)), mode) for _, x in operations for role, mode in roles.items()}
    # OpenAPI has no paths for a WebSocket, so its messages are only among the components.
    messages = StateMessage, CrowdMessage, ChangesMessage, WorldMessage, RaceMessage
    shapes |= {(shape, roles["return"]) for shape in (Problem, *messages)}
    adapters = [
        (shape, mode, TypeAdapter(shape))
        for shape, mode in sorted(shapes, key=repr)
        if shape is not None and not isinstance(shape, str)
    ]
    schemas, shared = TypeAdapter.json_schemas(
        adapters, ref_template="#/components/schemas/{model}", schema_generator=_Generator
    )
    shared["$defs"]["StateMessage"]["properties"]["status"] = schemas[shape_of(AnyStatus), "serialization"]
    paths: dict[str, Any] = {}
    for tag, operation in operations:
        about = {"operationId": f"{tag}_{operation.name}", "tags": [tag], "summary": operation.summary}
        about |= _describe(operation, schemas)
        paths.setdefault(_PART.sub(r"{\1}", operation.path), {})[operation.method.lower()] = about
    bearer = {"token": {"type": "http", "scheme": "bearer"}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "earth-view", "version": earth_view.__version__},
        # Relative, so that it holds under any prefix.
        "servers": [{"url": ".."}],
        "security": [{}, {"token": []}],
        "paths": paths,
        "components": {"schemas": shared["$defs"], "securitySchemes": bearer},
    }


def _describe(operation: Operation, schemas: dict[tuple[Any, _Mode], Any]) -> dict[str, Any]:
    hints, reply = operation.hints, shape_of(operation.hints["return"])
    success: dict[str, Any] = {"description": "Success"}
    if operation.status != 204:
        success["content"] = (
            {reply: {}} if isinstance(reply, str) else {_JSON: {"schema": schemas[reply, "serialization"]}}
        )
    failure = {
        "description": "Failure",
        "content": {MEDIA_TYPE: {"schema": schemas[Problem, "serialization"]}},
    }
    if "tile" in hints:
        parameters = _parameters(TileAddress, "path")
    else:
        text = {"in": "path", "required": True, "schema": {"type": "string"}}
        parameters = [{"name": name, **text} for name in _PART.findall(operation.path)]
        parameters += _parameters(hints["query"], "query") if "query" in hints else []
    found = {"parameters": parameters, "responses": {str(operation.status): success, "default": failure}}
    if "body" in hints:
        found["requestBody"] = {
            "content": {_JSON: {"schema": schemas[shape_of(hints["body"]), "validation"]}}
        }
    return found


def _parameters(model: Any, where: str) -> list[dict[str, Any]]:
    schema = model.model_json_schema(schema_generator=Untitled)
    return [
        # A query has no null: the field is left out.
        {
            "name": name,
            "in": where,
            "required": name in schema.get("required", ()),
            "schema": x.get("anyOf", [x])[0],
        }
        for name, x in schema["properties"].items()
    ]
