"""The containers that tiles come in. Each gives a tile's bytes, or None if it has no such tile."""

import gzip
import json
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Protocol

import mercantile
from pmtiles.tile import (
    Compression,
    TileType,
    deserialize_directory,
    deserialize_header,
    find_tile,
    zxy_to_tileid,
)

from terrain.errors import SourceError, UnavailableError
from terrain.sources.remote.fetch import Check, Fetcher, ForbiddenError, host_of
from terrain.sources.remote.ranges import RemoteFile, RemoteVersion
from terrain.sources.versions import FileVersion, changed

Address = tuple[int, int, int]

TILE_SUFFIXES = (".png", ".webp", ".jpg", ".jpeg", ".pbf", ".mvt")
_HEADER_SIZE = 127
_DEEPEST_DIRECTORY = 4
_DEEPEST_ZOOM = 30


class Archive(Protocol):
    def get(self, address: Address, check: Check) -> bytes | None:
        """`check` raises `ValueError` for bytes that are not to be cached."""

    def describe(self) -> dict[str, Any]:
        """What it says of itself, by TileJSON's names."""
        return {}

    def addresses(self) -> Iterator[Address]:
        """Its tiles from the lowest zoom on, if it can list them. A planet has 300 million."""
        return iter(())


def unzipped(data: bytes) -> bytes:
    try:
        return gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"its gzip stream is broken ({error})") from None


class Template(Archive):
    """`earlier` are the templates that the same set had before. What the cache has of them fills any gap."""

    def __init__(self, template: str, fetcher: Fetcher, earlier: Sequence[str] = ()) -> None:
        self._template, self._earlier = template, earlier
        self._fetcher = fetcher
        self._served: Address | None = None

    def url(self, address: Address) -> str:
        return _filled(self._template, address)

    def get(self, address: Address, check: Check) -> bytes | None:
        try:
            data = self._fetch(address, check)
        except UnavailableError:
            if (data := self.kept(address)) is None:
                raise
        return self.kept(address) if data is None else data

    def kept(self, address: Address) -> bytes | None:
        bodies = (self._fetcher.kept(_filled(x, address)) for x in (self._template, *self._earlier))
        return next((body for body in bodies if body is not None), None)

    def has_asked(self, address: Address) -> bool:
        return any(self._fetcher.has_asked(_filled(x, address)) for x in (self._template, *self._earlier))

    def _fetch(self, address: Address, check: Check) -> bytes | None:
        try:
            data = self._fetcher.get(self.url(address), check)
        except ForbiddenError:
            if not self._serves_another(address):
                raise
            self._fetcher.keep(self.url(address), None)
            return None
        self._served = self._served if data is None else address
        return data

    def _serves_another(self, address: Address) -> bool:
        """Then a 403 means that this tile is absent, and not that a key has run out."""
        z, x, y = address
        ancestors = [(z - up, x >> up, y >> up) for up in range(1, z + 1)]
        for other in filter(None, (self._served, *ancestors)):
            with suppress(ForbiddenError):
                if self._fetcher.download(self.url(other)) is not None:
                    self._served = other
                    return True
        return False


class Withdrawn(Template):
    """A set whose server has lost it. Only the cache is read, since its 404s say nothing of the world."""

    def _fetch(self, address: Address, check: Check) -> bytes | None:
        if not self.has_asked(address):
            raise UnavailableError(f"{host_of(self._template)} no longer has these tiles")
        return self.kept(address)


def _filled(template: str, address: Address) -> str:
    z, x, y = address
    for name, value in {"z": z, "x": x, "y": y, "-y": 2**z - 1 - y}.items():
        template = template.replace(f"{{{name}}}", str(value))
    return template


