"""Walking, seats and the page's `vehicles` and `actors`."""

import math

import httpx
import mercantile
import numpy as np
import pytest
from playwright.sync_api import expect
from pytest import approx

from tests.browser.acts import click, hold, open_at, press, status
from tests.support import pictures
from tests.support.pictures import Picture
from tests.support.places import Sketch, box, line

EAST, SOUTH = math.pi / 2, math.pi
STREET = "<i>Mill</i> Lane"
MIDDLE, DASHBOARD = (0.4, 0.3, 0.6, 0.7), (0.1, 0.8, 0.9, 1.0)


@pytest.fixture(scope="module")
def village(tmp_path_factory, serve):
    """A street with parked cars that turns south at east = 0, and a narrow ravine along north = 600."""
    sketch = Sketch(tmp_path_factory.mktemp("village"))
    sketch.write_dem(lambda east, north: 50 - 12 * np.exp(-(((north - 600) / 12) ** 2)), pixel=5)
    street = {"highway": "residential", "lanes": 2, "name": STREET, "maxspeed": 30}
    sketch.way(line((-80, 0), (-35, 0)), {**street, "parking:right": "lane"})
    sketch.way([(-35, 0), (-6, 0), (0, -6), (0, -150)], street)
    sketch.area(box(-60, 25, -20, 40), building="yes")
    sketch.write_osm()
    sketch.url = serve(sketch.folder)
    return sketch


@pytest.mark.long
def test_take_a_parked_car_on_foot_drive_round_a_corner_and_get_out(page, village):
    tile = mercantile.tile(*reversed(village.at(-60, -4).values()), 15)
    cars = httpx.get(f"{village.url}/tiles/parked/{tile.z}/{tile.x}/{tile.y}.geojson", timeout=60).json()
    parked = max(cars["features"], key=lambda car: car["geometry"]["coordinates"][0])
    east, north = village.local(*reversed(parked["geometry"]["coordinates"]))
    open_at(page, village, east, north - 12, traffic="off")

    assert click(page, "Walk", "walker")["view"] == "cockpit"
    prompt = page.get_by_role("button", name="Get in the")
    expect(prompt).to_be_hidden()
    for across in (70, -70):
        page.mouse.move(320, 150)
        page.mouse.down()
        page.mouse.move(320 + across, 150)
        page.mouse.up()
        hold(page, "", "Math.sin(s.heading) > 0.5" if across > 0 else "Math.cos(s.heading) > 0.999")
    hold(page, "Shift w", "s.nearby")
    expect(prompt).to_be_visible()
    car = press(page, "e", "s.kind === 'car'")
    assert {key: car[key] for key in ("id", "type", "color")}.items() <= parked["properties"].items()
    assert (car["seat"], car["view"]) == ("driver", "chase")

    press(page, "v", "s.view === 'cockpit'")
    inside = Picture(page)
    assert inside.share(pictures.vegetation, DASHBOARD) < 0.02 < inside.share(pictures.sky)
    lane = press(page, "r", f"s.latitude > {car['latitude'] + 1e-5}")
    assert lane["heading"] == approx(EAST, abs=0.01)

    hold(page, "w", "s.speed > 5")
    expect(page.locator(".road")).to_have_text(f"30{STREET}")
    page.keyboard.press("e")
    expect(page.get_by_role("alert")).to_contain_text("is moving: stop first")
    hold(page, "", f"s.longitude > {village.at(-8, 0)['longitude']}")
    hold(page, "d", f"s.heading > {SOUTH - 0.3}")
    press(page, "v", "s.view === 'chase'")
    hold(page, "w", f"s.latitude < {village.at(0, -20)['latitude']}")
    stopped = hold(page, "Space", "s.speed === 0")
    assert village.local(stopped["latitude"], stopped["longitude"]) == approx((0, -30), abs=20)

    walker = press(page, "e", "s.kind === 'walker'")
    assert 1 < math.dist(walker["position"], stopped["position"]) < 2
    assert walker["nearby"]["id"] == car["id"]
    expect(prompt).to_be_visible()


def test_a_script_spawns_boards_and_takes_a_passenger(page, village):
    open_at(page, village, 200, 0, traffic="off")
    found = page.evaluate(
        """async ([here, there]) => {
          const { vehicles, actors, traffic } = earthView;
          await earthView.setMode("walk");
          const van = await vehicles.spawn({ type: "van", ...here, color: "#1040ff" });
          await vehicles.whenPlaced(van);
          const actor = await actors.spawn(there);
          await actors.setBehaviour(actor, { kind: "board", vehicle: van });
          const seated = await vehicles.board(van);
          const refusal = await vehicles.spawn({ type: "tank", ...here }).catch((error) => error.message);
          return { seated, refusal, density: (await traffic.set({ density: 2 })).density };
        }""",
        [village.at(200, 6), village.at(204, 6)],
    )
    assert (found["seated"]["seat"], found["density"]) == ("driver", 2)
    assert "unknown type 'tank'" in found["refusal"]
    page.get_by_role("button", name="Settings").click()
    expect(page.get_by_role("button", name="Traffic")).to_have_text("Traffic: Light")
    hold(page, "", "s.riders.front")
    picture = Picture(page)
    assert picture.share(pictures.blue_paint, MIDDLE) > 0.2
    assert picture.share(pictures.red_paint, (0.35, 0.4, 0.65, 0.9)) > 0.002, "its tail lamps are not painted"
    page.evaluate("id => earthView.vehicles.remove(id)", found["seated"]["id"])
    hold(page, "", "s.kind === 'walker'")
    assert status(page)["nearby"] is None


@pytest.mark.long
def test_a_standing_car_is_drawn_on_ground_that_is_still_coarse(page, village):
    page.route("**/tiles/mesh/1[3-5]/**", lambda route: route.abort())
    open_at(page, village, 0, 600, traffic="off")
    page.evaluate(
        """async (here) => {
          await earthView.vehicles.whenPlaced(await earthView.vehicles.spawn({ type: "sedan", ...here }));
          await earthView.setMode("orbit", { distance: 12, elevation: 0.5 });
        }""",
        village.at(0, 600),
    )
    page.wait_for_timeout(1500)
    assert Picture(page).share(pictures.red_paint, MIDDLE) > 0.05
