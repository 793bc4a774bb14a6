"""What a reload, a saved moment, an orbit and the Back button keep."""

import math

import httpx
import pytest
from playwright.sync_api import expect
from pytest import approx

from benchmarks.browser import ARGUMENTS, find_browser
from tests.browser.acts import MOUNT, click, hold, open_at, press, status, watched_page
from tests.support.places import Sketch, box, line


@pytest.fixture(scope="module")
def valley(serve, tmp_path_factory):
    """A tunnel along north = 0 under a road that crosses it, a runway and a lake."""
    sketch = Sketch(tmp_path_factory.mktemp("valley"))
    sketch.write_dem(100.0, bounds=(-900, -900, 900, 900))
    sketch.way(line((-600, 0), (-300, 0), 50), highway="primary")
    sketch.way(line((-300, 0), (300, 0), 50), highway="primary", tunnel="yes", layer=-1)
    sketch.way(line((300, 0), (600, 0), 50), highway="primary")
    sketch.way(line((0, -200), (0, 200), 70), highway="residential")
    sketch.way([(-500, 400), (500, 400)], aeroway="runway")
    sketch.area(box(-400, -800, 400, -300), natural="water")
    sketch.write_osm()
    sketch.url = serve(sketch.folder)
    return sketch


def reload(page):
    """Once the address has caught up."""
    page.wait_for_timeout(1500)
    page.reload()
    page.wait_for_function("() => window.earthView")
    return status(page)


def place_of(sketch, found):
    return *sketch.local(found["latitude"], found["longitude"]), found["altitude"]


def test_a_reload_keeps_the_conditions_and_a_car_in_its_tunnel(page, valley):
    point = {**dict(zip(("lat", "lon"), valley.at(0, -2).values(), strict=True)), "below": 97}
    floor = httpx.get(f"{valley.url}/api/groundHeight", params=point, timeout=60).json()
    assert floor["surface"] == "tunnel"
    open_at(page, valley, 0, -2, mode="drive", altitude=floor["height"], heading=1.571)
    assert (car := status(page))["altitude"] == approx(floor["height"], abs=0.1)
    page.get_by_role("button", name="Settings").click()
    page.get_by_label("Sea state").select_option("Swell")
    page.evaluate("earthView.setConditions({ wind: [3, -4], water: { current: [0, 0] } })")
    page.evaluate("earthView.traffic.set({ density: 0 })")
    conditions = page.evaluate("earthView.conditions()")
    assert place_of(valley, reload(page)) == approx(place_of(valley, car), abs=0.3)
    assert page.evaluate("earthView.conditions()") == conditions
    assert conditions["water"]["waves"][0]["amplitude"] == 0.7
    assert page.evaluate("earthView.traffic.settings()")["density"] == 0

    page.get_by_label("Vehicle").select_option("van")
    assert place_of(valley, hold(page, "", "s.type === 'van'")) == approx(place_of(valley, car), abs=3)


@pytest.mark.parametrize("start", [{"airborne": "off"}, {"aircraft": "p51d"}], ids=["runway", "airfield"])
def test_a_reload_leaves_a_parked_aircraft_where_it_stood(page, valley, start):
    open_at(page, valley, 0, 380, mode="fly", traffic="off", **start)
    before, after = status(page), reload(page)
    assert after["grounded"] and place_of(valley, after) == approx(place_of(valley, before), abs=0.3)
    types = [each["type"] for each in page.evaluate("earthView.vehicles.list()")]
    assert types.count("p51d") == 1 and ("oh6" in types) == ("aircraft" in start)


def test_a_reload_keeps_a_models_scale_and_an_address_opens_beyond_the_edge(page, valley):
    open_at(page, valley, 905, 0, traffic="off")
    assert 800 < place_of(valley, page.evaluate("earthView.camera()"))[0] <= 900
    start = {**valley.at(0, 0), "vehicle": "stunt-plane", "scale": 0.09}
    page.evaluate("start => earthView.setMode('fly', start)", start)
    assert reload(page)["scale"] == 0.09


