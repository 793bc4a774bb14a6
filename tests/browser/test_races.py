"""A race from its picking to its ghost, on a phone."""

import io

import httpx
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from pytest import approx

from tests.browser.acts import MARKUP, hold, open_at, status, watched_page
from tests.browser.test_layout import SIZES, clashes

WIDTH, HEIGHT = 390, 700


def pixels_ahead(page):
    """The red, green and blue of the picture between the card and the car."""
    page.evaluate("earthView.whenLoaded().then(earthView.render)")
    ahead = {"x": 0, "y": 0.38 * HEIGHT, "width": WIDTH, "height": 0.16 * HEIGHT}
    return np.asarray(Image.open(io.BytesIO(page.screenshot(clip=ahead))).convert("RGB"), int).T


def green_ahead(page):
    red, green, _ = pixels_ahead(page)
    return np.count_nonzero(green - red > 100)


def cyan_ahead(page):
    red, green, blue = pixels_ahead(page)
    return np.count_nonzero((green - red > 35) & (blue > green) & (blue - green < 50))


@pytest.mark.long
def test_a_race_is_picked_run_listed_and_run_again_against_its_ghost(browser, vale):
    with watched_page(browser, WIDTH, HEIGHT, has_touch=True) as page:
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        open_at(page, vale, -150, -2, mode="drive", heading=1.57, traffic="off", labels="off")
        card, view = (
            page.get_by_role("region", name="Race"),
            f"{vale.url}/api/views/{page.evaluate('earthView.id')}",
        )

        def tap(name):
            card.get_by_role("button", name=name, exact=True).tap()

        def assert_fits():
            for width, height in [*SIZES, (WIDTH, HEIGHT)]:
                page.set_viewport_size({"width": width, "height": height})
                expect(page.locator(".earth-view-overlay")).to_have_css("width", f"{width}px")
                expect(page.locator(".earth-view-overlay")).to_have_css("height", f"{height}px")
                assert not [x for x in clashes(page, width, height, None) if "race" in x], (width, height)

        page.evaluate("at => earthView.directions.show(at)", vale.at(0, 0))
        assert green_ahead(page) == 0
        assert not any("race" in url for url in fetched)
        page.get_by_role("button", name="Race this route").tap()
        expect(card).to_contain_text("2 points")
        # The map is 900 m across, with the car in its middle.
        width = (face := page.locator(".minimap .face")).bounding_box()["width"]
        face.tap(position={"x": width * 0.9, "y": width / 2})
        expect(card).to_contain_text("3 points")
        tap("Undo")
        tap("Set up the race")
        expect(card).to_contain_text("Race: 150 m by car")
        expect(page.get_by_role("region", name="Directions")).to_be_hidden()

        tap("Enter")
        expect(card).to_contain_text("On the grid")
        assert vale.local(*(status(page)[x] for x in ("latitude", "longitude")))[0] == approx(-175, abs=1)
        assert green_ahead(page) > 50
        without_ghost = cyan_ahead(page)
        assert_fits()
        tap("Start")
        expect(page.get_by_role("timer")).to_be_visible()
        page.keyboard.down("w")
        page.wait_for_function("() => earthView.race.current().own.state === 'finished'")
        page.keyboard.up("w")
        (result,) = httpx.get(f"{view}/race/results").json()
        expect(card.get_by_role("row")).to_contain_text(
            f"YouSedan0:{int(100 * result['time'] + 1e-6) / 100:05.2f}"
        )

        # A name is text, and a reload loses nothing.
        httpx.post(f"{view}/world", json={"name": MARKUP}).raise_for_status()
        page.wait_for_url(lambda url: "world=" in url)
        page.reload()
        expect(card.get_by_role("row")).to_contain_text(MARKUP)
        tap("Race again")
        expect(card).to_contain_text("On the grid")
        assert cyan_ahead(page) > without_ghost + 50
        page.evaluate("earthView.race.start(0)")
        hold(page, "w", "earthView.race.current().own.gates > 0")
        page.evaluate("earthView.setPaused(true)")
        assert_fits()
        page.evaluate("earthView.race.remove()")
        expect(card).to_be_hidden()
