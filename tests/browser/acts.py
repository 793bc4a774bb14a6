"""Real clicks and keys, each followed until the view has answered."""

import time
from contextlib import contextmanager
from urllib.parse import urlencode

import httpx

MARKUP = "<img src=x onerror=alert(1)>"
PATIENCE_MILLISECONDS = 180_000
MOUNT = """async ([url, id, options]) => {
  const { mountEarthView } = await import(`${url}/static/earth-view.js`);
  const canvas = document.getElementById(id);
  const view = await mountEarthView({ canvas, render: "demand", traffic: { density: 0 }, ...options });
  window.heard ??= [];
  for (const type of ["mode", "camera", "status", "message", "connection", "pause"])
    view.on(type, (event) => heard.push({ id, type, event }));
  window.earthView = window[`${id}View`] = view;
  return view.id;
}"""


def watched_page(browser, width, height, **options):
    return watched(browser.new_page(viewport={"width": width, "height": height}, **options))


@contextmanager
def watched(page):
    """It fails on a script or shader error, a breach of the page's policy, or a request beyond loopback."""
    page.set_default_timeout(PATIENCE_MILLISECONDS)
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: is_fault(message) and faults.append(message.text))
    page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
    try:
        yield page
    finally:
        page.close()
    assert not faults


def is_fault(message):
    """three.js also logs each loss and return of a context, which a test brings about."""
    if "Content Security Policy" in message.text:
        return True
    return "THREE" in message.text and not message.text.endswith(("Context Lost.", "Context Restored."))


def open_at(page, sketch, east, north, **query):
    at = "{latitude},{longitude}".format(**sketch.at(east, north))
    page.goto(f"{sketch.url}/?{urlencode({'render': 'demand', **query, 'at': at}, safe=',')}")
    page.wait_for_function("() => window.earthView")


def status(page):
    return page.evaluate("earthView.vehicleStatus()")


def click(page, label, kind):
    page.get_by_role("button", name=label, exact=True).click()
    page.wait_for_function("kind => earthView.vehicleStatus().kind === kind", arg=kind)
    page.locator("button[aria-busy]").wait_for(state="detached")
    return status(page)


def hold(page, keys, until):
    """Keys stay down until a condition on the status `s` holds, however slow the machine is."""
    for key in keys.split():
        page.keyboard.down(key)
    page.wait_for_function(f"() => {{ const s = earthView.vehicleStatus(); return {until}; }}", polling=20)
    for key in keys.split():
        page.keyboard.up(key)
    return status(page)


def press(page, key, until):
    page.keyboard.press(key)
    return hold(page, "", until)


def controls(page, url):
    """As the service has them."""
    return httpx.patch(f"{url}/api/views/{page.evaluate('earthView.id')}/controls", json={}).json()


def until_controls(page, url, **wanted):
    deadline = time.monotonic() + PATIENCE_MILLISECONDS / 1000
    while not (held := controls(page, url)).items() >= wanted.items():
        assert time.monotonic() < deadline, f"the controls are {held}, and not {wanted}"
        page.wait_for_timeout(20)
