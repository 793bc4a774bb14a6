"""Made-up hills under a real map, as a terrain model or as a surface model, and what is made of each."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyproj
import rasterio
import shapely
from affine import Affine
from rasterio.features import rasterize
from scipy import ndimage

from benchmarks.audit.place import local_place
from earth_view import Earth
from earth_view.places.place import SourceOptions
from earth_view.tiles.summary import open_sources
from terrain.arrays import Floats, Geometry, lattice
from terrain.geodesy.mercator import around, to_map
from terrain.sources.osm.features import FeatureKind, cover_of
from terrain.sources.osm.storeys import tagged_height

# In metres from the middle: where the DEM ends, and where the ground is measured.
_HALF, _MEASURED = 1950, 780
# In metres. The land is shaped near roads, water and car parks, so it is measured this far from them.
_CLEAR = 25.0
# The hills are waves of these lengths in metres, each as high as a share of its length.
_WAVES = np.geomspace(140, 4000, 24)
# In metres: the heights of buildings that have none in the map, and of stands of trees, with their scatter.
_BUILDINGS, _STANDS, _CROWNS = (5.0, 20.0), (12.0, 26.0), 3.0


class Errors(NamedTuple):
    """Root mean squares, in metres."""

    added: float
    left: float


class KnownTerrain:
    """`steepness` is about the mean slope. The map is a file or a tile set."""

    def __init__(self, osm: Path, latitude: float, longitude: float, steepness: float, cache: Path) -> None:
        self._osm, self._cache, self._steepness = osm, cache, steepness
        self._local = pyproj.Proj(proj="aeqd", lat_0=latitude, lon_0=longitude, datum="WGS84")
        self._bounds = around(to_map(latitude=latitude, longitude=longitude), _HALF)
        self._random = np.random.default_rng(1)
        self._angles, *self._phases = self._random.uniform(0, 2 * np.pi, (3, len(_WAVES)))

    def errors(self, pixel: int, *, has_clutter: bool) -> Errors:
        """Of the file as it is, and of the ground."""
        steps = np.arange(-_HALF, _HALF) + 0.5
        heights = self._hills(steps, -steps)
        with tempfile.TemporaryDirectory() as scratch:
            dem = Path(scratch, "dem.tif")
            self._write(dem, heights, _HALF // 10)
            shapes = self._shapes(dem)
            self._write(dem, heights + self._clutter(shapes) if has_clutter else heights, pixel)
            steps = np.arange(-_MEASURED, _MEASURED, 13.0)
            points, truth = lattice(steps, steps), self._hills(steps, steps).ravel()
            shaped = [
                shape for kind, shape, _ in shapes if kind not in (FeatureKind.BUILDING, FeatureKind.COVER)
            ]
            near = shapely.STRtree(shaped).query(shapely.points(points), "dwithin", _CLEAR)[0]
            east, north = np.delete(points, near, axis=0).T
            longitude, latitude = self._local(east, north, inverse=True)
            with rasterio.open(dem) as raster:
                cells = (points * (1, -1) + _HALF) / pixel - 0.5
                own = ndimage.map_coordinates(raster.read(1), cells.T[::-1], order=1)
            with Earth.open(dem=dem, osm=self._osm, offline=True, cache=self._cache) as earth:
                found = earth.ground_height(latitude=latitude, longitude=longitude)
        misses = np.delete(own - truth, near), found - np.delete(truth, near)
        return Errors(*(float(np.sqrt(np.mean(each**2))) for each in misses))

    def _hills(self, east: Floats, north: Floats) -> Floats:
        """By row and column."""
        across, along = 2 * np.pi / _WAVES * [np.cos(self._angles), np.sin(self._angles)]
        rows, columns = np.outer(north, along) + self._phases[0], np.outer(east, across) + self._phases[1]
        amplitudes = self._steepness * _WAVES / np.pi / np.sqrt(len(_WAVES))
        return np.asarray(700 + (np.sin(rows) * amplitudes) @ np.sin(columns).T, np.float32)

    def _shapes(self, dem: Path) -> list[tuple[FeatureKind, Geometry, float | None]]:
        """In local metres, each with its mapped height. Of the covers, only forests."""
        to_local = pyproj.Transformer.from_crs(3857, self._local.crs, always_xy=True).transform
        sources = open_sources(local_place(None, self._cache, SourceOptions([str(dem)], [str(self._osm)])))
        return [
            (kind, shapely.transform(x.shape, to_local, interleaved=False), tagged_height(x.tags))
            for kind in (
                FeatureKind.COVER,
                FeatureKind.BUILDING,
                FeatureKind.ROAD,
                FeatureKind.WATER,
                FeatureKind.WATERWAY,
                FeatureKind.PAVING,
            )
            for x in sources.index.query(kind, self._bounds)
            if kind != FeatureKind.COVER or cover_of(x.tags) == "forest"
        ]

    def _clutter(self, shapes: list[tuple[FeatureKind, Geometry, float | None]]) -> Floats:
        """At a metre to the pixel, with heights that the map does not tell."""
        layout = {"out_shape": (2 * _HALF,) * 2, "transform": _transform(1), "dtype": "float32"}
        woods, roofs = (
            rasterize(
                [(x, height or self._random.uniform(*usual)) for own, x, height in shapes if own == kind],
                **layout,
            )
            for kind, usual in ((FeatureKind.COVER, _STANDS), (FeatureKind.BUILDING, _BUILDINGS))
        )
        crowns = self._random.normal(0, _CROWNS, (_HALF // 5,) * 2).repeat(10, axis=0).repeat(10, axis=1)
        return np.asarray(np.maximum(roofs, (woods + crowns) * (woods > 0)))

    def _write(self, path: Path, heights: Floats, pixel: int) -> None:
        size = 2 * _HALF // pixel
        layout = {"width": size, "height": size, "count": 1, "dtype": "float32", "tiled": True}
        with rasterio.open(path, "w", crs=self._local.crs, transform=_transform(pixel), **layout) as raster:
            raster.write(heights.reshape(size, pixel, size, pixel).mean(axis=(1, 3)), 1)


def _transform(pixel: int) -> Affine:
    return Affine(pixel, 0, -_HALF, 0, -pixel, _HALF)