class Folder:
    def __init__(self, path: Path, newest: int | None = None) -> None:
        """A tile that was written after the time `newest`, in nanoseconds, is refused."""
        self._path, self._newest = path, newest

    def get(self, address: Address, check: Check) -> bytes | None:
        z, x, y = address
        file = next((f for f in self._path.glob(f"{z}/{x}/{y}.*") if f.suffix.lower() in TILE_SUFFIXES), None)
        data = file.read_bytes() if file else None
        if file and self._newest is not None and file.stat().st_mtime_ns > self._newest:
            raise changed(self._path.name)
        return data

    def version(self) -> FileVersion:
        """Of all its tiles together: their bytes, and the time of the newest."""
        size = newest = 0
        for status in map(Path.stat, self._files()):
            size, newest = size + status.st_size, max(newest, status.st_mtime_ns)
        return FileVersion(str(self._path), size, newest)

    def describe(self) -> dict[str, Any]:
        """Its own files say what it holds, whatever its TileJSON claims."""
        paths = (self._path / name for name in ("tiles.json", "metadata.json"))
        notes: dict[str, Any] = next((json.loads(path.read_bytes()) for path in paths if path.is_file()), {})
        zooms = self._zooms()
        columns, rows = zip(*((int(f.parts[-2]), int(f.stem)) for f in self._files_at(zooms[0])), strict=True)
        return {
            "attribution": notes.get("attribution"),
            "format": next(self._files()).suffix[1:].lower(),
            **_coverage(zooms, (min(columns), max(columns)), (min(rows), max(rows))),
        }

    def addresses(self) -> Iterator[Address]:
        return ((int(f.parts[-3]), int(f.parts[-2]), int(f.stem)) for f in self._files())

    def _zooms(self) -> list[int]:
        levels = (int(level.name) for level in self._path.glob("[0-9]*/") if level.name.isdigit())
        return sorted(z for z in levels if z <= _DEEPEST_ZOOM and next(self._files_at(z), None))

    def _files(self) -> Iterator[Path]:
        return (file for z in self._zooms() for file in self._files_at(z))

    def _files_at(self, z: int) -> Iterator[Path]:
        files = self._path.glob(f"{z}/[0-9]*/[0-9]*.*")
        return (f for f in files if f.suffix.lower() in TILE_SUFFIXES and (f.parts[-2] + f.stem).isdigit())


class MBTiles:
    """Its rows count from the south."""

    def __init__(self, version: FileVersion) -> None:
        self._version = version
        self._database = sqlite3.connect(f"{Path(version.path).as_uri()}?immutable=1", uri=True)

    def get(self, address: Address, check: Check) -> bytes | None:
        z, x, y = address
        text = "SELECT tile_data FROM tiles WHERE (zoom_level, tile_column, tile_row) = (?, ?, ?)"
        try:
            row = self._database.execute(text, (z, x, 2**z - 1 - y)).fetchone()
        except sqlite3.Error as error:
            raise ValueError(error) from error
        finally:
            self._version.check()
        return bytes(row[0]) if row else None

    def describe(self) -> dict[str, Any]:
        """Its tiles say what it covers, whatever its metadata claims."""
        notes = dict(self._database.execute("SELECT name, value FROM metadata").fetchall())
        if not (zooms := self._zooms()):
            raise ValueError("it has no tiles")
        text = "SELECT min(tile_column), max(tile_column), min(tile_row), max(tile_row) FROM tiles"
        west, east, south, north = self._database.execute(
            f"{text} WHERE zoom_level = ?", zooms[:1]
        ).fetchone()
        rows = 2 ** zooms[0] - 1 - north, 2 ** zooms[0] - 1 - south
        return {**json.loads(notes.get("json") or "{}"), **notes, **_coverage(zooms, (west, east), rows)}

    def addresses(self) -> Iterator[Address]:
        for z in self._zooms():
            rows = self._database.execute(
                "SELECT tile_column, tile_row FROM tiles WHERE zoom_level = ?", (z,)
            )
            yield from ((z, x, 2**z - 1 - row) for x, row in rows)

    def _zooms(self) -> list[int]:
        """Each takes one look into the index, where `DISTINCT` would read all of it."""
        text = "SELECT 1 FROM tiles WHERE zoom_level = ? LIMIT 1"
        return [z for z in range(_DEEPEST_ZOOM + 1) if self._database.execute(text, (z,)).fetchone()]


def _coverage(zooms: list[int], columns: tuple[int, int], rows: tuple[int, int]) -> dict[str, Any]:
    """From the first and last column and row of the lowest zoom."""
    west, north = mercantile.ul(columns[0], rows[0], zooms[0])
    _, south, east, _ = mercantile.bounds(columns[1], rows[1], zooms[0])
    return {"minzoom": zooms[0], "maxzoom": zooms[-1], "bounds": [west, south, east, north]}


class PMTiles(Archive):
    """A file, or a URL on a host that serves ranges."""

    def __init__(self, location: str, fetcher: Fetcher, version: FileVersion | RemoteVersion) -> None:
        self._file = RemoteFile(location, fetcher, version) if isinstance(version, RemoteVersion) else version
        self._directory = lru_cache(64)(self._read_directory)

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

    def _read_directory(self, start: int, size: int) -> Any:
        data = self._read(start, size)
        # The library takes every directory for gzip.
        is_plain = self.header["internal_compression"] == Compression.NONE
        return deserialize_directory(gzip.compress(data, compresslevel=0) if is_plain else data)

    def _read(self, start: int, size: int) -> bytes:
        if isinstance(self._file, RemoteFile):
            return self._file.read_exactly(start, size)
        with Path(self._file.path).open("rb") as file:
            file.seek(start)
            data = file.read(size)
        self._file.check()
        if len(data) < size:
            raise SourceError(f"{Path(self._file.path).name} has been cut short")
        return data
