"""A trip from its goal to its end, on a phone."""

import io

import httpx
import numpy as np
from PIL import Image
from playwright.sync_api import expect
from pytest import approx

from tests.browser.acts import hold, open_at, press, status, watched_page
from tests.browser.test_layout import SIZES, clashes

WIDTH, HEIGHT = 390, 700


def blue_on_the_road(page):
    """The share of the picture ahead of the car that has the route's colour."""
    page.evaluate("earthView.whenLoaded().then(earthView.render)")
    ahead = {"x": WIDTH / 4, "y": 0.37 * HEIGHT, "width": WIDTH / 2, "height": 0.12 * HEIGHT}
    red, _, blue = np.asarray(Image.open(io.BytesIO(page.screenshot(clip=ahead))).convert("RGB"), int).T
    return np.mean(blue - red > 110)


def test_a_goal_is_picked_shown_handed_over_taken_back_and_reached(browser, vale):
    with watched_page(browser, WIDTH, HEIGHT, has_touch=True) as page:
        sent, fetched = [], []
        page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
        page.on("request", lambda request: fetched.append(request.url))
        open_at(page, vale, -300, -2, mode="drive", heading=1.57, traffic="off", labels="off")
        card = page.get_by_role("region", name="Directions")
        button = card.get_by_role("button", name="Autopilot")
        assert blue_on_the_road(page) == 0
        assert not any("navigation" in url for url in fetched)

        page.keyboard.press("t")
        expect(page.get_by_role("alert")).to_contain_text("Choose a goal first")
        field = page.get_by_role("combobox", name="Search")
        field.fill("mill")
        field.press("Enter")
        page.get_by_role("option").filter(has_text="Mill Road").locator("button").tap()
        expect(card).to_contain_text("300 mArrive at Mill Road")
        assert status(page)["kind"] == "car"
        assert blue_on_the_road(page) > 0.005
        for width, height in [*SIZES, (WIDTH, HEIGHT)]:
            page.set_viewport_size({"width": width, "height": height})
            expect(page.locator(".earth-view-overlay")).to_have_css("width", f"{width}px")
            expect(page.locator(".earth-view-overlay")).to_have_css("height", f"{height}px")
            assert not list(clashes(page, width, height, None)), (width, height)

        # Neither the release of a key that was down, nor a blur, takes over. A touch does.
        page.keyboard.down("w")
        press(page, "t", "s.autopilot")
        sent.clear()
        page.keyboard.up("w")
        field.focus()
        field.press("Escape")
        assert hold(page, "", f"s.time > {status(page)['time'] + 1}")["autopilot"]["state"] == "following"
        assert set(sent) <= {"ping"}
        expect(card).to_contain_text("Autopilot: following")
        page.touchscreen.tap(WIDTH / 2, 0.45 * HEIGHT)
        expect(page.get_by_role("button", name="Directions to here")).to_be_visible()
        page.get_by_role("button", name="Brake").tap()
        expect(button).to_have_attribute("aria-pressed", "false")

        # A program's trip is shown, and goes on after a reload.
        def goal():
            (point,) = page.evaluate("earthView.directions.current().waypoints")
            return vale.local(point["latitude"], point["longitude"])

        autopilot = f"{vale.url}/api/views/{page.evaluate('earthView.id')}/autopilot"
        assert httpx.get(autopilot).status_code == 404
        httpx.put(autopilot, json={"waypoints": [vale.at(450, 0)]}, timeout=60).raise_for_status()
        expect(card).not_to_contain_text("Mill Road")
        page.wait_for_url(lambda url: "autopilot=on" in url and f"{vale.at(450, 0)['longitude']:.6f}" in url)
        page.reload()
        page.wait_for_function("() => window.earthView")
        expect(button).to_have_attribute("aria-pressed", "true")
        assert goal() == approx((450, 0), abs=1)

        # The map is 900 m across, with the car in its middle.
        page.evaluate("earthView.setPaused(true)")
        east, _ = vale.local(*(status(page)[x] for x in ("latitude", "longitude")))
        width = (face := page.locator(".minimap .face")).bounding_box()["width"]
        face.tap(position={"x": width / 2 + 3, "y": width / 2})
        page.get_by_role("button", name="Directions to here").tap()
        page.wait_for_function("() => earthView.directions.current().remaining < 100")
        assert goal() == approx((east + 3 * 900 / width, 0), abs=15)
        page.evaluate("earthView.setPaused(false)")
        expect(card).to_contain_text("Autopilot: arrived")
        card.get_by_role("button", name="Clear the route").tap()
        expect(card).to_be_hidden()
        hold(page, "", "!s.autopilot")

        page.evaluate("at => earthView.setMode('boat', at)", vale.at(600, 600))
        page.evaluate("at => earthView.directions.show(at).catch(() => {})", vale.at(-1000, 1200))
        points = [list(x.values()) for x in (vale.at(600, 600), vale.at(-1000, 1200))]
        assert httpx.post(f"{vale.url}/api/route", json={"points": points, "mode": "boat"}).status_code == 409
        expect(card).to_contain_text("No way by boat")
        expect(card.get_by_role("status")).to_contain_text("water")
        page.set_viewport_size({"width": 568, "height": 320})
        page.touchscreen.tap(284, 110)
        page.keyboard.press("Escape")
        expect(page.locator(".earth-view-overlay")).to_have_css("width", "568px")
        assert not list(clashes(page, 568, 320, None))