def test_the_car_waits_through_an_orbit_and_a_snapshot_keeps_a_far_camera(page, valley):
    open_at(page, valley, 450, 0, vehicle="van", traffic="off")
    van = status(page)
    click(page, "Orbit", None)
    expect(page.locator(".info")).to_contain_text("waits here")
    assert click(page, "Drive", "car")["id"] == van["id"]

    far = {**valley.at(-300, 300), "distance": 5200, "elevation": 0.7, "heading": 2}
    page.evaluate("far => earthView.jumpTo(far)", far)
    # Keys move the camera without a word to the service.
    page.locator("canvas").press("a", delay=100)
    page.wait_for_timeout(1000)
    camera = page.evaluate(
        "async () => (window.saved = await earthView.saves.snapshot(), earthView.camera())"
    )
    assert math.dist(place_of(valley, camera)[:2], (-300, 300)) > 20
    page.evaluate("at => earthView.setMode('walk', at)", valley.at(450, 20))
    page.evaluate("earthView.saves.load(saved)")
    page.wait_for_function("() => earthView.camera().distance > 5000")
    assert page.evaluate("earthView.camera().position") == approx(camera["position"], abs=30)


def test_escape_from_a_stamp_goes_back_to_the_parked_aircraft(page, valley):
    open_at(page, valley, 0, 380, mode="fly", airborne="off", traffic="off")
    parked = status(page)
    stamp = page.evaluate("at => earthView.stamps.add({ type: 'stunt-plane', ...at })", valley.at(0, 600))
    page.evaluate("stamp => earthView.setMode('fly', { stamp, force: true })", stamp["id"])
    page.locator("canvas").focus()
    back = press(page, "Escape", "s.type !== 'stunt-plane'")
    httpx.delete(f"{valley.url}/api/stamps/{stamp['id']}")
    assert back["grounded"] and place_of(valley, back) == approx(place_of(valley, parked), abs=0.3)


def test_the_chase_camera_keeps_its_distance_in_a_rough_sea(page, valley):
    open_at(page, valley, 0, -550, mode="boat", sea="rough", traffic="off")
    page.evaluate("earthView.whenLoaded()")
    seen = page.evaluate("""() => new Promise((resolve) => {
      const [seen, began] = [[], earthView.vehicleStatus().time];
      earthView.on("status", ({ time, altitude }) => {
        seen.push([earthView.camera().distance, altitude]);
        if (time > began + 6.5) resolve(seen);
      });
    })""")
    distances, altitudes = zip(*seen, strict=True)
    assert min(altitudes) < 99.3 and min(distances) > 0.8 * max(distances) > 6


def test_the_view_goes_on_after_the_back_button(browser, site, vale):
    site.bodies["/first"] = (
        b"<!doctype html><link rel=icon href=data:,><canvas id=one></canvas><a href=second>On</a>"
    )
    site.bodies["/second"] = b"<!doctype html><link rel=icon href=data:,>Elsewhere"
    with (
        browser.browser_type.launch(
            executable_path=find_browser(),
            args=ARGUMENTS,
            ignore_default_args=["--disable-back-forward-cache"],
        ) as caching,
        watched_page(caching, 640, 360) as page,
    ):
        page.goto(f"{site.url}/first")
        view = f"{vale.url}/api/views/{page.evaluate(MOUNT, [vale.url, 'one', {}])}"
        car = page.evaluate("earthView.setMode('drive')")
        # Playwright loses sight of a page that comes out of that cache, so the page reports through its view.
        page.evaluate("""() => addEventListener("pageshow", () => setTimeout(() => {
          one.focus();
          one.dispatchEvent(new KeyboardEvent("keydown", { code: "KeyW", key: "w", bubbles: true }));
        }, 100))""")
        page.get_by_role("link", name="On", exact=True).click()
        for _ in range(600):
            if is_paused := httpx.get(view).json()["paused"]:
                break
            page.wait_for_timeout(50)
        assert is_paused
        page.evaluate("setTimeout(() => history.back())")
        for _ in range(600):
            if (now := httpx.get(f"{view}/vehicleStatus").json())["speed"] > 1:
                break
            page.wait_for_timeout(50)
        assert now["speed"] > 1 and now["id"] == car["id"]
