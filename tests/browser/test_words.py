"""What the page says at the moments that a newcomer meets."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser.acts import hold, open_at, press
from tests.support.places import Sketch, box


@pytest.fixture(scope="module")
def shire(serve, tmp_path_factory):
    sketch = Sketch(tmp_path_factory.mktemp("shire"))
    # Wide enough that no warning of its edge cuts a take-off's advice short.
    sketch.write_dem(50.0, bounds=(-2400, -2400, 2400, 2400), pixel=100)
    sketch.way([(-300, -500), (300, -500)], highway="primary", maxspeed="30 mph")
    sketch.area(box(-300, -850, 300, -600), natural="water")
    sketch.node((0, 500), place="town", name="Oakham")
    sketch.write_osm()
    sketch.url = serve(sketch.folder)
    return sketch


def test_a_sign_is_in_its_own_unit_a_drift_points_to_the_anchor_and_a_search_says_its_match(page, shire):
    open_at(page, shire, 0, -500, mode="drive", traffic="off", current="0.8,0")
    expect(page.locator(".limit")).to_have_text("30")
    expect(page.locator(".limit")).to_have_attribute("data-unit", "mph")

    page.evaluate("at => earthView.setMode('boat', at)", shire.at(0, -720))
    expect(page.locator(".warning")).to_have_text("Drifting. Press Shift to anchor.")
    anchored = press(page, "Shift", "s.anchored && s.speed === 0")
    assert hold(page, "", f"s.time > {anchored['time'] + 1}")["anchored"]

    field = page.get_by_role("combobox", name="Search")
    field.fill("10, 10")
    field.press("Enter")
    expect(page.get_by_role("search")).to_contain_text("outside this place's data")
    expect(field).to_have_value("10, 10")
    field.fill("Oakham, England")
    field.press("Enter")
    expect(page.locator(".info")).to_contain_text("Oakham (town")


def test_a_take_off_says_when_to_pull_up_and_the_deck_takes_no_stamp(page, shire):
    open_at(page, shire, 0, 0, aircraft="p51d", traffic="off")
    press(page, "i", "s.engine")
    hold(page, "PageUp", "s.power === 1")
    expect(page.locator(".warning")).to_contain_text("Take off at")
    expect(page.locator(".warning")).to_have_text("Pull up now. Hold S.")

    page.evaluate("""async () => {
      const { latitude, longitude } = await earthView.airfield.status();
      await earthView.jumpTo({ latitude, longitude, distance: 80, elevation: 1.5 });
      await earthView.whenLoaded();
    }""")
    page.get_by_text("Stamps", exact=True).click()
    page.get_by_role("button", name="Van", exact=True).click()
    page.mouse.click(320, 180)
    expect(page.get_by_role("alert")).to_contain_text("choose the ground beside it")
    assert httpx.get(f"{shire.url}/api/stamps").json() == []
