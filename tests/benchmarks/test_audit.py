"""The audit's targets, on Monaco and on the street extracts laid over hills."""

import gzip
import math
import re
import shutil

import numpy as np
import pytest

from benchmarks.audit import ground
from benchmarks.audit.driver import drive
from benchmarks.audit.grades import stretches
from benchmarks.audit.known_terrain import KnownTerrain
from benchmarks.audit.place import audit_place
from benchmarks.places import TYROL
from earth_view import Earth
from earth_view.tiles.routing.models import RouteRequest
from terrain.geodesy.mercator import to_map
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
    assert not {"mesh", "edge", "buried", "signal", "green"} & set(checks)
    assert checks.count("rough") <= 0.001 * sum(tile.major_points for tile in audit.tiles)
    assert max(audit.lake_spreads.values(), default=0) <= 0.01
    assert checks.count("steep") <= 0.01 * audit.main_stretches
    assert audit.drives
    assert np.mean([run.outcome == "finished" for run in audit.drives]) >= 0.98
    return checks


@pytest.mark.long
def test_monaco_meets_the_targets(shared, cache):
    assert check(audit_place(shared("places/monaco"), cache, routes=100)).count("backed up") < 10


@pytest.mark.long
def test_innsbrucks_streets_are_about_level(shared, cache):
    shared("tiles/vector/openmaptiles-tyrol")
    with Earth.open(**TYROL, offline=True, cache=cache) as earth:
        assert max(ground.climb_and_fall(earth, *ends) for ends in ground.STREETS.values()) < 6


@pytest.mark.long
def test_the_road_to_triesenberg_climbs_steadily(shared, cache):
    shared("places/liechtenstein")
    road = ground.up_to_triesenberg(cache)
    assert road[-1, 2] - road[0, 2] > 380
    assert np.maximum(-np.diff(road[:, 2]), 0).sum() < 10
    assert stretches(road)[:, 2].max() < 0.14


@pytest.mark.long
def test_known_hills_come_out_from_under_a_real_town(shared, cache):
    shared("tiles/vector/openmaptiles-tyrol")
    terrain = KnownTerrain(*ground.MAPS["Innsbruck"], ground.STEEPNESS["hilly"], cache)
    added, left = terrain.errors(30, has_clutter=True)
    assert left < 0.4 * added
    assert terrain.errors(30, has_clutter=False).left < 0.3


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


@pytest.mark.parametrize(("is_broken", "outcome", "east"), [(False, "finished", 150), (True, "stuck", 0)])
def test_the_driver_does_not_finish_a_broken_road(tmp_path, visit, is_broken, outcome, east):
    sketch = Sketch(tmp_path)
    sketch.write_dem(10.0, bounds=(-300, -300, 300, 300))
    sketch.way([(-200, 0), (200, 0)], highway="primary", oneway="yes", lanes=1)
    earth = visit(sketch).earth
    for north in range(-75, 76, 15) if is_broken else ():
        earth.stamps.add("van", **sketch.at(0, north), scale=3.0)
    run = drive(
        earth, earth.place_data.route(RouteRequest([[*sketch.at(x, 0).values()] for x in (-150, 150)])), 10.0
    )
    assert run.outcome == outcome
    assert math.dist(run.point, to_map(**sketch.at(east, 0))) < 30
    assert run.bumped_at is run.unpaved_at is None
