"""The tiles of a sketch, built in this process."""

import mercantile
import numpy as np
import pyproj

from earth_view.places.place import SourceOptions, find_place
from earth_view.tiles.content import TileContent
from earth_view.tiles.sources import Sources
from earth_view.tiles.summary import ensure_index
from terrain.caching.disk import DiskCache
from terrain.sources.osm.index import FeatureIndex
from terrain.sources.remote.fetch import Fetcher
from tests.support.places import Sketch
from tests.support.tiles import tiles_around

_TO_DEGREES = pyproj.Transformer.from_crs(3857, 4326, always_xy=True)


def sketch_on_a_corner(folder):
    """Four tiles meet at its origin."""
    longitude, latitude = mercantile.ul(17112, 11525, 15)
    return Sketch(folder, latitude=latitude, longitude=longitude)


def contents_of(sketch, cache, reach=300):
    sketch.write_osm()
    place = find_place(sketch.folder, Fetcher(DiskCache(cache, 1 << 30), offline=True), SourceOptions())
    sources = Sources.open(place, FeatureIndex.open(ensure_index(place)))
    return [TileContent(sources, tile) for tile in tiles_around(sketch, reach, 15)]


def in_metres(sketch, points):
    """Map points as the sketch's (east, north)."""
    return np.column_stack(sketch.local(*_TO_DEGREES.transform(*points.T)[::-1]))
