"""The bare command, with the public services stood in for by loopback."""

import json

import gymnasium
import httpx
import numpy as np
import pytest
from pytest import approx

from earth_view import Earth, RefusedError
from tests.support.hosts import Host
from tests.support.server import Server
from tests.support.tiles import height_image

ACHENSEE = {"latitude": 47.45, "longitude": 11.71}


@pytest.fixture
def host(monkeypatch):
    """Two providers of elevation, which differ, and a map that is empty."""
    bodies = {
        f"/{name}/0/0/0.png": height_image(np.full((256, 256), z))
        for name, z in (("main", 900.0), ("spare", 700.0))
    }
    with Host(bodies=bodies) as host:
        host.bodies["/planet"] = json.dumps(
            {"tiles": [host.url + "/map/{z}/{x}/{y}.pbf"], "maxzoom": 14}
        ).encode()
        monkeypatch.setenv(
            "EARTH_VIEW_ONLINE_DEM",
            " ".join(f"{host.url}/{x}/{{z}}/{{x}}/{{y}}.png" for x in ("main", "spare")),
        )
        monkeypatch.setenv("EARTH_VIEW_ONLINE_OSM", f"{host.url}/planet")
        yield host


def height(cache):
    with Earth.online(offline=True, cache=cache, workers=1) as earth:
        return earth.ground_height(**ACHENSEE)


def place_served(cache):
    server = Server(None, cache)
    try:
        return httpx.get(f"{server.wait_for_url()}/api/place").json(), server.output
    finally:
        server.stop()


def test_the_bare_command_opens_the_whole_earth_at_the_achensee(host, cache):
    place, _ = place_served(cache)
    assert place["home"] == approx({**ACHENSEE, "heading": 0})
    assert place["bounds"] == approx([-180, -85.051, 180, 85.051], abs=1e-3)


def test_without_an_answer_it_opens_the_practice_region_and_says_why(host, cache):
    host.fault = lambda path: 503
    place, output = place_served(cache)
    assert "practice region" in place["notice"] and "answered 503" in place["notice"]
    assert place["notice"] in output


@pytest.mark.parametrize("status", [500, 404])
def test_the_fallback_is_chosen_at_start_and_said_and_kept_to_offline(host, tmp_path, caplog, status):
    assert (height(tmp_path), caplog.messages) == (approx(900), [])
    host.fault = lambda path: status if path.startswith("/main") else None
    assert height(tmp_path) == approx(700)
    assert caplog.messages[0].startswith("Using 127.0.0.1")
    host.fault = lambda path: 500
    assert height(tmp_path) == approx(700)


def test_a_provider_that_has_lost_its_tiles_does_not_take_the_cached_ones_along(host, tmp_path):
    assert height(tmp_path) == approx(900)
    host.fault = lambda path: 404
    with Earth.online(offline=True, cache=tmp_path, workers=1) as earth:
        assert "Using what the cache holds" in earth.notice
        assert earth.ground_height(**ACHENSEE) == approx(900)
        assert earth.ground_at(latitude=-33.9, longitude=18.4).state == "unloaded"


def test_batches_never_read_from_a_public_server(host, tmp_path):
    advice = "public tile server.*earth-view download"
    with Earth.online(offline=True, cache=tmp_path, workers=1) as earth:
        with pytest.raises(RefusedError, match=f"a fleet .*{advice}"):
            earth.fleet()
        with pytest.raises(RefusedError, match=f"an environment .*{advice}"):
            gymnasium.make("earth_view.envs:EarthView/LaneKeeping-v0", place=earth)
    own = {"dem": host.url + "/main/{z}/{x}/{y}.png", "offline": True, "cache": tmp_path, "workers": 1}
    with Earth.open(**own) as earth:
        assert len(earth.fleet().ids) == 0
    with (
        Earth.open(**own, osm="https://tiles.invalid/{z}/{x}/{y}") as earth,
        pytest.raises(RefusedError, match=advice),
    ):
        earth.fleet()


def test_a_provider_that_fails_later_is_not_swapped(host, tmp_path):
    with Earth.online(offline=True, cache=tmp_path, workers=1) as earth:
        host.fault = lambda path: 500 if path.startswith("/main") else None
        assert earth.ground_at(**ACHENSEE).state == "unloaded"
    assert not any(path.startswith("/spare") for _, path, _ in host.requests)
