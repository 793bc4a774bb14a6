"""Looking about and choosing a start, in one page. Positions come from a pinhole camera over flat ground."""

import io
import math

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from pytest import approx

from tests.browser.acts import MARKUP, hold, open_at, watched_page

WIDTH, HEIGHT = 720, 440
START = {"heading": 0, "distance": 900, "elevation": 0.7}
# A camera that no longer moves.
AT_REST = """async () => {
  let [last, still] = ["", 0];
  while (still < 4) {
    await new Promise(requestAnimationFrame);
    const now = earthView.camera().position.map((metres) => metres.toFixed(2)).join();
    [last, still] = [now, now === last ? still + 1 : 0];
  }
  return earthView.camera();
}"""
# Meanwhile no frame lasts over 40 ms, however slow the machine is.
WATCH_THE_WAY = """() => {
  const [way, request] = [[], requestAnimationFrame];
  let clock = performance.now();
  window.requestAnimationFrame = (act) => request((now) => act((clock = Math.min(now, clock + 40))));
  const stop = earthView.on("camera", ({ latitude, longitude }) => way.push([latitude, longitude]));
  window.wayTaken = () => (stop(), (window.requestAnimationFrame = request), way);
}"""


@pytest.fixture(scope="module")
def opened(browser, vale):
    with watched_page(browser, WIDTH, HEIGHT) as page:
        open_at(page, vale, 0, 0, traffic="off")
        yield page


@pytest.fixture
def page(opened, vale):
    look(opened, **vale.at(0, 0), **START)
    return opened


def look(page, **camera):
    page.evaluate("camera => earthView.jumpTo(camera).then(earthView.whenLoaded)", camera)
    return page.evaluate(AT_REST)


def ground_under(vale, camera, x, y):
    """(east, north) at a pixel."""
    heading, elevation = camera["heading"], camera["elevation"]
    level = np.array([math.sin(heading), math.cos(heading), 0])
    ahead = level * math.cos(elevation) - [0, 0, math.sin(elevation)]
    right = np.cross(level, [0, 0, 1])
    pixel = 2 * math.tan(math.radians(camera["fov"]) / 2) / HEIGHT
    ray = ahead + pixel * ((x - WIDTH / 2) * right + (HEIGHT / 2 - y) * np.cross(right, ahead))
    focus = [*vale.local(camera["latitude"], camera["longitude"]), camera["altitude"] - 200]
    eye = focus - camera["distance"] * ahead
    return tuple((eye - ray * eye[2] / ray[2])[:2])


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end)
    page.mouse.up()
    return page.evaluate(AT_REST)


def test_the_ground_stays_under_the_pointer_in_a_pan_and_a_zoom_and_shift_tilts(page, vale):
    held = ground_under(vale, page.evaluate(AT_REST), 400, 260)
    assert ground_under(vale, drag(page, (400, 260), (480, 310)), 480, 310) == approx(held, abs=2)
    page.mouse.wheel(0, -400)
    page.wait_for_function("() => earthView.camera().distance < 600")
    zoomed = page.evaluate(AT_REST)
    assert ground_under(vale, zoomed, 480, 310) == approx(held, abs=2)

    page.keyboard.down("Shift")
    turned = drag(page, (400, 200), (440, 260))
    page.keyboard.up("Shift")
    assert turned["elevation"] > zoomed["elevation"] + 0.1 and 0.1 < turned["heading"] < 1
    assert ground_under(vale, turned, 360, 220) == approx(ground_under(vale, zoomed, 360, 220), abs=1)


def test_a_click_on_the_ground_offers_four_starts_and_a_race_from_there(page, vale):
    east, north = ground_under(vale, page.evaluate(AT_REST), 450, 170)
    page.mouse.click(450, 170)
    offers = page.get_by_role("button", name="from here")
    expect(offers).to_have_text([f"{mode} from here" for mode in ("Walk", "Drive", "Fly", "Boat", "Race")])
    expect(page.locator(".menu")).to_contain_text("Elevation 200 m")
    offers.first.click()
    walker = hold(page, "", "s.kind === 'walker'")
    assert vale.local(walker["latitude"], walker["longitude"]) == approx((east, north), abs=2)


