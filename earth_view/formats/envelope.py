"""What every saved document is wrapped in: its format, version, place and checksum."""

import hashlib
import json
import math
import os
import zlib
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from pydantic_core import from_json, to_json

from earth_view.formats.migrations import MIGRATIONS, Format
from earth_view.models import Point
from earth_view.tiles.place_data import PlaceData
from sim.parsing import parse
from sim.specs import Model
from terrain.errors import InvalidInputError, RefusedError, SourceError
from terrain.geodesy.frame import Position

Document: TypeAlias = dict[str, Any] | bytes | str | os.PathLike[str]
"""Itself, its JSON text, or a `Path` to a file of that."""
Contents = TypeVar("Contents", bound=Model)

_PREFIX = "earth-view "


class _Probe(Point):
    ground: float | None


class _SavedPlace(Model):
    name: str
    bounds: tuple[float, float, float, float]
    probe: _Probe


class Envelope(Model):
    format: str
    version: int
    place: _SavedPlace
    checksum: str
    contents: dict[str, Any]


def version_of(kind: Format) -> int:
    """The version that is written. Every earlier one is read as well."""
    return len(MIGRATIONS[kind]) + 1


def seal(kind: Format, contents: Model, place_data: PlaceData, position: Position) -> dict[str, Any]:
    """A place has to have data at `position` to open it."""
    document = _heading(kind, place_data, position, _ground(place_data, position))
    document["contents"] = contents.model_dump(mode="json")
    return document | {"checksum": checksum(document)}


def pack(kind: Format, contents: Model, place_data: PlaceData, position: Position) -> bytes:
    """For what is saved all the time. It is compressed, and zlib's checksum stands for the slower one."""
    return zlib.compress(to_json(_heading(kind, place_data, position, None) | {"contents": contents}), 1)


def unpack(kind: Format, data: bytes, model: type[Contents], place_data: PlaceData) -> Contents:
    try:
        document = read_document(kind, zlib.decompress(data))
    except zlib.error:
        raise InvalidInputError(f"this {kind} is damaged") from None
    return open_document(kind, document, model, place_data, has_checksum=False)


def unseal(kind: Format, given: Document, model: type[Contents], place_data: PlaceData | None) -> Contents:
    """If `place_data` is given, it must have data where the document was made."""
    return open_document(kind, read_document(kind, given), model, place_data)


def is_of(kind: Format, document: dict[str, Any]) -> bool:
    return bool(document.get("format") == _PREFIX + kind)


def open_document(
    kind: Format,
    document: dict[str, Any],
    model: type[Contents],
    place_data: PlaceData | None,
    *,
    has_checksum: bool = True,
) -> Contents:
    """`unseal`, for what `read_document` has given."""
    found, version = document.get("format"), document.get("version")
    if not is_of(kind, document):
        what = f"it is an {str(found)[:40]}" if str(found).startswith(_PREFIX) else "it names no such format"
        raise InvalidInputError(f"format: this is no earth-view {kind}: {what}")
    if isinstance(version, int) and version > version_of(kind):
        raise InvalidInputError(
            f"version: this {kind} is of version {version}, and this earth-view reads up to version"
            f" {version_of(kind)}: upgrade earth-view"
        )
    if has_checksum and document.get("checksum") != checksum(document | {"checksum": ""}):
        raise InvalidInputError(
            f"checksum: this {kind} is damaged, or has been edited: use a copy as earth-view saved it"
        )
    if version not in range(1, version_of(kind) + 1):
        raise InvalidInputError(f"version: no earth-view has written a {kind} of version {version!r:.20}")
    for migrate in MIGRATIONS[kind][int(document["version"]) - 1 :]:
        document = migrate(document)
    envelope = parse(Envelope, document, stored=True)
    if place_data:
        _check_place(kind, envelope.place, place_data)
    return parse(model, envelope.contents, stored=True)


def checksum(document: Any) -> str:
    """Of the values alone, so that it outlasts any program that reads the JSON and writes it again."""
    plain = json.loads(json.dumps(document), parse_int=_number, parse_float=_number)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


def _number(text: str) -> float:
    """Without the sign of a zero."""
    return float(text) + 0.0


def _heading(kind: Format, place_data: PlaceData, position: Position, ground: float | None) -> dict[str, Any]:
    probe = _Probe(**position._asdict(), ground=ground)
    place = _SavedPlace(name=place_data.name, bounds=place_data.bounds, probe=probe).model_dump(mode="json")
    return {"format": _PREFIX + kind, "version": version_of(kind), "place": place, "checksum": ""}


def read_document(kind: Format, given: Document) -> dict[str, Any]:
    try:
        text = Path(given).read_bytes() if isinstance(given, os.PathLike) else given
    except OSError as error:
        raise SourceError(f"cannot read {error.filename}: {error.strerror}") from None
    try:
        document = _loads(json.dumps(text) if isinstance(text, dict) else text)
    except (ValueError, TypeError, RecursionError) as error:
        is_name = isinstance(text, str) and "{" not in text
        advice = "to read a file, give a pathlib.Path" if is_name else "use a copy as earth-view saved it"
        raise InvalidInputError(f"body: this {kind} is cut short, or is not whole JSON: {advice}") from error
    if not isinstance(document, dict):
        raise InvalidInputError(f"format: this is no earth-view {kind}: it is not a JSON object")
    return document


def _loads(text: str | bytes) -> Any:
    """With pydantic's limit on nesting, and in any encoding that an editor may have left it in."""
    return from_json(text.decode(json.detect_encoding(text)) if isinstance(text, bytes) else text)


def _check_place(kind: Format, place: _SavedPlace, place_data: PlaceData) -> None:
    probe = place.probe
    is_apart = place.bounds != place_data.bounds and not place_data.is_near(probe)
    if not place_data.has_data(probe) and (probe.ground is not None or is_apart):
        raise RefusedError(
            f"this {kind} is of another place: it was made in {place.name} at"
            f" {probe.latitude:.4f},{probe.longitude:.4f}, where {place_data.name} has no data"
        )


def _ground(place_data: PlaceData, position: Position) -> float | None:
    height = place_data.queries.require(*position)
    return None if math.isnan(height) else height
