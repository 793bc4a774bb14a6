"""The bare command, with the public services stood in for by loopback."""

import json

import httpx
import numpy as np
import pytest
from pytest import approx

from earth_view import Earth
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


def test_the_fallback_is_chosen_at_start_and_has_tiles_of_its_own(host, tmp_path):
    assert height(tmp_path) == approx(900)
    host.fault = lambda path: 500 if path.startswith("/main") else None
    assert height(tmp_path) == approx(700)
    host.fault = lambda path: 500
    assert height(tmp_path) == approx(900)


def test_a_provider_that_fails_later_is_not_swapped(host, tmp_path):
    with Earth.online(offline=True, cache=tmp_path, workers=1) as earth:
        host.fault = lambda path: 500 if path.startswith("/main") else None
        assert earth.ground_at(**ACHENSEE).state == "unloaded"
    assert not any(path.startswith("/spare") for _, path, _ in host.requests)