def test_a_town_a_lake_and_a_peak_are_named_in_plain_text(page, vale):
    camera = look(page, **vale.at(0, 400), distance=1800, elevation=0.9)
    expect(page.locator(".label.settlement")).to_have_text("<b>Ashby</b>")
    expect(page.locator(".label.water")).to_have_text(f"Mill {MARKUP} Pond")
    expect(page.locator(".label.peak")).to_have_text("Knoll350 m")
    assert page.locator(".label :is(b, img)").count() == 0
    foot = page.locator(".label.settlement").bounding_box()
    assert ground_under(vale, camera, foot["x"], foot["y"]) == approx((0, 300), abs=8)
    page.evaluate("earthView.setLabels(false)")
    expect(page.locator(".label.peak")).to_be_hidden()
    page.evaluate("earthView.setLabels(true)")


def test_a_search_glides_to_its_result(page, vale):
    page.evaluate(WATCH_THE_WAY)
    page.locator("canvas").press("/")
    page.keyboard.type("pond\n")
    page.wait_for_function("() => earthView.camera().elevation === 0.45")
    way = page.evaluate("wayTaken()")
    east, north = vale.local(*np.transpose(way))
    assert (east[-1], north[-1]) == approx((600, 600), abs=10)
    assert east == approx(north, abs=10)
    steps = np.diff(east, prepend=0)
    assert steps.min() > -0.01 and steps.max() < 100


def test_the_minimap_has_north_up_and_a_click_on_it_goes_there(page, vale):
    look(page, heading=2)
    box = page.locator(".minimap .face").bounding_box()
    metres = {"1 km": 1000, "500 m": 500}[page.locator(".minimap .scale").inner_text()]
    reach = 600 / metres * page.locator(".minimap .scale").bounding_box()["width"]
    middle = box["width"] / 2
    shown = Image.open(io.BytesIO(page.screenshot(clip=box))).convert("RGB")
    for north, is_water in ((1, True), (-1, False)):
        red, _, blue = shown.getpixel((middle + reach, middle - north * reach))
        assert (blue > red + 50) == is_water
    page.mouse.click(box["x"] + middle + reach, box["y"] + middle - reach)
    arrived = hold(page, "", f"s.latitude > {vale.at(0, 300)['latitude']}")
    assert vale.local(arrived["latitude"], arrived["longitude"]) == approx((600, 600), abs=40)


def test_tab_reaches_each_control_which_has_a_name_and_a_ring(page):
    page.get_by_role("button", name="Settings").click()
    names = []
    while "Wind direction" not in names:
        page.keyboard.press("Tab")
        name, ring = page.evaluate(
            """() => {
              const own = document.activeElement.shadowRoot.activeElement;
              return [own.ariaLabel ?? own.textContent, getComputedStyle(own).outline];
            }"""
        )
        assert name and "solid 2px" in ring, name
        names.append(name)
    assert {"Search", "Drive", "Pause", "Help", "Time of day", "Imperial", "Sea state"} <= set(names)
    page.keyboard.press("Escape")
    expect(page.get_by_role("region", name="Settings")).to_be_hidden()
    expect(page.locator("canvas")).to_be_focused()


def test_the_address_brings_back_an_orbit_and_then_a_vehicle(page, vale):
    def reload_with(part):
        page.wait_for_function("part => location.search.includes(part)", arg=part)
        page.reload()
        page.wait_for_function("() => window.earthView")

    look(page, **vale.at(300, -200), heading=2, distance=750, elevation=0.5)
    reload_with("distance=750")
    camera = page.evaluate("earthView.camera()")
    assert (camera["heading"], camera["distance"], camera["elevation"]) == approx((2, 750, 0.5))
    assert vale.local(camera["latitude"], camera["longitude"]) == approx((300, -200), abs=0.2)

    van = page.evaluate(
        "earthView.setMode('drive', { vehicle: 'van' }).then(() => earthView.setView('cockpit'))"
    )
    reload_with("view=cockpit")
    again = page.evaluate("earthView.vehicleStatus()")
    assert (again["type"], again["view"], again["heading"]) == (
        "van",
        "cockpit",
        approx(van["heading"], abs=1e-3),
    )
    assert math.dist(*(vale.local(at["latitude"], at["longitude"]) for at in (van, again))) < 1
