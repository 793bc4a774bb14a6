"""The index of triangles by patch, against a search of them all."""

import numpy as np
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from terrain.layout import BRIDGE, CELLS, TERRAIN
from terrain.sampling.resident_tiles import GroundTile, ResidentTiles, tile_key
from terrain.sampling.sampler import surfaces_at


@given(st.integers(0, 2**32), st.integers(1, 100))
def test_every_triangle_over_a_point_is_found(seed, count):
    rng, cell = np.random.default_rng(seed), 5 * CELLS + 7
    # Half of the corners lie on the lines between patches.
    corners = np.where(
        rng.random((count, 3, 2)) < 0.5, rng.integers(0, 17, (count, 3, 2)) / 16, rng.random((count, 3, 2))
    )
    corners = (corners + np.array([7, 5])).astype(np.float32)
    shapes = shapely.polygons(corners)
    is_turned = shapely.is_ccw(shapely.get_exterior_ring(shapes))
    corners[is_turned] = corners[is_turned, ::-1]
    levels = np.arange(1, count + 1, dtype=np.float32)
    tile = GroundTile.uniform(TERRAIN)._replace(
        starts=(count * (np.arange(CELLS * CELLS + 1) > cell)).astype(np.int32),
        triangles=np.dstack([corners, np.repeat(levels[:, None], 3, 1)]),
        triangle_surfaces=np.full(count, BRIDGE, np.int8),
    )
    resident, points = ResidentTiles(), rng.random((300, 2)) + np.array([7, 5])
    for x in (1, 0):
        resident.add(tile_key(x, 0), tile)
    found = np.empty(300)
    surfaces_at(resident.arrays, points, np.full(300, np.inf), True, np.empty(300, np.int8), found)
    assert found == approx((shapely.contains_xy(shapes[:, None], *points.T) * levels[:, None]).max(axis=0))
