import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from terrain.layout import BRIDGE, CELLS, CUT, LOADING, OUTSIDE, ROAD, TERRAIN, TUNNEL, WATER
from terrain.sampling.resident_tiles import NO_TILE, TILES_ACROSS, GroundTile, ResidentTiles, tile_key
from terrain.sampling.sampler import ground_height, has_data, missing_tile, surface_at, surfaces_at
from tests.support.worlds import Field
from water.sampler import DRY, water_at

metres = st.floats(-1500, 1500)
tiles = st.tuples(st.integers(0, TILES_ACROSS - 1), st.integers(0, TILES_ACROSS - 1))


def tile_with(cell_surface, *layers):
    """Level at 10 m. Each layer is a (surface, height) triangle over the first cell's north-east half."""
    tile = GroundTile.uniform(TERRAIN, 10.0)
    tile.cell_surfaces[0, 0] = cell_surface
    tile.starts[1:] = len(layers)
    return tile._replace(
        triangles=np.array([[(0, 0, h), (1, 1, h), (1, 0, h)] for _, h in layers], np.float32),
        triangle_surfaces=np.array([surface for surface, _ in layers], np.int8),
    )


def atlas_of(tile):
    resident = ResidentTiles()
    resident.add(tile_key(0, 0), tile)
    return resident.arrays


@given(metres, metres, st.floats(-1, 1), st.floats(-1, 1), st.floats(-84, 84))
def test_a_plane_is_sampled_to_the_millimetre(east, north, east_slope, north_slope, latitude):
    field = Field(lambda e, n: 500 + east_slope * e + north_slope * n, latitude=latitude)
    field.load_around(east, north)
    expected = TERRAIN, 500 + east_slope * east + north_slope * north
    assert ground_height(field.ground, east, -north, math.inf) == approx(expected, abs=1e-3)


def test_a_cell_is_split_from_north_west_to_south_east():
    tile = GroundTile.uniform(TERRAIN)
    tile.heights[0, 1] = 8.0
    heights = [surface_at(atlas_of(tile), u, v, math.inf, True)[1] for u, v in [(0.75, 0.25), (0.25, 0.75)]]
    assert heights == [4.0, 0.0]


@pytest.mark.parametrize(
    ("below", "expected"),
    [
        (math.inf, (BRIDGE, 20)),
        (20.0, (BRIDGE, 20)),
        (19.0, (WATER, 10)),
        (5.0, (TUNNEL, 2)),
        (0.0, (TUNNEL, 2)),
    ],
)
def test_the_highest_surface_under_a_height_is_found_or_else_the_lowest(below, expected):
    resident = atlas_of(tile_with(WATER, (BRIDGE, 20), (TUNNEL, 2)))
    assert surface_at(resident, 0.7, 0.2, below, True) == approx(expected)


def test_a_bridge_does_not_hide_the_water_under_it():
    assert surface_at(atlas_of(tile_with(WATER, (BRIDGE, 20))), 0.7, 0.2, math.inf, False) == (WATER, 10)


def test_a_cut_cell_has_ground_only_on_its_triangles():
    resident = atlas_of(tile_with(CUT, (ROAD, 11)))
    assert surface_at(resident, 0.7, 0.2, math.inf, True) == approx((ROAD, 11))
    assert surface_at(resident, 0.2, 0.7, math.inf, True) == approx((OUTSIDE, math.nan), nan_ok=True)


@pytest.mark.parametrize(
    "point", [(1.0, -1.0), (1.0, 1e12), (math.nan, 1.0), (1.0, math.nan), (math.inf, 1.0)]
)
def test_a_point_off_the_map_is_outside(point):
    assert surface_at(atlas_of(GroundTile.uniform(TERRAIN)), *point, math.inf, True)[0] == OUTSIDE


@given(st.lists(tiles, min_size=2, max_size=40, unique=True))
def test_a_batch_finds_each_resident_tile_and_no_other(addresses):
    resident = ResidentTiles()
    for number, address in enumerate(addresses[1:]):
        resident.add(tile_key(*address), GroundTile.from_bytes(tile_with(CUT, (ROAD, number)).to_bytes()))
    count = len(addresses)
    cells = np.array(addresses) * CELLS + (0.7, 0.2)
    surfaces, heights = np.empty(count, np.int8), np.empty(count)
    surfaces_at(resident.arrays, cells, np.full(count, np.inf), True, surfaces, heights)
    assert surfaces.tolist() == [LOADING] + [ROAD] * (count - 1)
    assert heights[1:] == approx(np.arange(count - 1))


def test_water_is_told_from_dry_land_from_loading_and_from_beyond_the_data():
    field = Field(33.0, lambda east, north: np.where(east < 0, WATER, TERRAIN), bounds=(-9e3, 0, 9e3, 9e3))
    field.load_around(0, 0)
    states = [water_at(field.ground, x, z) for x, z in [(-1.0, -1.0), (1.0, -1.0), (5e3, -1.0), (-1.0, 1.0)]]
    assert [state for state, _ in states] == [WATER, DRY, LOADING, OUTSIDE]
    assert [level for _, level in states] == approx([33, math.nan, math.nan, math.nan], nan_ok=True)


@given(metres, metres, st.floats(1, 900), st.floats(0, math.tau))
def test_once_no_tile_is_missing_nothing_in_reach_is_loading(x, z, radius, angle):
    field = Field(latitude=62.0)
    while (key := missing_tile(field.ground, x, z, radius)) != NO_TILE:
        field.load(key)
    rim = x + radius * math.sin(angle), z + radius * math.cos(angle)
    assert ground_height(field.ground, *rim, math.inf) == (TERRAIN, 0)


def test_the_outline_of_the_data_is_known_without_tiles():
    ground = Field(bounds=(-1000, -500, 2000, 800)).ground
    inside = [(-995.0, 0.0), (1995.0, 0.0), (0.0, 495.0), (0.0, -795.0)]
    assert all(has_data(ground, x, z) for x, z in inside)
    assert not any(has_data(ground, 1.02 * x, 1.02 * z) for x, z in inside)
