"""The JSON Schemas of a pack's documents, from the models that read them.

`python -m earth_view.catalogue.schemas` rewrites the published copies.
"""

import json
from functools import reduce
from operator import or_
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from earth_view.catalogue.manifest import Manifest
from earth_view.runtime.resources import PACKS
from sim.kinds.registry import KINDS
from sim.sounds import Sound

FOLDER = PACKS / "schemas"
_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
_TEXT = {"type": "string"}


class Untitled(GenerateJsonSchema):
    """A field's title would only repeat its name."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schemas() -> dict[str, dict[str, Any]]:
    """By file name."""
    plain = {
        "pack": Manifest.model_json_schema(schema_generator=Untitled),
        "sound": Sound.model_json_schema(schema_generator=Untitled),
    }
    for schema in plain.values():
        schema["properties"]["$schema"] = _TEXT
    return {f"{name}.json": _DIALECT | schema for name, schema in (plain | {"type": _type_schema()}).items()}


def _type_schema() -> dict[str, Any]:
    schema: dict[str, Any] = TypeAdapter(reduce(or_, (kind.document for kind in KINDS.values()))).json_schema(
        schema_generator=Untitled
    )
    definitions, kinds = schema["$defs"], [x["$ref"].rpartition("/")[2] for x in schema["anyOf"]]
    sound = {"anyOf": [_TEXT, _changes_to({"$ref": "#/$defs/Sound"}, definitions), {"type": "null"}]}
    for kind in kinds:
        definitions[kind]["properties"] |= {"$schema": _TEXT, "sound": sound}
    heirs = [_changes_to(definitions[kind], definitions) for kind in kinds]
    for heir in heirs:
        heir["properties"]["extends"] = _TEXT | {
            "description": "The id of the type that this one differs from."
        }
        heir["required"] = ["id", "extends"]
    return schema | {"title": "Vehicle type", "anyOf": [*schema["anyOf"], *heirs]}


def _changes_to(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """With nothing required of the objects that are merged."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        definitions[f"{name}Changes"] = _changes_to(definitions[name], definitions)
        return schema | {"$ref": f"#/$defs/{name}Changes"}
    if options := schema.get("oneOf") or schema.get("anyOf"):
        rest = {key: x for key, x in schema.items() if key not in ("oneOf", "discriminator")}
        return rest | {"anyOf": [_changes_to(option, definitions) for option in options]}
    if "properties" not in schema:
        return schema
    properties = {name: _changes_to(field, definitions) for name, field in schema["properties"].items()}
    return {key: x for key, x in schema.items() if key != "required"} | {"properties": properties}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, contents in schemas().items():
        (FOLDER / name).write_text(json.dumps(contents, indent=1, ensure_ascii=False) + "\n", "utf-8")
