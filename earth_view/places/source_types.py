"""The contract of a source, and all the types there are. docs/extending.md shows how to add one.

Raster files and OpenStreetMap extracts are not among them, since a place merges all its files of each kind.
"""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Self

from terrain.arrays import Geometry
from terrain.elevation.overlay import HeightField
from terrain.elevation.tiled import TiledElevation
from terrain.errors import InvalidInputError
from terrain.sources.osm.source import FeatureSource
from terrain.sources.osm.stack import StackedFeatures
from terrain.sources.remote.fetch import Fetcher, host_of, is_url
from terrain.sources.remote.overpass import OverpassFeatures
from terrain.sources.remote.ranges import file_name
from terrain.sources.remote.tilesets import WORLD, TileSet, describe_tiles, is_tile_set
from terrain.sources.vector.features import VectorFeatures
from terrain.sources.vector.store import VectorStore, check_schema

# The zoom at which vector tile sets usually end, for one that does not say.
_DEEPEST_MAP = 14


class Source(ABC):
    """Describes some data, and is pickled for each worker process, which calls its `open`.

    Attributes:
        location: What the user gave to `--dem` or `--osm`.
        name: For messages. It leaves out the rest of a URL, which may hold a key.
        version: Anything whose `repr` changes when the data does, so that cached tiles are built again.
        attribution: The credit that the data's licence asks for.
        area: Where it has data, in map units.
        is_archive: It is one file, which its host means to be read in any amount.
    """

    version: object = None
    attribution: str | None = None
    area: Geometry = WORLD
    is_archive = False

    def __init__(self, location: str) -> None:
        self.location, self.name = location, host_of(location) if is_url(location) else location

    @staticmethod
    @abstractmethod
    def accepts(location: str) -> bool:
        """Return whether a location is of this type."""

    @classmethod
    def describe(cls, location: str, fetcher: Fetcher) -> Self:
        """Return the source at a location, as the place opens. Raise `SourceError` if it cannot be read."""
        return cls(location)


class ElevationSource(Source):
    @abstractmethod
    def open(self, fetcher: Fetcher) -> HeightField:
        """Return its heights. Any HTTP goes through `fetcher`, which caches it and obeys `--offline`."""


class MapSource(Source):
    @abstractmethod
    def open(self, fetcher: Fetcher, below: FeatureSource | None, files: FeatureSource) -> FeatureSource:
        """Return its features, laid over those of the sources `below`. `files` has the place's extracts."""


class TileSource(Source):
    accepts = staticmethod(is_tile_set)

    def __init__(self, tiles: TileSet) -> None:
        self.tiles, self.location, self.name, self.version = tiles, tiles.location, tiles.name, tiles.key
        self.attribution, self.area, self.is_archive = tiles.attribution, tiles.area, tiles.is_listed


class ElevationTiles(TileSource, ElevationSource):
    @classmethod
    def describe(cls, location: str, fetcher: Fetcher) -> Self:
        if (tiles := describe_tiles(location, fetcher)).is_vector:
            raise InvalidInputError(f"{tiles.name} holds map features: give it to --osm")
        return cls(tiles)

    def open(self, fetcher: Fetcher) -> HeightField:
        return TiledElevation(self.tiles, fetcher)


class VectorTiles(TileSource, MapSource):
    @classmethod
    def describe(cls, location: str, fetcher: Fetcher) -> Self:
        name = file_name(location) if is_url(location) and "{z}" not in location else ""
        if {".osm", ".pbf", ".o5m"}.intersection(Path(name.lower()).suffixes):
            raise InvalidInputError(f"--osm: {name} cannot be streamed: download it first")
        if (tiles := describe_tiles(location, fetcher, deepest=_DEEPEST_MAP)).is_vector is False:
            raise InvalidInputError(f"{tiles.name} holds images: give it to --dem")
        check_schema(tiles, fetcher)
        return cls(tiles)

    def open(self, fetcher: Fetcher, below: FeatureSource | None, files: FeatureSource) -> FeatureSource:
        own = VectorFeatures(VectorStore(self.tiles, fetcher))
        return StackedFeatures(own, below, own.mapped_area) if below else own


class Overpass(MapSource):
    @staticmethod
    def accepts(location: str) -> bool:
        return is_url(location) and file_name(location) == "interpreter"

    def open(self, fetcher: Fetcher, below: FeatureSource | None, files: FeatureSource) -> FeatureSource:
        # Of several servers, only the last is asked.
        if isinstance(below, OverpassFeatures):
            return below
        return OverpassFeatures(self.location, fetcher, below or files, with_land=not below)


# A location goes to the first type that accepts it. Where sources overlap, that of an earlier type wins.
SOURCE_TYPES: list[type[Source]] = [Overpass, VectorTiles, ElevationTiles]
