"""Validation, with errors that name the field."""

import re
from typing import Any, TypeVar

from pydantic import ValidationError

from sim.specs import GIVEN, STORED, Model
from terrain.errors import InvalidInputError

Parsed = TypeVar("Parsed", bound=Model)

_UNION_MEMBERS = "bool", "constrained-float", "float", "airplane", "helicopter"
# As a check of a whole model words it.
_NAMED_FAULT = re.compile(r"(\w+): (.*)")


def describe_errors(error: ValidationError) -> str:
    """One line that names each field and its fault."""
    faults: dict[str, str] = {}
    for item in error.errors():
        # Members of a union add their own type's name to the path.
        field = ".".join(str(part) for part in item["loc"] if part not in _UNION_MEMBERS)
        fault = (
            "unknown field"
            if item["type"] == "extra_forbidden"
            else item["msg"].removeprefix("Input ").removeprefix("Value error, ")
        )
        is_value = item["type"] not in ("missing", "extra_forbidden", "json_invalid", "value_error")
        if item["type"] == "value_error" and (named := _NAMED_FAULT.fullmatch(fault)):
            field, fault = f"{field}.{named[1]}".lstrip("."), named[2]
        faults[field or "body"] = f"{fault}, not {repr(item['input'])[:40]}" if is_value else fault
    return "; ".join(f"{field}: {fault}" for field, fault in list(faults.items())[:5])


def parse(
    model: type[Parsed], fields: Parsed | dict[str, Any] | bytes | str, *, stored: bool = False
) -> Parsed:
    """Validate Python arguments, or JSON, in which a number must be a number."""
    context = STORED if stored else GIVEN
    try:
        if isinstance(fields, dict | Model):
            return model.model_validate(fields, context=context)
        return model.model_validate_json(fields, strict=True, context=context)
    except ValidationError as error:
        raise InvalidInputError(describe_errors(error)) from None


def given_fields(model: Model) -> dict[str, Any]:
    return {name: getattr(model, name) for name in model.model_fields_set}
