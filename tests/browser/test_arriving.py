"""What a page asks for, and what it shows before it has everything."""

import re

import mercantile

from tests.browser.acts import MOUNT

MESH = re.compile(r"/tiles/mesh/(\d+)/(\d+)/(\d+)")


def requested_tiles(page):
    tiles = []

    def note(request):
        if found := MESH.search(request.url):
            z, x, y = map(int, found.groups())
            tiles.append(mercantile.Tile(x, y, z))

    page.on("request", note)
    return tiles


def test_the_place_is_drawn_while_its_view_is_still_being_opened(page, vale):
    held = []
    page.set_viewport_size({"width": 160, "height": 90})
    page.route("**/api/views", lambda route: held.append(route))
    page.goto(f"{vale.url}/?quality=low")
    page.locator("#notice.over-picture").wait_for()
    assert page.evaluate("window.earthView") is None
    held[0].continue_()
    page.wait_for_function("() => window.earthView")
    assert page.locator("#notice").count() == 0


def test_a_view_that_draws_on_demand_has_no_preview_to_load_tiles_for(page, vale):
    tiles, held = requested_tiles(page), []
    page.route("**/api/views", lambda route: held.append(route))
    with page.expect_request("**/api/views"):
        page.goto(f"{vale.url}/?render=demand")
    page.evaluate("new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))")
    assert not tiles
    with page.expect_request(MESH):
        held[0].continue_()


def test_the_street_is_loaded_without_the_zooms_between_and_a_turn_finds_no_hole(page, serve):
    tiles, at = requested_tiles(page), (43.9551, -34.98368)
    page.goto(f"{serve('practice')}/?render=demand&at={at[0]},{at[1]}&distance=200&elevation=1.2")
    page.wait_for_function("() => window.earthView")
    page.evaluate("earthView.whenLoaded()")
    assert [z for z in range(13, 16) if mercantile.tile(*at[::-1], z) in tiles] == [15]
    assert len(tiles) == len(set(tiles)) < 16
    page.route(MESH, lambda route: route.abort())
    page.evaluate("earthView.jumpTo({ distance: 4000 })")
    page.evaluate("earthView.whenLoaded()")
    assert all(page.evaluate("([x, y]) => earthView.pick(x, y)", [x, y]) for x in (9, 630) for y in (9, 350))


def test_a_host_that_allows_no_worker_still_gets_its_tiles(browser, site, vale):
    with browser.new_page(viewport={"width": 320, "height": 180}) as page:
        policy = """<meta http-equiv="Content-Security-Policy" content="worker-src 'none'">"""
        site.bodies["/strict"] = f"{policy}<canvas id=a></canvas>".encode()
        page.goto(f"{site.url}/strict")
        page.evaluate(MOUNT, [vale.url, "a", {"panels": False, "camera": {**vale.at(0, 0), "distance": 100}}])
        page.evaluate("earthView.whenLoaded()")
        assert abs(page.evaluate("earthView.pick(150, 75)")["altitude"] - 200) < 0.5
