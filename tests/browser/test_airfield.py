"""The practice airfield, with real clicks and keys."""

import pytest
from playwright.sync_api import expect

from tests.browser.acts import hold, press, status
from tests.support import pictures
from tests.support.pictures import FOREGROUND, Picture


@pytest.mark.long
def test_take_off_in_the_p51_then_hover_and_leave_the_oh6(page, moor):
    page.goto(f"{moor}/?render=demand&aircraft=p51d")
    page.wait_for_function("() => window.earthView")
    plane, field = status(page), page.evaluate("earthView.airfield.status()")
    assert (plane["id"], plane["altitude"], plane["engine"]) == (
        field["aircraft"]["p51d"],
        field["altitude"],
        False,
    )
    assert Picture(page).share(pictures.asphalt, FOREGROUND) > 0.6
    expect(page.locator(".warning")).to_contain_text("Press I")
    page.keyboard.press("g")
    press(page, "f", "s.flaps")
    press(page, "i", "s.engine")
    hold(page, "Shift", "s.power === 1")
    assert hold(page, "", "s.airspeed > 44")["power"] == 1
    assert hold(page, "s", "s.altitudeAGL > 12")["gearDown"], "G does nothing on the ground"
    press(page, "g", "!s.gearDown")
    for label in ("kn", "ft/min", "Above ground", "Heading", "Power", "Engine", "Gear", "Flaps"):
        expect(page.locator(".hud")).to_contain_text(label)
    page.keyboard.press("e")
    expect(page.get_by_role("alert")).to_contain_text("airborne")
    page.evaluate("id => earthView.vehicles.setEngineFailed(id, 'main')", plane["id"])
    expect(page.locator(".hud")).to_contain_text("Failed")
    assert press(page, "r", "s.grounded")["position"] == plane["position"]

    page.get_by_role("button", name="OH-6").click()
    hold(page, "", "s.type === 'oh6'")
    press(page, "i", "s.engine")
    press(page, "v", "s.view === 'cockpit'")
    hold(page, "PageUp", "s.power > 0.48")
    hold(page, "", "s.altitudeAGL > 0.3")
    expect(page.locator(".hud")).to_contain_text("Collective")
    press(page, "r", "s.grounded && !s.engine")
    press(page, "i", "s.rpm > 0.1")
    page.keyboard.press("e")
    expect(page.get_by_role("alert")).to_contain_text("engine is running")
    press(page, "i", "s.rpm === 0")
    assert press(page, "e", "s.kind === 'walker'")["altitude"] == field["altitude"]
    press(page, "e", "s.type === 'oh6'")
