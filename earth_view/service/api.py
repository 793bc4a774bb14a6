"""Routes whose signatures say what they take and give. Validation and OpenAPI both read those."""

from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

from flask import Blueprint, Response, request
from pydantic import Field

from earth_view.service.access import TOKEN
from earth_view.service.replies import OfEachKind
from sim.parsing import parse
from sim.specs import Model
from terrain.errors import InvalidInputError

Handler = TypeVar("Handler", bound=Callable[..., Any])

# In bytes: room for the largest batch of points written out in full, and for a saved document.
LARGEST_BODY, LARGEST_DOCUMENT = 8 * 2**20, 64 * 2**20


class TileAddress(Model):
    z: Annotated[int, Field(ge=0, le=30)]
    x: Annotated[int, Field(ge=0, lt=2**30)]
    y: Annotated[int, Field(ge=0, lt=2**30)]


class _Nothing(Model):
    pass


class Operation(NamedTuple):
    method: str
    path: str
    name: str
    summary: str
    status: int
    hints: dict[str, Any]


class Api(Blueprint):
    """A handler may take a `query`, a `body` and a `tile`, each a model, and the other parts of its path.

    `Annotated[T, shape]` stands for a T that is checked or made elsewhere. A shape in text is a media type.
    """

    def __init__(self, name: str, prefix: str = "") -> None:
        super().__init__(name, __name__, url_prefix=prefix)
        self.operations: list[Operation] = []

    def on(
        self, line: str, summary: str, *, status: int = 200, largest: int = LARGEST_BODY, name: str = ""
    ) -> Callable[[Handler], Handler]:
        """`line` is a method and a path."""
        method, _, path = line.partition(" ")

        def register(handler: Handler) -> Handler:
            hints, endpoint = get_type_hints(handler, include_extras=True), name or handler.__name__

            @wraps(handler)
            def answer(**parts: Any) -> Any:
                request.max_content_length = largest
                return _reply(handler(**_arguments(hints, parts)), status)

            self.add_url_rule(path, endpoint, answer, methods=[method])
            code = 204 if hints["return"] is type(None) else status
            self.operations.append(
                Operation(method, f"{self.url_prefix}{path}", endpoint, summary, code, hints)
            )
            return handler

        return register


def shape_of(hint: Any) -> Any:
    shape = get_args(hint)[1] if get_origin(hint) is Annotated else hint
    return shape.resolve() if isinstance(shape, OfEachKind) else shape


def _arguments(hints: dict[str, Any], parts: dict[str, Any]) -> dict[str, Any]:
    fields = {name: values for name, values in request.args.lists() if name != TOKEN}
    if "tile" in hints:
        # Map clients add queries of their own, to get past caches.
        return {"tile": parse(TileAddress, parts)}
    if twice := next((name for name, values in fields.items() if len(values) > 1), None):
        raise InvalidInputError(f"{twice}: it is given twice")
    query = parse(hints.get("query", _Nothing), {name: values[0] for name, values in fields.items()})
    # Read as JSON whatever its declared type, so that a plain `curl -d` works.
    data, model = request.get_data() or b"{}", hints.get("body", _Nothing)
    found = {"query": query, "body": data if get_origin(model) is Annotated else parse(model, data)}
    return parts | {name: value for name, value in found.items() if name in hints}


def _reply(result: Any, status: int) -> Any:
    if result is None:
        return "", 204
    if isinstance(result, Response):
        return result
    if isinstance(result, list):
        return [x.model_dump() if isinstance(x, Model) else x for x in result], status
    return result.model_dump() if isinstance(result, Model) else result, status
