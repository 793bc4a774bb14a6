"""Fly, drive, boat and ask, with real clicks and keys."""

import math
import os
import shutil

import httpx
import pytest
from pytest import approx

from tests.browser.acts import hold, status
from tests.support import pictures
from tests.support.firefox import open_firefox
from tests.support.pictures import FOREGROUND, SKY, VEHICLE, Picture

# A point by a lake and a road, and the lake's level: from the generator, and from the place's SOURCE.txt.
PLACES = {"practice": ("43.99257,-35.00412", 36.0), "faroe": ("62.055,-7.235", 33.0)}
OVERLAY = "document.querySelector('.earth-view-overlay').shadowRoot"


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Firefox found: install firefox-esr")
    with open_firefox(program, tmp_path) as page:
        yield page


def text_of(page, selector):
    return page.evaluate(f"selector => {OVERLAY}.querySelector(selector).innerText", selector)


def click(page, label, kind):
    """By position, which works in both browsers."""
    button = f"[...{OVERLAY}.querySelectorAll('nav button')].find((x) => x.innerText.trim() === '{label}')"
    box = page.evaluate(f"{button}.getBoundingClientRect().toJSON()")
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    return hold(page, "", f"s.kind === '{kind}' && !{OVERLAY}.querySelector('[aria-busy]')")


def turn(before, after):
    return math.remainder(after["heading"] - before["heading"], math.tau)


@pytest.mark.parametrize(
    ("name", "fixture"),
    [
        ("practice", "page"),
        pytest.param("faroe", "page", marks=pytest.mark.long),
        pytest.param("practice", "firefox", marks=pytest.mark.long),
    ],
)
def test_boat_drive_fly_and_ask(request, serve, shared, name, fixture):
    page, (at, level) = request.getfixturevalue(fixture), PLACES[name]
    url = serve(name if name == "practice" else shared(f"places/{name}"))

    def ask(route, here=None):
        point = {"lat": here["latitude"], "lon": here["longitude"]} if here else {}
        return httpx.get(f"{url}/api/{route}", params=point, timeout=60).json()

    # An ambient car that waits behind the player's would hide the road.
    page.goto(f"{url}/?at={at}&render=demand&traffic=off")
    page.wait_for_function("() => window.earthView")
    picture = Picture(page)
    assert picture.share(pictures.sky, SKY) > 0.3
    assert picture.share(pictures.vegetation) > 0.15
    assert picture.share(pictures.water, (0.3, 0.4, 0.7, 0.7)) > 0.1
    assert ("fictional" if name == "practice" else "openstreetmap") in text_of(page, "footer").lower()

    boat = click(page, "Boat", "boat")
    assert boat["type"] == "speedboat"
    assert boat["altitude"] == approx(level, abs=0.5)
    picture = Picture(page)
    assert picture.share(pictures.water, FOREGROUND) > 0.9
    assert picture.share(pictures.white_paint, VEHICLE) > 0.05
    hold(page, "w", "s.speed > 4")
    assert turn(boat, hold(page, "w d", "s.roll > 0.03")) > 0
    assert ask("waterAt", status(page)) == {"state": "water", "height": approx(level, abs=0.2)}
    assert ask("vehicleStatus")["id"] == boat["id"]

    car = click(page, "Drive", "car")
    assert car["type"] == "sedan"
    assert ask("groundHeight", car)["height"] == approx(car["altitude"], abs=0.05)
    assert ask("nearestLane", car)["distance"] < 1
    picture = Picture(page)
    assert picture.share(pictures.asphalt, FOREGROUND) > 0.7
    assert picture.share(pictures.red_paint, VEHICLE) > 0.15
    hold(page, "w", "s.speed > 3")
    assert "km/h" in text_of(page, ".hud")
    stopped = hold(page, "Space", "s.speed === 0")
    assert math.dist(stopped["position"], car["position"]) > 1
    assert ask("vehicleStatus")["position"] == approx(stopped["position"], abs=0.05)

    plane = click(page, "Fly", "aircraft")
    assert (plane["type"], plane["engine"], plane["gearDown"]) == ("p51d", True, False)
    assert plane["altitudeAGL"] > 140
    assert plane["verticalSpeed"] == approx(0, abs=0.2)
    hold(page, "PageUp", "s.power === 1")
    hold(page, "s", "s.verticalSpeed > 8")
    assert hold(page, "a", "s.roll < -0.2")["altitude"] > plane["altitude"]
    # Or else its attitude in the picture would depend on how long the tiles take.
    page.evaluate("earthView.setPaused(true)")
    picture = Picture(page)
    assert picture.share(pictures.bare_metal, VEHICLE) > 0.03
    assert picture.share(pictures.sky, SKY) > 0.9
    flying = ask("vehicleStatus")
    assert (flying["id"], flying["crashed"]) == (plane["id"], False)
    assert flying["airspeed"] > 70
