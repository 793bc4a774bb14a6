"""Place it, click it, fly it, with a real pointer and real keys."""

import math

import httpx
import pytest
from playwright.sync_api import expect
from pytest import approx

from tests.browser.acts import hold, press, status
from tests.support import pictures
from tests.support.pictures import Picture

SPOT = (430, 330)
AT_SPOT, MIDDLE, INSET = (0.41, 0.55, 0.49, 0.66), (0.42, 0.42, 0.58, 0.58), (0.78, 0.55, 0.93, 0.72)
MENU_IS_BLOCKED = """() => !document.querySelector("canvas").dispatchEvent(
  new MouseEvent("contextmenu", { bubbles: true, cancelable: true }))"""


@pytest.mark.long
def test_place_enter_fly_swap_fire_and_escape(page, moor):
    def stamps():
        return httpx.get(f"{moor}/api/stamps").json()

    def click_spot():
        with page.expect_response(lambda response: "/api/stamps?" in response.url):
            page.mouse.click(*SPOT)

    page.set_viewport_size({"width": 960, "height": 540})
    page.goto(f"{moor}/?render=demand")
    page.wait_for_function("() => window.earthView")
    page.evaluate("earthView.setMode('orbit', { distance: 50, elevation: 0.6, heading: 1 })")
    page.evaluate("earthView.whenLoaded()")
    page.get_by_text("Stamps", exact=True).click()
    page.get_by_label("Find a model").fill("stunt")
    expect(page.locator(".models button:visible")).to_have_text(["Stunt plane"])
    page.get_by_role("button", name="Stunt plane").click()
    click_spot()
    assert Picture(page).share(pictures.red_paint, AT_SPOT) > 0.05
    (stamp,) = stamps()

    enter = page.get_by_role("button", name="Enter / Fly")
    page.keyboard.down("Alt")
    page.mouse.click(*SPOT)
    page.keyboard.up("Alt")
    page.mouse.down()
    page.mouse.move(SPOT[0] + 8, SPOT[1])
    page.mouse.up()
    expect(enter).to_be_hidden()
    page.mouse.click(*SPOT)
    expect(enter).to_be_visible()
    assert stamps() == [stamp] and not page.evaluate(MENU_IS_BLOCKED)
    before = page.evaluate("earthView.camera()")

    enter.click()
    plane = hold(page, "", "s.type === 'stunt-plane'")
    assert (plane["power"], plane["heading"]) == approx((0.6, 1), abs=0.01)
    expect(page.get_by_text("Stamps", exact=True)).to_be_hidden()
    assert math.dist(hold(page, "", f"s.time > {plane['time'] + 0.5}")["position"], plane["position"]) > 30
    assert page.evaluate("earthView.camera().feed") == "observer" and page.evaluate(MENU_IS_BLOCKED)
    # Or else how much of it the observer sees would depend on how long the tiles take.
    page.evaluate("earthView.setPaused(true)")
    picture = Picture(page)
    page.evaluate("earthView.setPaused(false)")
    assert min(picture.share(pictures.red_paint, part) for part in (MIDDLE, INSET)) > 0.01
    page.mouse.move(480, 150)
    page.mouse.down()
    hold(page, "", "s.weapons.rounds < 235")
    page.mouse.up()
    page.mouse.click(480, 150, button="right")
    hold(page, "", "s.weapons.missiles < 6")
    page.get_by_role("button", name="Swap feeds").click()
    page.wait_for_function("() => earthView.camera().fov === 60 && earthView.camera().feed === 'chase'")
    hold(page, "Space", "s.weapons.rounds < 200")
    expect(page.locator(".hud")).to_contain_text("Missiles")

    page.mouse.down()
    press(page, "Escape", "!s.kind")
    page.wait_for_function("fov => earthView.camera().fov === fov", arg=before["fov"])
    page.mouse.move(480, 420)
    page.mouse.up()
    assert page.evaluate("earthView.camera().position") == approx(before["position"], abs=0.05)
    assert stamps() == [stamp] and Picture(page).share(pictures.red_paint, AT_SPOT) > 0.05
    page.get_by_role("button", name="Eraser").click()
    click_spot()
    assert stamps() == [] and status(page)["kind"] is None


def test_a_double_click_places_one_stamp_and_escape_puts_the_tool_down(page, moor):
    page.goto(f"{moor}/?render=demand&distance=50&elevation=0.6")
    page.wait_for_function("() => window.earthView")
    page.evaluate("earthView.whenLoaded()")
    page.get_by_text("Stamps", exact=True).click()
    tool = page.get_by_role("button", name="Van", exact=True)
    tool.click()
    posts = []
    page.on("request", lambda x: x.method == "POST" and x.url.endswith("/api/stamps") and posts.append(x))
    with page.expect_response(lambda response: "/api/stamps?" in response.url):
        page.mouse.dblclick(280, 200)
    page.keyboard.press("Escape")
    expect(tool).to_have_attribute("aria-pressed", "false")
    httpx.delete(f"{moor}/api/stamps/{posts[0].response().json()['id']}").raise_for_status()
    assert len(posts) == 1
