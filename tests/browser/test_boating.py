import httpx
import numpy as np
import pytest
from playwright.sync_api import expect
from pytest import approx

from tests.browser.acts import hold, open_at, press, status
from tests.support.places import Sketch, line

SWELL = [
    {"amplitude": 0.5, "wavelength": 55, "direction": 0.7, "speed": 9},
    {"amplitude": 0.2, "wavelength": 30, "direction": 2.1, "speed": 7},
]


@pytest.fixture(scope="module")
def lake(tmp_path_factory, serve):
    """At 40 m, south of north = 0, and 7 km long."""
    sketch = Sketch(tmp_path_factory.mktemp("lake"))
    sketch.write_dem(40.0, bounds=(-700, -900, 6900, 400), pixel=40)
    shore = [*line((-500, -700), (6700, -700), 100), *line((6700, 0), (-500, 0), 100), (-500, -700)]
    sketch.area(shore, natural="water")
    sketch.write_osm()
    sketch.url = serve(sketch.folder)
    return sketch


@pytest.mark.long
def test_the_shader_has_the_solvers_waves_before_and_after_a_reanchoring(page, lake):
    open_at(page, lake, 0, -300)
    view, anchors = f"{lake.url}/api/views/{page.evaluate('earthView.id')}", []
    page.evaluate("waves => earthView.setConditions({ water: { waves } })", SWELL)
    for east in (0, 6000):
        boat = page.evaluate("at => earthView.setMode('boat', { ...at, force: true })", lake.at(east, -300))
        hold(page, "", f"s.time > {boat['time'] + 0.3}")
        page.evaluate("earthView.whenLoaded()")
        points = [lake.at(east + x, y - 300) for x, y in np.random.default_rng(1).uniform(-25, 25, (20, 2))]
        drawn = page.evaluate("points => earthView.drawnWaterHeights(points)", points)
        body = {"points": [list(point.values()) for point in points], "time": drawn["time"]}
        solved = np.array(httpx.post(f"{view}/waves", json=body).json()["heights"])
        assert np.ptp(solved) > 0.8
        assert drawn["heights"] == approx(40 + solved, abs=0.01)
        anchors.append(httpx.get(view).json()["frame"])
    assert anchors[0] != anchors[1]


@pytest.mark.long
def test_launch_turn_anchor_come_alongside_and_step_ashore(page, lake):
    open_at(page, lake, 0, 20)
    view = f"{lake.url}/api/views/{page.evaluate('earthView.id')}"
    page.get_by_role("button", name="Settings").click()
    page.get_by_label("Sea state").select_option("Calm")
    page.get_by_label("Current in knots").fill("0.6")
    page.get_by_label("Current direction").select_option("to N")
    page.locator("canvas").focus()
    boat = press(page, "b", "s.kind === 'boat'")
    expect(page.get_by_label("Vehicle")).to_have_value("speedboat")
    assert httpx.get(f"{view}/conditions").json()["water"] == {
        "waves": [],
        "current": approx([0, -0.309], abs=0.001),
    }

    hold(page, "w", "s.speed > 5")
    press(page, "v", "s.view === 'cockpit'")
    hold(page, "w d", "Math.cos(s.heading) > 0.3")
    hold(page, "Space", "Math.abs(s.headway) < 0.3")
    page.keyboard.press("Shift")
    anchored = hold(page, "", "s.anchored && s.speed === 0")
    expect(page.locator(".warning")).to_have_text("At anchor")
    page.keyboard.press("e")
    expect(page.get_by_role("alert")).to_contain_text("no dry footing")
    assert hold(page, "", f"s.time > {anchored['time'] + 0.5}")["position"] == anchored["position"]

    hold(page, "w", "s.grounded")
    hold(page, "w a", "Math.abs(Math.sin(s.heading)) > 0.97")
    hold(page, "Space", "s.speed < 0.4")
    walker = press(page, "e", "s.kind === 'walker'")
    assert 0 < lake.local(walker["latitude"], walker["longitude"])[1] < 2
    assert status(page)["nearby"]["id"] == boat["id"]
