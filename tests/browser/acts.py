"""Real clicks and keys, each followed until the view has answered."""

from urllib.parse import urlencode


def open_at(page, sketch, east, north, **query):
    at = "{latitude},{longitude}".format(**sketch.at(east, north))
    page.goto(f"{sketch.url}/?{urlencode({'render': 'demand', **query, 'at': at}, safe=',')}")
    page.wait_for_function("window.earthView")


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
