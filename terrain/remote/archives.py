"""The containers that tiles come in. Each gives a tile's bytes, or None if it has no such tile."""

import gzip
import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Protocol

from pmtiles.tile import (
    Compression,
    TileType,
    deserialize_directory,
    deserialize_header,
    find_tile,
    zxy_to_tileid,
)

from terrain.errors import SourceError
from terrain.remote.fetch import Fetcher, is_url
from terrain.remote.ranges import RemoteFile

Address = tuple[int, int, int]
Check = Callable[[bytes], object]

TILE_SUFFIXES = (".png", ".webp", ".jpg", ".jpeg", ".pbf", ".mvt")
_HEADER_SIZE = 127
_DEEPEST_DIRECTORY = 4


class Archive(Protocol):
    def get(self, address: Address, check: Check) -> bytes | None:
        """`check` raises `ValueError` for bytes that are not to be cached."""

    def describe(self) -> dict[str, Any]:
        """What it says of itself, by TileJSON's names."""

    def addresses(self) -> Iterator[Address]:
        """Its tiles, if it can list them cheaply."""


def unzipped(data: bytes) -> bytes:
    try:
        return gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"its gzip stream is broken ({error})") from None


class Template:
    def __init__(self, template: str, fetcher: Fetcher) -> None:
        self._template = template
        self._fetcher = fetcher

    def url(self, address: Address) -> str:
        z, x, y = address
        url = self._template
        for name, value in {"z": z, "x": x, "y": y, "-y": 2**z - 1 - y}.items():
            url = url.replace(f"{{{name}}}", str(value))
        return url

    def get(self, address: Address, check: Check) -> bytes | None:
        return self._fetcher.get(self.url(address), check)

    def describe(self) -> dict[str, Any]:
        return {}

    def addresses(self) -> Iterator[Address]:
        return iter(())


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path

    def get(self, address: Address, check: Check) -> bytes | None:
        z, x, y = address
        file = next((f for f in self._path.glob(f"{z}/{x}/{y}.*") if f.suffix.lower() in TILE_SUFFIXES), None)
        return file.read_bytes() if file else None

    def describe(self) -> dict[str, Any]:
        """Its own files say what it holds, whatever its TileJSON claims."""
        notes = [
            self._path / name for name in ("tiles.json", "metadata.json") if (self._path / name).is_file()
        ]
        credit = json.loads(notes[0].read_bytes()).get("attribution") if notes else None
        return {"attribution": credit, "format": next(self._files()).suffix[1:].lower()}

    def addresses(self) -> Iterator[Address]:
        return ((int(f.parts[-3]), int(f.parts[-2]), int(f.stem)) for f in self._files())

    def _files(self) -> Iterator[Path]:
        for file in self._path.glob("[0-9]*/[0-9]*/[0-9]*.*"):
            if (
                file.suffix.lower() in TILE_SUFFIXES
                and (file.parts[-3] + file.parts[-2] + file.stem).isdigit()
            ):
                yield file


class MBTiles:
    """Its rows count from the south."""

    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)

    def get(self, address: Address, check: Check) -> bytes | None:
        z, x, y = address
        text = "SELECT tile_data FROM tiles WHERE (zoom_level, tile_column, tile_row) = (?, ?, ?)"
        row = self._database.execute(text, (z, x, 2**z - 1 - y)).fetchone()
        return bytes(row[0]) if row else None

    def describe(self) -> dict[str, Any]:
        notes = dict(self._database.execute("SELECT name, value FROM metadata").fetchall())
        return {
            **notes,
            "bounds": [float(x) for x in notes["bounds"].split(",")] if "bounds" in notes else None,
        }

    def addresses(self) -> Iterator[Address]:
        rows = self._database.execute("SELECT zoom_level, tile_column, tile_row FROM tiles")
        return ((z, x, 2**z - 1 - row) for z, x, row in rows)


class PMTiles:
    """A file, or a URL on a host that serves ranges."""

    def __init__(self, location: str, fetcher: Fetcher, version: str = "") -> None:
        self._location = location
        self._remote = RemoteFile(location, fetcher, version) if is_url(location) else None
        self._directory = lru_cache(64)(lambda start, size: deserialize_directory(self._read(start, size)))

    @cached_property
    def header(self) -> Any:
        data = self._read(0, _HEADER_SIZE)
        if data[:8] != b"PMTiles\x03":
            raise ValueError("it is not a PMTiles archive of version 3")
        header = deserialize_header(data)
        if {header["internal_compression"], header["tile_compression"]} & {
            Compression.BROTLI,
            Compression.ZSTD,
        }:
            raise ValueError("only gzip compression is supported")
        return header

    def get(self, address: Address, check: Check = bytes) -> bytes | None:
        start, size, number = self.header["root_offset"], self.header["root_length"], zxy_to_tileid(*address)
        for _ in range(_DEEPEST_DIRECTORY):
            entry = find_tile(self._directory(start, size), number)
            if entry is None:
                break
            if entry.run_length:
                return self._read(self.header["tile_data_offset"] + entry.offset, entry.length)
            start, size = self.header["leaf_directory_offset"] + entry.offset, entry.length
        return None

    def describe(self) -> dict[str, Any]:
        header = self.header
        notes = json.loads(unzipped(self._read(header["metadata_offset"], header["metadata_length"])) or "{}")
        return {
            **notes,
            "minzoom": header["min_zoom"],
            "maxzoom": header["max_zoom"],
            "bounds": [header[f"{name}_e7"] / 1e7 for name in ("min_lon", "min_lat", "max_lon", "max_lat")],
            "format": "pbf" if header["tile_type"] == TileType.MVT else "png",
        }

    def addresses(self) -> Iterator[Address]:
        return iter(())

    def _read(self, start: int, size: int) -> bytes:
        if self._remote:
            return self._remote.read_exactly(start, size)
        with Path(self._location).open("rb") as file:
            file.seek(start)
            if len(data := file.read(size)) < size:
                raise SourceError(f"{Path(self._location).name} has been cut short")
            return data
