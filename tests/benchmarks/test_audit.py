"""The audit's targets, on Monaco and on the street extracts laid over hills."""

import gzip
import math
import re
import shutil

import mercantile
import numpy as np
import pytest

from benchmarks.audit.driver import drive
from benchmarks.audit.place import audit_place
from terrain.geodesy.mercator import to_map
from terrain.layout import PHYSICS_ZOOM, ROAD
from terrain.sampling.atlas import GroundTile, tile_of_key
from tests.support.places import Sketch

EXTRACTS = [
    "borough_sausage_links",
    "i5_exit_ramp",
    "leeds_cycleway",
    "neukolln",
    "northgate_dual_carriageway",
    "perth_peanut_roundabout",
    "quad_intersection",
    "tiny_roundabout",
]


def check(audit):
    checks = [fault.check for fault in audit.faults]
    assert not {"mesh", "edge", "buried"} & set(checks)
    assert checks.count("rough") <= 0.001 * sum(tile.major_points for tile in audit.tiles)
    assert max(audit.lake_spreads.values(), default=0) <= 0.01
    assert audit.drives
    assert np.mean([run.outcome == "finished" for run in audit.drives]) >= 0.98
    return checks


@pytest.mark.long
def test_monaco_meets_the_targets(shared, cache):
    check(audit_place(shared("places/monaco"), cache, routes=100))


@pytest.mark.parametrize("name", EXTRACTS)
@pytest.mark.long
def test_a_street_extract_meets_the_targets(shared, cache, tmp_path, name):
    path = shared(f"formats/streets/{name}.osm.gz")
    nodes = re.findall(
        r'<node [^>]*lat="([-\d.]+)" lon="([-\d.]+)"', gzip.decompress(path.read_bytes()).decode()
    )
    latitude, longitude = np.median(np.array(nodes, float), axis=0)
    sketch = Sketch(tmp_path, latitude=latitude, longitude=longitude)
    sketch.write_dem(
        lambda east, north: 60 + 8 * np.sin(east / 170) * np.cos(north / 230), bounds=(-900, -900, 900, 900)
    )
    shutil.copy(path, tmp_path)
    assert "crossing" not in check(audit_place(tmp_path, cache, routes=30, length=200.0))


@pytest.mark.parametrize(
    ("step", "climb", "outcome"), [(0, 0, "finished"), (1, 0, "stuck"), (0, 6, "wrong level")]
)
def test_the_driver_does_not_finish_a_broken_road(step, climb, outcome):
    tile = mercantile.tile(8.0, 47.0, PHYSICS_ZOOM)
    edge = to_map(latitude=47.0, longitude=mercantile.bounds(tile).east)
    route = np.array([(edge[0] + x, edge[1], 10.0 + climb * (x > 0), 14.0) for x in range(-150, 150)])
    run = drive(route, lambda key: GroundTile.uniform(ROAD, 10.0 + step * (tile_of_key(key)[0] > tile.x)))
    assert run.outcome == outcome
    assert (math.dist(run.point, edge) < 30) == bool(step or climb)
