"""Innsbruck and the Achensee, from real tiles served on loopback."""

import json

import httpx
import pytest
from pytest import approx

from tests.browser.acts import click, hold
from tests.support import pictures
from tests.support.hosts import Host
from tests.support.pictures import FOREGROUND, VEHICLE, Picture
from tests.support.server import Server


@pytest.fixture
def tyrol(page, shared, cache, monkeypatch):
    """The service's URL, with its page open on the whole Earth."""
    with Host(shared("tiles")) as host:
        for name, folder, suffix in (
            ("DEM", "elevation/terrainrgb", "png"),
            ("OSM", "vector/openmaptiles", "pbf"),
        ):
            notes = json.loads(shared(f"tiles/{folder}-tyrol/tiles.json").read_text())
            notes["tiles"] = [f"{host.url}/{folder}-tyrol/{{z}}/{{x}}/{{y}}.{suffix}"]
            host.bodies[f"/{name}.json"] = json.dumps(notes).encode()
            monkeypatch.setenv(f"EARTH_VIEW_ONLINE_{name}", f"{host.url}/{name}.json")
        server = Server(None, cache)
        try:
            url = server.wait_for_url()
            # A smaller picture needs fewer tiles.
            page.set_viewport_size({"width": 560, "height": 320})
            # An ambient car that waits behind the player's would hide the road.
            page.goto(f"{url}/?render=demand&traffic=off")
            page.wait_for_function("() => window.earthView")
            yield url
        finally:
            server.stop()


@pytest.mark.long
def test_boat_on_the_achensee(page, tyrol):
    assert "OpenStreetMap" in page.locator("footer").inner_text()
    # The lake's usual level is 929 m.
    assert click(page, "Boat", "boat")["altitude"] == approx(929, abs=6)
    assert Picture(page).share(pictures.water, FOREGROUND) > 0.9
    hold(page, "w", "s.speed > 3")


@pytest.mark.long
def test_drive_and_fly_in_innsbruck(page, tyrol):
    page.get_by_role("combobox", name="Search").fill("47.2634, 11.3950")
    page.keyboard.press("Enter")
    page.wait_for_function("() => earthView.vehicleStatus().latitude < 47.3")
    car = click(page, "Drive", "car")
    assert car["altitude"] == approx(580, abs=15)
    picture = Picture(page)
    assert picture.share(pictures.asphalt, FOREGROUND) > 0.6
    assert picture.share(pictures.red_paint, VEHICLE) > 0.05
    hold(page, "w", "s.speed > 3")
    stopped = hold(page, "Space", "s.speed === 0")
    under = httpx.get(
        f"{tyrol}/api/groundHeight", params={"lat": stopped["latitude"], "lon": stopped["longitude"]}
    )
    assert under.json()["surface"] == "road"

    plane = click(page, "Fly", "aircraft")
    assert plane["altitudeAGL"] > 140
    assert not hold(page, "s", "s.verticalSpeed > 3")["crashed"]
