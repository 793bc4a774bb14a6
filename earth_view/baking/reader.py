"""A baked place, in a file or on a host that serves ranges."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mercantile
from pydantic import ValidationError

from earth_view.baking.layout import (
    FORMAT_VERSION,
    METADATA_KEY,
    NAMES_TILE,
    OPTIONAL_PARTS,
    Metadata,
    unpack,
    unpack_names,
)
from earth_view.places.place import Location
from earth_view.places.practice import PRACTICE
from earth_view.search.entries import NameEntry
from sim.parsing import describe_errors
from terrain.errors import SourceError
from terrain.sources.remote.archives import PMTiles
from terrain.sources.remote.fetch import Fetcher, is_url
from terrain.sources.remote.ranges import RemoteFile, RemoteVersion, file_name, remote_version
from terrain.sources.versions import FileVersion

_MAGIC = b"PMTiles"
_SECTIONS = ("root", "metadata", "leaf_directory", "tile_data")


def is_archive(place: Location) -> bool:
    """Rather than a folder."""
    return is_url(str(place)) or (place != PRACTICE and Path(place).expanduser().is_file())


class BakedPlace:
    """Threads may share it."""

    def __init__(self, place: Location, fetcher: Fetcher) -> None:
        self.fetcher = fetcher
        self.is_streamed = is_url(str(place))
        location = str(place if self.is_streamed else Path(place).expanduser().resolve())
        self._name = file_name(location) if self.is_streamed else Path(location).name
        version: FileVersion | RemoteVersion
        with self._reading():
            if self.is_streamed:
                version = remote_version(location, fetcher)
                remote = RemoteFile(location, fetcher, version)
                size, start = remote.size, remote.read(0, len(_MAGIC))
            else:
                version = FileVersion.of(location)
                with Path(location).open("rb") as file:
                    size, start = version.size, file.read(len(_MAGIC))
            if start != _MAGIC:
                raise SourceError(
                    f"{self._name} is not a baked place: give its folder, or give it to --dem or --osm"
                )
            self._archive = PMTiles(location, fetcher, version)
            self._check_length(size)
            metadata = self._metadata()
            self.summary, self.fingerprint = metadata.to_summary(), metadata.digest

    def read(self, product: str, tile: mercantile.Tile) -> bytes | None:
        """The gzipped product, or None for a tile beyond the place."""
        with self._reading():
            bundle = self._archive.get((tile.z, tile.x, tile.y))
            if bundle is None:
                return None
            return unpack(bundle).get(product) if product in OPTIONAL_PARTS else unpack(bundle)[product]

    def names(self) -> list[NameEntry]:
        with self._reading():
            return unpack_names(self.read("names", NAMES_TILE) or b"")

    def _check_length(self, size: int) -> None:
        header = self._archive.header
        whole = max(header[f"{name}_offset"] + header[f"{name}_length"] for name in _SECTIONS)
        if size < whole:
            raise SourceError(f"{self._name} has been cut short: it has {size:,} of its {whole:,} bytes")

    def _metadata(self) -> Metadata:
        fields = self._archive.describe().get(METADATA_KEY)
        if fields is None:
            raise SourceError(
                f"{self._name} is an ordinary PMTiles archive, not a baked place: give it to --dem or --osm"
            )
        if fields["version"] > FORMAT_VERSION:
            raise SourceError(
                f"{self._name} is a baked place of version {fields['version']},"
                f" and this earth-view reads up to version {FORMAT_VERSION}: upgrade earth-view"
            )
        # A damaged root directory would otherwise show only with the first tile. No tile lies this deep.
        self._archive.get((self._archive.header["max_zoom"] + 1, 0, 0))
        return Metadata.model_validate_json(json.dumps(fields))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, LookupError, TypeError, EOFError, OverflowError, zlib.error) as error:
            # A broken gzip stream is an OSError too, but without a number.
            if isinstance(error, OSError) and error.errno:
                raise SourceError(f"cannot read {self._name}: {error.strerror}") from error
            reason = describe_errors(error) if isinstance(error, ValidationError) else error
            raise SourceError(f"{self._name} is damaged ({reason}): copy or bake it again") from error
