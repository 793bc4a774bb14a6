"""The lines that are painted along a tile's roads, for bird's-eye masks."""

from collections.abc import Iterable

import mercantile
import numpy as np

from earth_view.tiles.map_queries import MapQueries
from earth_view.tiles.sources import Sources
from terrain.arrays import Bools, Bounds, Floats, with_heights
from terrain.caching.packing import pack
from terrain.geodesy.mercator import TileGrid
from terrain.roads.profiles import Profile
from terrain.scenery.markings import marking_part

# In metres. No line is farther from the middle of its road or runway.
_WIDEST_HALF = 30.0


class _GridWithMargin(TileGrid):
    """In the mesh, paint goes with the middle of its road. Here a tile needs all that lies in it."""

    @property
    def reach(self) -> Bounds:
        return self.padded(_WIDEST_HALF / self.scale)

    def holds(self, points: Floats) -> Bools:
        return np.asarray(((points > self.reach[:2]) & (points < self.reach[2:])).all(axis=-1))


def lane_lines(sources: Sources, tile: mercantile.Tile) -> bytes:
    grid = _GridWithMargin(tile)
    return _lines(grid, sources.profiles.within(grid.reach))


def from_queries(queries: MapQueries, tile: mercantile.Tile) -> bytes:
    grid = _GridWithMargin(tile)
    return _lines(grid, queries.within(grid.reach))


def _lines(grid: TileGrid, profiles: Iterable[Profile]) -> bytes:
    """One array of pieces, each as (u, v, height) at both ends."""
    # The paint stays at the height of its road's profile, which is a metre under the one that is offered.
    paint = marking_part(grid, list(profiles), lambda _, below: below - 1.0).corners
    # Both halves of a piece begin at one end of its diagonal, and have the other end in common.
    ends = np.concatenate([paint[:, [0, 1]], paint[:, [0, 2]]]).reshape(-1, 6)
    ends, counts = np.unique(ends, axis=0, return_counts=True)
    diagonals = ends[counts > 1].reshape(-1, 2, 3)
    return pack([with_heights(grid.to_cells(diagonals[..., :2]), diagonals[..., 2]).astype(np.float32)])
