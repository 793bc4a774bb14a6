"""What to bake, in a form from which any process can open the same sources."""

import sys
import zlib
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from earth_view.places.place import Place, SourceOptions, find_place
from earth_view.runtime.resources import PACKAGE, ROOT, cache_folder, cache_key
from terrain.arrays import Bounds
from terrain.caching.disk import DiskCache
from terrain.errors import InvalidInputError
from terrain.geodesy.mercator import from_degrees
from terrain.sources.remote.fetch import Fetcher, host_of, is_loopback, is_url

# Another version of one of these may give other bytes.
_LIBRARIES = ("numba", "numpy", "pillow", "pyproj", "rasterio", "scipy", "shapely")
_WHY_NOT_PUBLIC = (
    "a bake never reads from a public server, whose terms forbid bulk downloads:"
    " use files, such as those of `earth-view download`"
)


@dataclass(frozen=True)
class Recipe:
    folder: Path | None
    options: SourceOptions
    cache: Path
    box: Bounds | None
    """In map units."""

    @classmethod
    def checked(
        cls, folder: Path | None, options: SourceOptions, cache: Path, bbox: Bounds | None
    ) -> "Recipe":
        """With absolute paths, since a worker has a working folder of its own."""
        if options.online:
            raise InvalidInputError(f"--online: {_WHY_NOT_PUBLIC}")
        dem, osm, bathymetry = (
            tuple(map(_local, locations)) for locations in (options.dem, options.osm, options.bathymetry)
        )
        options = replace(options, dem=dem, osm=osm, bathymetry=bathymetry)
        return cls(folder and folder.resolve(), options, cache, bbox and _box(bbox))

    def open(self) -> Place:
        # Offline, so that not even a redirect leads to a public server.
        fetcher = Fetcher(DiskCache(cache_folder(self.cache)), offline=True)
        place = find_place(self.folder, fetcher, self.options)
        for source in (*place.dem_sources, *place.map_sources):
            _local(source.location)
        return place

    def key(self, place: Place) -> str:
        """Names all that the tiles depend on."""
        tools = sys.version_info[:2], zlib.ZLIB_RUNTIME_VERSION, [version(name) for name in _LIBRARIES]
        code = ROOT / "terrain", ROOT / "water", PACKAGE / "tiles", PACKAGE / "baking", PACKAGE / "search"
        return cache_key(repr((place.fingerprint, self.box, tools)), *code)


def _local(location: str) -> str:
    if not is_url(location):
        path = Path(location).expanduser()
        # What names no file may be of a source type of its own.
        return str(path.resolve()) if path.exists() else location
    host = host_of(location)
    if not is_loopback(urlsplit(location).hostname or ""):
        raise InvalidInputError(f"{host} is not on this machine, and {_WHY_NOT_PUBLIC}")
    return location


def _box(bbox: Bounds) -> Bounds:
    west, south, east, north = bbox
    if not (-180 <= west < east <= 180 and -90 <= south < north <= 90):
        raise InvalidInputError(
            "--bbox: should have west before east within ±180 and south before north within ±90,"
            f" not {west:g},{south:g},{east:g},{north:g}"
        )
    west, south, east, north = from_degrees(np.reshape(bbox, (2, 2))).ravel().tolist()
    return west, south, east, north
