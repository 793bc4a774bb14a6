"""Heights as Terrarium images."""

import io

import mercantile
import numpy as np
import shapely
from affine import Affine
from PIL import Image
from rasterio.features import geometry_mask

from earth_view.tiles.sources import Sources
from terrain.arrays import Bools, Geometry, lattice
from terrain.geodesy.mercator import TileGrid
from terrain.layout import CELLS
from terrain.shapes import area_of

TERRAIN_TILE_SIZE = 256
_TERRARIUM_OFFSET = 32768


def terrain_png(sources: Sources, tile: mercantile.Tile) -> bytes:
    """Terrarium heights at the pixels' centres: the ground with its water levelled, and zero beyond it."""
    grid, sources = TileGrid(tile), sources.at_zoom(tile.z)
    steps = (np.arange(TERRAIN_TILE_SIZE) + 0.5) * (CELLS / TERRAIN_TILE_SIZE)
    points = grid.from_cells(lattice(steps, steps))
    spacing = grid.size / TERRAIN_TILE_SIZE
    heights, is_open = np.zeros(len(points)), _covered(sources.dem.footprint, grid)
    for body in sources.waters.within(grid.bounds, spacing):
        if (wet := is_open & _covered(body.shape, grid)).any():
            heights[wet], is_open[wet] = body.levels(points[wet]), False
    heights[is_open] = sources.dem.heights(points[is_open], spacing)
    counts = np.rint((heights + _TERRARIUM_OFFSET) * 256).astype(np.int64)
    pixels = (counts[:, None] >> (16, 8, 0)).astype(np.uint8).reshape(TERRAIN_TILE_SIZE, TERRAIN_TILE_SIZE, 3)
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "PNG", compress_level=3)
    return stream.getvalue()


def _covered(area: Geometry, grid: TileGrid) -> Bools:
    """Of a terrain tile's pixels, those whose centres lie in an area."""
    size, (west, _, _, north) = TERRAIN_TILE_SIZE, grid.bounds
    near = area_of(shapely.clip_by_rect(area, *grid.padded(grid.cell)))
    pixels = Affine(grid.size / size, 0, west, 0, -grid.size / size, north)
    if near.is_empty:
        return np.zeros(size * size, bool)
    return np.asarray(geometry_mask([near], (size, size), pixels, invert=True)).ravel()
