"""Where a map has something standing in the way of traffic."""

import numpy as np
import shapely

from terrain.arrays import Bools, Floats, Geometry, Records, leftward
from terrain.geodesy.mercator import TileGrid

# Half a small car's length and width, and the heights that count, in metres. A graze closes no street.
_HALF_SIZE = np.array([1.9, 0.75])
_LOW, _HIGH = 0.4, 1.4
_CORNERS = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)])


def is_blocked(spots: Records, grid: TileGrid, solids: Floats, bays: Floats) -> Bools:
    """`solids` are a `GroundTile`'s, and `bays` rows of (x, y, height, heading) on the map."""
    triangles = shapely.polygons(grid.from_cells(solids[:, :3].astype(float)))
    obstacles = np.concatenate([triangles, _outlines(bays[:, :2], bays[:, 3], grid.scale)])
    bottoms, tops = np.vstack([solids[:, 3], bays[:, 2:3] + (0.0, _HIGH)]).T
    cars = _outlines(np.column_stack([spots["x"], spots["y"]]), spots["heading"], grid.scale)
    spot, obstacle = shapely.STRtree(obstacles).query(cars, "intersects")
    heights = spots["height"][spot]
    is_level = (bottoms[obstacle] < heights + _HIGH) & (tops[obstacle] > heights + _LOW)
    return np.isin(np.arange(len(spots)), spot[is_level])


def _outlines(points: Floats, headings: Floats, scale: float) -> Geometry:
    ahead = np.column_stack([np.sin(headings), np.cos(headings)])
    return shapely.polygons(
        points[:, None] + _CORNERS * _HALF_SIZE @ np.stack([ahead, leftward(ahead)], 1) / scale
    )
