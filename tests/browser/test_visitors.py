"""A public service tells browsers apart, also where the view is embedded on another origin."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser.acts import MOUNT


@pytest.mark.long
def test_a_stamp_stays_its_browsers_and_anothers_menu_offers_no_change(page, serve, site, vale):
    url, spot = serve(vale.folder, "--public", "--allow-origin", site.url), vale.at(0, 60)
    site.bodies["/visitor.html"] = b"""<body style="margin: 0">
        <canvas id="one" style="width: 640px; height: 360px; display: block"></canvas>"""

    def visit():
        page.goto(f"{site.url}/visitor.html")
        page.evaluate(MOUNT, [url, "one", {"camera": {**spot, "distance": 30, "elevation": 1.2}}])
        page.evaluate("earthView.whenLoaded()")

    def open_menu():
        # The stamps come a moment after the view's first state.
        while not page.locator(".menu strong", has_text="Van").is_visible():
            page.evaluate("earthView.whenLoaded()")
            page.mouse.click(320, 180)
            assert next(tries, None)

    tries = iter(range(1, 100))
    visit()
    stamp = page.evaluate("at => earthView.stamps.add({ type: 'van', scale: 3, ...at })", spot)
    assert httpx.delete(f"{url}/api/stamps/{stamp['id']}").status_code == 409
    visit()
    open_menu()
    expect(page.locator(".menu").get_by_role("button", name="Remove")).to_be_visible()
    page.evaluate("localStorage.clear()")
    visit()
    open_menu()
    expect(page.locator(".menu")).to_contain_text("Not yours")
    expect(page.locator(".menu").get_by_role("button")).to_have_count(0)
