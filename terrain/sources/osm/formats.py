"""Which files are OpenStreetMap data, in what form, and how they are unpacked."""

import bz2
import gzip
import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO, Any, Literal, TypeAlias

import osmium

Format: TypeAlias = Literal["pbf", "o5m", "opl", "xml", "json"]
Member: TypeAlias = Path | zipfile.Path
"""A file on disk or in a zip archive."""

# What the decompressors raise over a damaged file.
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_JSON_ELEMENTS = re.compile(r'"elements"\s*:\s*\[')
# Bytes that tell a map from other JSON or XML.
_HEAD = 1 << 16

_FORMATS: dict[str, Format] = {".pbf": "pbf", ".o5m": "o5m", ".opl": "opl", ".osm": "xml"}
_UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# A browser saves an export with any of these.
_UNTELLING = {".xml", ".json", ".txt", ""}
_OSM_JSON = re.compile(r'"osm3s"\s*:|"type"\s*:\s*"(node|way|relation)"')
_OSM_XML = re.compile(r"<osm(\s|>\s*<)")


def is_map(path: Path) -> bool:
    """Also true of a damaged one that is named as a map, so that reading it says what is wrong."""
    if path.suffix.lower() != ".zip":
        return map_format(path) is not None
    try:
        return _suffix(path.stem) in _FORMATS or any(True for _ in maps_in(path))
    except (*DAMAGE, ValueError):
        return False


def is_fictional(path: Path) -> bool:
    """Whether earth-view's own generator made it, which takes nothing from OpenStreetMap."""
    try:
        with osmium.io.Reader(osmium.io.File(str(path), "pbf"), osmium.osm.NOTHING) as reader:
            return bool(reader.header().get("generator") == "earth-view")
    except RuntimeError:
        return False


def maps_in(path: Path) -> Iterator[Member]:
    """The file itself, or the maps in it if it is a zip archive."""
    if path.suffix.lower() != ".zip":
        yield path
        return
    with zipfile.ZipFile(path) as archive:
        members = (zipfile.Path(archive, name) for name in sorted(archive.namelist()))
        maps = [member for member in members if member.is_file() and map_format(member)]
        if not maps:
            raise ValueError("it holds no OpenStreetMap file")
        yield from maps


def map_format(member: Member) -> Format | None:
    suffix = _suffix(member.name)
    if member.name.startswith(".") or not (suffix in _FORMATS or suffix in _UNTELLING):
        return None
    if suffix not in _UNTELLING and suffix != ".osm":
        return _FORMATS[suffix]
    head = _head(member).lstrip()
    if head.startswith("{") and _JSON_ELEMENTS.search(head) and (suffix == ".osm" or _OSM_JSON.search(head)):
        return "json"
    return "xml" if suffix == ".osm" or (head.startswith("<") and _OSM_XML.search(head)) else None


def is_packed(member: Member) -> bool:
    return not isinstance(member, Path) or member.suffix.lower() in _UNPACKERS


@contextmanager
def unpacked(member: Member) -> Iterator[IO[bytes]]:
    with member.open("rb") as stream:
        unpack = _UNPACKERS.get(PurePath(member.name).suffix.lower())
        yield unpack(stream) if unpack else stream


def _suffix(name: str) -> str:
    """Under any compression."""
    path = PurePath(name.lower())
    return (PurePath(path.stem) if path.suffix in _UNPACKERS else path).suffix


def _head(member: Member) -> str:
    try:
        with unpacked(member) as stream:
            data = stream.read(_HEAD)
    except (*DAMAGE, RuntimeError):
        return ""
    return data.decode(json.detect_encoding(data), "replace")
