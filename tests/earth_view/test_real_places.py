"""Fly, drive, boat and ask over HTTP alone, checked against the raw files."""

import math
from typing import NamedTuple

import httpx
import numpy as np
import pyproj
import pytest
import shapely
from pytest import approx

from tests.support.raw import metres_from, raw_heights, raw_way


class Known(NamedTuple):
    """The lake's figures are from the place's SOURCE.txt."""

    name: str
    shore: tuple[float, float]
    lake: int
    level: float
    keeps_left: bool
    streets: list[tuple[float, float]]


FAROE = Known(
    "faroe",
    (62.055, -7.235),
    45676892,
    33.0,
    False,
    [(62.0712, -7.3050), (62.0540, -7.1520), (62.0490, -7.1950)],
)
RUTLAND = Known(
    "rutland",
    (52.6558, -0.6233),
    3554661,
    82.9,
    True,
    [(52.670, -0.727), (52.588, -0.723), (52.674, -0.660), (52.632, -0.683)],
)


@pytest.fixture(params=[FAROE, pytest.param(RUTLAND, marks=pytest.mark.long)], ids=lambda known: known.name)
def known(request):
    return request.param


@pytest.fixture
def folder(shared, known):
    return shared(f"places/{known.name}")


@pytest.fixture
def api(serve, folder):
    with httpx.Client(base_url=f"{serve(folder)}/api", timeout=120) as client:
        yield lambda method, path, **more: client.request(method, path, **more).raise_for_status().json()


def start(api, point, mode, heading=0.0, **conditions):
    body = {"latitude": point[0], "longitude": point[1], "heading": heading, "clock": "manual", **conditions}
    view = f"/views/{api('POST', '/views', json=body)['id']}"
    return view, api("POST", f"{view}/mode", json={"mode": mode})


@pytest.mark.parametrize("heading", [0.0, 1.5, 5.0])
@pytest.mark.long
def test_a_flight_starts_trimmed_and_clear_of_the_terrain_ahead(api, folder, known, heading):
    view, plane = start(api, known.shore, "fly", heading)
    assert (plane["latitude"], plane["longitude"], plane["heading"]) == approx(
        (*known.shore, heading), abs=1e-6
    )
    later = api("POST", f"{view}/step", json={"seconds": 45})
    assert (later["altitude"], later["airspeed"]) == approx((plane["altitude"], plane["airspeed"]), abs=0.5)
    ends = plane["longitude"], plane["latitude"], later["longitude"], later["latitude"]
    bearing, _, distance = pyproj.Geod(ellps="WGS84").inv(*ends)
    assert distance == approx(45 * plane["airspeed"], rel=1e-3)
    assert math.remainder(math.radians(bearing) - heading, math.tau) == approx(0, abs=1e-3)
    under = raw_heights(folder, *np.linspace(ends[:2], ends[2:], 400).T)
    assert plane["altitude"] > np.nanmax(under) + 100
    assert api("GET", "/vehicleStatus") == later


def test_a_car_starts_on_its_country_s_side_of_a_mapped_road(api, folder, known):
    two_way = 0
    for point in known.streets:
        view, car = start(api, point, "drive")
        lane = api("GET", "/nearestLane", params={"lat": point[0], "lon": point[1]})
        tags, nodes = raw_way(folder, lane["wayId"])
        assert "highway" in tags
        way, here = metres_from(car, nodes), shapely.Point(0, 0)
        along = way.project(here)
        spot, before, after = (way.interpolate(max(along + d, 0)).coords[0] for d in (0, -0.2, 0.2))
        ahead = math.sin(car["heading"]), math.cos(car["heading"])
        agreement = np.dot(ahead, np.subtract(after, before)) / math.dist(after, before)
        assert abs(agreement) > 0.98
        if tags.get("oneway") == "yes":
            assert agreement > 0
        else:
            two_way += 1
            leftward = ahead[1] * spot[0] - ahead[0] * spot[1]
            assert 0.3 < (leftward if known.keeps_left else -leftward) < 4
        assert car["altitude"] == approx(raw_heights(folder, [car["longitude"]], [car["latitude"]])[0], abs=5)
        api("PATCH", f"{view}/controls", json={"throttle": 1})
        moved = api("POST", f"{view}/step", json={"seconds": 1.5})
        assert moved["speed"] > 2
        assert api("GET", "/vehicleStatus") == moved
    assert two_way >= 2


def test_a_boat_floats_at_the_lake_s_level_and_drifts_on_its_waves(api, folder, known):
    water = {"waves": [{"amplitude": 0.3, "wavelength": 40, "speed": 8}], "current": [0.1, 0.0]}
    view, boat = start(api, known.shore, "boat", water=water)
    lake = shapely.Polygon(raw_way(folder, known.lake)[1])
    assert shapely.contains_xy(lake, boat["longitude"], boat["latitude"])
    api("PATCH", f"{view}/controls", json={"throttle": 1})
    assert api("POST", f"{view}/step", json={"seconds": 8})["speed"] > 6
    api("PATCH", f"{view}/controls", json={"throttle": 0})
    api("POST", f"{view}/step", json={"seconds": 90})
    drift = [api("POST", f"{view}/step", json={"seconds": 0.25}) for _ in range(20)]
    heights = [status["altitude"] for status in drift]
    assert (np.mean(heights), np.ptp(heights)) == approx((known.level, 0.6), abs=0.1)
    assert np.subtract(drift[-1]["position"], drift[0]["position"])[::2] == approx([0.475, 0], abs=0.02)
    assert shapely.contains_xy(lake, drift[-1]["longitude"], drift[-1]["latitude"])
    assert api("GET", "/vehicleStatus") == drift[-1]


def test_the_ground_follows_the_raw_dem(api, folder, known):
    points = known.shore + np.random.default_rng(2).uniform(-0.015, 0.015, (400, 2))
    results = api("POST", "/groundHeight", json={"points": points.tolist()})["results"]
    misses = np.abs([result["height"] for result in results] - raw_heights(folder, *points.T[::-1]))
    assert np.nanmedian(misses) < 1.0
    assert np.nanpercentile(misses, 95) < 5.0
