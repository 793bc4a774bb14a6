"""The kernels and packed structures under the tile builders, beside plain ways to get the same."""

import json
import sqlite3
from array import array

import numpy as np
import pytest
import shapely
from scipy import ndimage, optimize, sparse

from terrain.data_files import DATA
from terrain.elevation.interpolation import interpolate_in
from terrain.geodesy.mercator import from_degrees
from terrain.roads.grading.cholesky import solve_in_order
from terrain.roads.grading.least_squares import Limits, solve_within
from terrain.sources.countries import country_at
from terrain.sources.osm.features import FeatureKind
from terrain.sources.osm.pages import read_pages, write_pages


@pytest.mark.parametrize("seed", range(8))
def test_a_sparse_solve_is_the_dense_one(seed):
    random = np.random.default_rng(seed)
    size = int(random.integers(1, 120))
    rows = sparse.random(2 * size, size, density=min(2 / size, 1), random_state=seed, format="csr")
    system, load = (rows.T @ rows + 1e-3 * sparse.identity(size)).tocsr(), random.normal(size=size)
    assert solve_in_order(system, load) == pytest.approx(np.linalg.solve(system.toarray(), load), rel=1e-8)


@pytest.mark.parametrize("seed", range(4))
def test_limits_that_tie_distant_unknowns_give_the_least_cost_that_a_general_solver_finds(seed):
    random, size = np.random.default_rng(seed), 30
    plain = np.vstack([np.eye(size), 3 * np.diff(np.eye(size), axis=0)])
    wanted = np.append(random.normal(0, 3, size), np.zeros(size - 1))
    ties = 10 * (np.eye(size)[:8] - np.eye(size)[random.integers(8, size, 8)])
    found = solve_within(
        sparse.csr_matrix(plain.T @ plain),
        plain.T @ wanted,
        [Limits(sparse.csr_matrix(ties), np.full(8, 20.0))],
    )
    best = optimize.least_squares(
        lambda x: np.append(plain @ x - wanted, np.maximum(20 - ties @ x, 0)), np.zeros(size), ftol=1e-12
    )
    assert found == pytest.approx(best.x, abs=5e-3)


def test_a_point_near_a_border_has_the_first_country_whose_outline_holds_it():
    codes = [country.get("code", "") for country in json.loads((DATA / "countries.json").read_bytes())]
    borders = shapely.get_parts(shapely.from_geojson((DATA / "borders.json").read_bytes()))
    # All of Liechtenstein, with Switzerland and Austria to its sides.
    points = np.random.default_rng(0).uniform((9.45, 47.04), (9.66, 47.28), (400, 2))
    wanted = [codes[shapely.intersects_xy(borders, *point).argmax()] for point in points]
    assert [country_at(point).code for point in from_degrees(points)] == wanted and len(set(wanted)) == 3


def test_points_far_apart_are_interpolated_from_small_windows():
    random, read = np.random.default_rng(0), []
    raster, positions = random.normal(size=(2000, 2000)).astype(np.float32), random.uniform(1, 1997, (40, 2))

    def window(columns, rows):
        read.append(len(columns) * len(rows))
        return raster[rows.start : rows.stop, columns.start : columns.stop]

    wanted = ndimage.map_coordinates(raster.astype(float), positions.T[::-1], order=1)
    assert interpolate_in(window, positions, False) == pytest.approx(wanted) and sum(read) < raster.size / 8


def test_smooth_interpolation_keeps_a_parabola():
    positions = np.random.default_rng(0).uniform(-50, 50, (200, 2))
    heights = interpolate_in(lambda xs, ys: np.add.outer(np.square(ys), 3 * np.array(xs)), positions, True)
    assert heights == pytest.approx(positions[:, 1] ** 2 + 3 * positions[:, 0])


@pytest.mark.parametrize("count", [0, 1, 3000])
def test_pages_find_just_the_boxes_that_touch(count):
    random, database = np.random.default_rng(count), sqlite3.connect(":memory:")
    low = random.uniform(-1e7, -1e7 + 5e4, (count, 2))
    boxes = np.hstack([low, low + random.lognormal(3, 2.5, (count, 2))])
    database.execute("CREATE TABLE features (id, kind, size, box)")
    database.executemany(
        "INSERT INTO features VALUES (?, 'road', 1.0, ?)", enumerate(array("d", x) for x in boxes)
    )
    write_pages(database, FeatureKind.ROAD)
    for corner in [*boxes[:20, 2:], *random.uniform(-1e7, -1e7 + 5e4, (20, 2))]:
        is_touched = (boxes[:, 2:] >= corner).all(axis=1) & (boxes[:, :2] <= corner + 900).all(axis=1)
        found = read_pages(database, FeatureKind.ROAD, (*corner, *(corner + 900)))
        assert sorted(found["id"]) == np.flatnonzero(is_touched).tolist()
