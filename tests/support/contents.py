"""The tiles of a sketch, built in this process."""

import mercantile
import numpy as np
import pyproj

from benchmarks.audit.place import local_place
from earth_view.tiles.content import TileContent
from earth_view.tiles.summary import open_sources
from tests.support.places import Sketch
from tests.support.tiles import tiles_around

_TO_DEGREES = pyproj.Transformer.from_crs(3857, 4326, always_xy=True)


def sketch_on_a_corner(folder):
    """Four tiles meet at its origin."""
    longitude, latitude = mercantile.ul(17112, 11525, 15)
    return Sketch(folder, latitude=latitude, longitude=longitude)


def contents_of(sketch, cache, reach=300):
    sketch.write_osm()
    sources = open_sources(local_place(sketch.folder, cache))
    return [TileContent(sources, tile) for tile in tiles_around(sketch, reach, 15)]


def in_metres(sketch, points):
    """Map points as the sketch's (east, north)."""
    return np.column_stack(sketch.local(*_TO_DEGREES.transform(*points.T)[::-1]))
