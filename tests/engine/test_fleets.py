import json
import math
import random

import numpy as np
import pyproj
import pytest
from pytest import approx

from earth_view import RefusedError
from earth_view.tiles.feed import GroundFeed, keys_around


def crowd(plain, **options):
    fleet, rng = plain.earth.fleet(**options), np.random.default_rng(5)
    fleet.scatter("sedan", 120, radius=220, **plain.sketch.at(0, 0))
    fleet.scatter("speedboat", 12, radius=50, **plain.sketch.at(0, -480))
    fleet.scatter("oh6", 8, radius=60, **plain.sketch.at(0, 0))
    fleet.control(throttle=rng.uniform(0.3, 1, 140), steering=rng.uniform(-0.2, 0.2, 140))
    return fleet


@pytest.fixture(scope="module")
def reference(plain):
    fleet = crowd(plain)
    fleet.step(6)
    return fleet.states()


def test_the_crowd_does_collide(plain, reference):
    fleet = crowd(plain, collisions=False)
    fleet.step(6)
    assert (np.hypot(fleet.states().x - reference.x, fleet.states().z - reference.z) > 1).sum() > 20


@pytest.mark.parametrize(("threads", "steps"), [(2, [6]), (3, [0.37] * 16 + [0.08]), (1, [1 / 120] * 720)])
def test_neither_threads_nor_step_sizes_change_a_bit(plain, reference, threads, steps):
    fleet = crowd(plain, threads=threads)
    for seconds in steps:
        fleet.step(seconds)
    assert fleet.states().tobytes() == reference.tobytes()


def test_nor_does_the_order_in_which_tiles_load(plain, reference, monkeypatch):
    load, around = GroundFeed.load, keys_around(plain.earth.view(**plain.sketch.at(0, 0)).frame, 1200)

    def load_more_and_shuffled(feed, keys):
        for key in random.Random(1).sample([*keys, *around], len(keys) + len(around)):
            load(feed, [key])

    monkeypatch.setattr(GroundFeed, "load", load_more_and_shuffled)
    fleet = crowd(plain)
    fleet.step(6)
    assert fleet.states().tobytes() == reference.tobytes()


def test_a_restored_fleet_goes_on_as_if_it_had_never_stopped(plain, reference):
    fleet, other = crowd(plain), plain.earth.fleet()
    fleet.step(2.504)
    other.restore(json.dumps(fleet.snapshot()))
    other.step(3.496)
    assert other.states().tobytes() == reference.tobytes()


def test_a_fleet_and_a_view_share_their_solvers(plain):
    start = plain.sketch.at(0, 0) | {"heading": 1.0, "altitude": 400}
    view, fleet = plain.earth.view(**plain.sketch.at(0, 0)), plain.earth.fleet()
    view.set_mode("fly", **start)
    fleet.add("p51d", **start)
    for each in (view, fleet):
        each.control(power=1, roll=0.1)
        each.step(5)
    plane, status = fleet.states(0), view.vehicle_status()
    for name in ("latitude", "longitude", "altitude", "heading", "airspeed"):
        assert plane[name] == approx(getattr(status, name), abs=1e-7)


def test_states_are_true_to_the_ellipsoid(plain):
    fleet, start = plain.earth.fleet(), plain.sketch.at(6000, 0)
    fleet.add("sedan", **plain.sketch.at(-6000, 0))
    plane = fleet.add("p51d", **start, altitude=400, airspeed=100)
    fleet.step(5)
    end = fleet.states(plane)
    bearing, _, metres = pyproj.Geod(ellps="WGS84").inv(
        *reversed(start.values()), end.longitude, end.latitude
    )
    assert (math.radians(bearing), metres) == (approx(0, abs=1e-4), approx(500, abs=1))


def test_one_that_is_spread_too_widely_is_refused_with_the_limit(plain):
    fleet = plain.earth.fleet()
    fleet.add("sedan", **plain.sketch.at(0, 0))
    with pytest.raises(RefusedError, match=r"48 km across, and this one needs 60\.0 km"):
        fleet.add("sedan", **plain.sketch.at(60_000, 0))
    with pytest.raises(RefusedError, match="there is room in the lanes for"):
        fleet.scatter("van", 500, radius=100, **plain.sketch.at(0, 0))
    assert len(fleet) == 1
