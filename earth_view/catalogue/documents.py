"""A pack's documents, and how a type extends another."""

import json
from typing import Any, NamedTuple

from pydantic import ValidationError

from earth_view.catalogue.files import PackFiles
from sim.parsing import Parsed, describe_errors
from terrain.errors import InvalidInputError

_MOST_ANCESTORS = 100


class Document(NamedTuple):
    files: PackFiles
    name: str
    fields: dict[str, Any]

    def fault(self, reason: str) -> InvalidInputError:
        return self.files.fault(self.name, reason)

    def parse(self, model: type[Parsed], **changes: Any) -> Parsed:
        try:
            return model.model_validate_json(json.dumps(self.fields | changes), strict=True, by_name=False)
        except ValidationError as error:
            raise self.fault(describe_errors(error)) from None


def documents_by_id(files: PackFiles, folder: str) -> dict[str, Document]:
    found: dict[str, Document] = {}
    for name in files.under(folder):
        document = Document(files, name, files.document(name))
        if not isinstance(own := document.fields.get("id"), str):
            raise document.fault("id: should be given, as text")
        if own in found:
            raise document.fault(f"id: {own!r} is also that of {found[own].name}")
        found[own] = document
    return found


def resolve_types(own: dict[str, Document], earlier: dict[str, Document]) -> dict[str, Document]:
    """A pack's types in full. One that extends its own id builds on that of an earlier pack."""

    def resolve(name: str, heirs: tuple[str, ...]) -> Document:
        document = own[name]
        changes = dict(document.fields)
        if (parent := changes.pop("extends", None)) is None:
            return document._replace(fields=changes)
        if parent in heirs or len(heirs) > _MOST_ANCESTORS:
            raise document.fault(f"extends: {' → '.join((*heirs, name, parent)[-5:])} never ends")
        known = sorted(earlier.keys() | (own.keys() - {name}))
        if parent not in known:
            raise document.fault(f"extends: unknown type {parent!r}; the types are {', '.join(known)}")
        base = resolve(parent, (*heirs, name)) if parent in own and parent != name else earlier[parent]
        # A stand-in belongs to its model, and a stand on the airfield to its type.
        dropped = ["standIn"] * ("model" in changes) + ["airfieldLabel"] * (parent != name)
        inherited = {key: x for key, x in base.fields.items() if key not in dropped}
        if isinstance(inherited.get("sound"), str):
            inherited["sound"] = {"id": inherited["sound"]}
        return document._replace(fields=merged(inherited, changes))

    return {name: resolve(name, ()) for name in own}


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Objects are merged field by field. Anything else, lists and null too, replaces what was there."""
    return base | {
        key: merged(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }
