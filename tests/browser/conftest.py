import os

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.find_browser import MISSING, find_browser
from tests.support.places import Sketch

_ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    # WebGL without a GPU. The rest of the page is drawn faster without an emulated one.
    "--disable-gpu",
    "--enable-unsafe-swiftshader",
]


@pytest.fixture(scope="session")
def browser():
    path = find_browser()
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"BROWSER TESTS NOT RUN: {MISSING}")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_ARGUMENTS)


@pytest.fixture
def page(browser):
    """It fails its test on a script error, a shader error, or a request that leaves loopback."""
    page = browser.new_page(viewport={"width": 960, "height": 540})
    page.set_default_timeout(180_000)
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "THREE" in message.text and faults.append(message.text))
    page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture(scope="session")
def moor(serve, tmp_path_factory):
    """Bare terrain, with no road and no water."""
    sketch = Sketch(tmp_path_factory.mktemp("moor"))
    sketch.write_dem(200.0)
    (sketch.folder / "place.json").write_text('{"name": "<img src=x onerror=alert(1)> moor"}')
    return serve(sketch.folder)
