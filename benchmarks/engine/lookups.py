"""Heights, water and Terrarium tiles, on Vágar in the Faroes."""

import io
import math
import warnings
from collections.abc import Iterator

import mercantile
import numpy as np
import osmium
import pyproj
import rasterio
import shapely
from PIL import Image
from rio_tiler.errors import NoOverviewWarning
from rio_tiler.io import Reader
from scipy.ndimage import map_coordinates

from benchmarks.engine.rows import Row, race, rate
from benchmarks.places import SHARED, open_place
from earth_view.places.place import SourceOptions, find_place
from earth_view.runtime.resources import cache_folder
from earth_view.tiles.feed import keys_around
from earth_view.tiles.products.terrarium import terrain_png
from earth_view.tiles.summary import open_sources
from sim.core import WorldCore
from terrain.arrays import Floats, Geometry
from terrain.caching.disk import DEFAULT_LIMIT, DiskCache
from terrain.geodesy.frame import Frame
from terrain.kernels.jit import kernel
from terrain.sampling.sampler import Ground, ground_height
from terrain.sources.remote.fetch import Fetcher
from water.sampler import water_at

_FOLDER = SHARED / "places/faroe"
# In Sørvágsvatn. The square about it takes in the airport, three villages and their roads.
_MIDDLE = {"latitude": 62.045, "longitude": -7.232}
_HALF_SIDE, _POINTS, _SLOW_POINTS = 4000.0, 1_000_000, 5_000
_TILES_A_ROUND = 6


@kernel
def _heights(ground: Ground, x: Floats, z: Floats, found: Floats) -> None:
    for i in range(len(x)):
        found[i] = ground_height(ground, x[i], z[i], math.inf)[1]


@kernel
def _levels(ground: Ground, x: Floats, z: Floats, found: Floats) -> None:
    for i in range(len(x)):
        found[i] = water_at(ground, x[i], z[i])[1]


def lookups() -> Iterator[Row]:
    frame, rng, found = Frame(**_MIDDLE), np.random.default_rng(0), np.empty(_POINTS)
    with open_place("faroe") as earth, rasterio.open(next(_FOLDER.glob("*.tif"))) as dem:
        terrain, feed = earth.place_data.new_terrain()
        feed.load(keys_around(frame.anchor, 1.01 * _HALF_SIDE))
        ground, raster = WorldCore(frame, terrain).ground, dem.read(1).astype(np.float32)
        to_dem = pyproj.Transformer.from_crs(4326, dem.crs, always_xy=True).transform

        def height_row(name: str, x: Floats, z: Floats) -> Row:
            pixels = np.array((~dem.transform @ to_dem(*frame.to_positions(x, z)[::-1]))[::-1]) - 0.5
            return race(
                f"ground_height, {name}",
                "points/s",
                lambda: rate(_POINTS, lambda: _heights(ground, x, z, found)),
                "scipy map_coordinates",
                lambda: rate(_POINTS, lambda: map_coordinates(raster, pixels, order=1)),
                1,
            )

        x, z = rng.uniform(-_HALF_SIDE, _HALF_SIDE, (2, _POINTS))
        yield height_row("at random", x, z)
        # A spiral, with about 30 cm from one point to the next.
        share = np.sqrt(np.linspace(0, 1, _POINTS))
        yield height_row("along a path", *(_HALF_SIDE * share * f(150 * share) for f in (np.sin, np.cos)))

        latitude, longitude = frame.to_positions(x, z)
        few = np.column_stack(to_dem(longitude[:_SLOW_POINTS], latitude[:_SLOW_POINTS])).tolist()
        yield race(
            "ground_height, through Earth",
            "points/s",
            lambda: rate(_POINTS, lambda: earth.ground_height(latitude=latitude, longitude=longitude)),
            "rasterio.sample",
            lambda: rate(_SLOW_POINTS, lambda: list(dem.sample(few))),
            200,
        )

        lake = shapely.transform(_lake(), lambda at: np.column_stack(frame.to_locals(at[:, 1], at[:, 0])))
        shapely.prepare(lake)
        x, z = rng.uniform(lake.bounds[:2], lake.bounds[2:], (_POINTS, 2)).T.copy()
        yield race(
            "water_at",
            "points/s",
            lambda: rate(_POINTS, lambda: _levels(ground, x, z, found)),
            "shapely.contains_xy",
            lambda: rate(_POINTS, lambda: shapely.contains_xy(lake, x, z)),
            3,
        )


def terrarium() -> Iterator[Row]:
    """No tile is made twice, and both have the DEM open already."""
    fetcher = Fetcher(DiskCache(cache_folder(None), DEFAULT_LIMIT), offline=True)
    place = find_place(_FOLDER, fetcher, SourceOptions())
    sources = open_sources(place)
    tiles = list(mercantile.tiles(-7.4, 62.0, -6.5, 62.25, 12))
    np.random.default_rng(0).shuffle(tiles)
    ours, theirs = iter(tiles), iter(tiles)
    warnings.simplefilter("ignore", NoOverviewWarning)
    with Reader(str(next(_FOLDER.glob("*.tif")))) as reader:

        def peer_tile(tile: mercantile.Tile) -> None:
            image = reader.tile(
                *tile, tilesize=256, resampling_method="bilinear", reproject_method="bilinear"
            )
            counts = np.rint((image.data[0] + 32768.0) * 256).astype(np.int64)
            pixels = (counts[..., None] >> (16, 8, 0)).astype(np.uint8)
            Image.fromarray(pixels).save(io.BytesIO(), "PNG", compress_level=3)

        each = range(_TILES_A_ROUND)
        yield race(
            "Cold Terrarium tile",
            "tiles/s",
            lambda: rate(len(each), lambda: [terrain_png(sources, next(ours)) for _ in each]),
            "rio-tiler",
            lambda: rate(len(each), lambda: list(map(peer_tile, (next(theirs) for _ in each)))),
            1,
        )


def _lake() -> Geometry:
    """As the map has it."""
    reader = osmium.FileProcessor(next(_FOLDER.glob("*.pbf"))).with_areas()
    waters = reader.with_filter(osmium.filter.TagFilter(("natural", "water")))
    factory, middle = osmium.geom.WKBFactory(), shapely.Point(_MIDDLE["longitude"], _MIDDLE["latitude"])
    areas = (x for x in waters if isinstance(x, osmium.osm.Area))
    shapes = [shapely.from_wkb(factory.create_multipolygon(area)) for area in areas]
    return max((shape for shape in shapes if shape.distance(middle) < 0.01), key=shapely.area)
