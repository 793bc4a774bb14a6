"""Long flights over a streamed ocean, through many re-anchorings."""

import math

import numpy as np
import pyproj
import pytest
from pytest import approx

from earth_view import Earth
from earth_view.worlds.reports import publish
from sim.core import WorldCore
from tests.support.hosts import Host
from tests.support.tiles import height_image

GEOD = pyproj.Geod(ellps="WGS84")


@pytest.fixture(scope="module")
def ocean(cache):
    with (
        Host(bodies={"/0/0/0.png": height_image(np.full((256, 256), -50.0))}) as host,
        Earth.open(dem=host.url + "/{z}/{x}/{y}.png", cache=cache) as earth,
    ):
        yield earth


@pytest.mark.parametrize(
    ("latitude", "longitude", "heading", "kilometres"),
    [
        pytest.param(5.0, -30.0, 0.05, 500, marks=pytest.mark.long),
        (-16.8, 179.9, 1.3, 30),
        pytest.param(80.0, 10.0, 1.5, 16, marks=pytest.mark.long),
    ],
    ids=["500 km", "antimeridian", "80 north"],
)
def test_nothing_jumps_when_the_frame_moves(ocean, monkeypatch, latitude, longitude, heading, kilometres):
    view = ocean.view(latitude=latitude, longitude=longitude, heading=heading)
    first = view.set_mode("fly", speed=150.0)
    reanchor, pairs = WorldCore.reanchor, []

    def watched(world, x, z):
        publish(world.commons)
        before = view.report
        reanchor(world, x, z)
        publish(world.commons)
        pairs.append((before, view.report))

    monkeypatch.setattr(WorldCore, "reanchor", watched)
    sizes = []
    for _ in range(10):
        last = view.step(kilometres * 100 / 150)
        sizes.append(len(view._world.resident))

    assert len(pairs) >= kilometres // 5.1
    for (a, old), (b, new) in pairs:
        assert GEOD.inv(a.longitude, a.latitude, b.longitude, b.latitude)[2] < 1e-3
        assert (b.altitude, b.heading, b.pitch, b.roll) == approx(
            (a.altitude, a.heading, a.pitch, a.roll), abs=1e-6
        )
        assert new["velocity"] == approx(old["velocity"], abs=1e-4)
        for was, now in zip(old["waves"], new["waves"], strict=True):
            assert now[:4] == approx(was[:4], abs=1e-6)
            assert math.remainder(now[4] - was[4], math.tau) == approx(0, abs=1e-6)
    end = GEOD.fwd(longitude, latitude, math.degrees(heading), 1000 * kilometres)
    assert GEOD.inv(*end[:2], last.longitude, last.latitude)[2] < 0.02 * kilometres
    assert last.altitude == approx(first.altitude, abs=0.5)
    assert max(sizes) < 160
