import os

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.browser import ARGUMENTS, MISSING, find_browser
from tests.browser.acts import MARKUP, watched_page
from tests.support.hosts import Host
from tests.support.places import Sketch, box


@pytest.fixture(scope="session")
def browser():
    path = find_browser()
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"BROWSER TESTS NOT RUN: {MISSING}")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=ARGUMENTS)


@pytest.fixture
def page(browser):
    """Small, since a larger picture needs more tiles, and is drawn in software."""
    with watched_page(browser, 640, 360) as page:
        yield page


@pytest.fixture(scope="session")
def moor(serve, tmp_path_factory):
    """Bare terrain, with no road and no water."""
    sketch = Sketch(tmp_path_factory.mktemp("moor"))
    sketch.write_dem(200.0)
    (sketch.folder / "place.json").write_text('{"name": "<img src=x onerror=alert(1)> moor"}')
    return serve(sketch.folder)


@pytest.fixture(scope="session")
def site():
    """Somebody else's, on an origin that `vale` allows."""
    with Host() as host:
        host.headers_of = lambda _: {"Content-Type": "text/html"}
        yield host


@pytest.fixture(scope="session")
def vale(serve, site, tmp_path_factory):
    """Flat at 200 m but for one hill, with a road along north = 0, a pond and a town."""
    sketch = Sketch(tmp_path_factory.mktemp("vale"))
    sketch.write_dem(
        lambda east, north: 200 + np.maximum(150 - np.hypot(east + 500, north - 900) / 2, 0),
        bounds=(-1200, -600, 1200, 1400),
    )
    sketch.way([(-500, 0), (500, 0)], highway="primary", name="Mill Road")
    sketch.area(box(400, 400, 800, 800), natural="water", name=f"Mill {MARKUP} Pond")
    sketch.node((0, 300), place="town", name="<b>Ashby</b>")
    sketch.node((-500, 900), natural="peak", name="Knoll", ele=350)
    sketch.write_osm()
    sketch.url = serve(sketch.folder, "--allow-origin", site.url)
    return sketch
