"""Keys, a gamepad, fingers, the settings and the sound. What is steered is read from the service."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser.acts import controls, hold, open_at, until_controls, watched_page

# A gamepad for the test to move, and a tap on what reaches the speakers.
DEVICES = """
window.pad = { mapping: "standard", axes: [0, 0, 0, 0], buttons: [] };
navigator.getGamepads = () => [null, pad];
const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (target, ...rest) {
  if (target instanceof AudioDestinationNode)
    connect.call(this, (window.tap = new AnalyserNode(this.context)));
  return connect.call(this, target, ...rest);
};
window.loudness = () => {
  const samples = new Float32Array(2048);
  if (window.tap?.context.state === "running") tap.getFloatTimeDomainData(samples);
  return Math.max(...samples);
};
"""
# As if a program had given the service a kind of its own.
BOATS_AS_HOVERCRAFT = """
const parse = JSON.parse;
JSON.parse = (text) => parse(text, (key, x) =>
  key === "modes" ? { ...x, hovercraft: "boat" } : key === "kind" && x === "boat" ? "hovercraft" : x);
Response.prototype.json = async function () { return JSON.parse(await this.text()); };
"""


@pytest.fixture(scope="module")
def opened(browser, vale):
    with watched_page(browser, 720, 440, has_touch=True) as page:
        page.add_init_script(DEVICES)
        open_at(page, vale, 0, 0, traffic="off")
        yield page


@pytest.fixture
def page(opened, vale):
    start(opened, "drive", **vale.at(-300, 0), heading=1.57)
    opened.locator("canvas").focus()
    return opened


@pytest.fixture(scope="module")
def devtools(opened):
    return opened.context.new_cdp_session(opened)


def start(page, mode, **options):
    page.evaluate("args => earthView.setMode(...args)", [mode, {**options, "force": True}])


def reading(page, label):
    return page.locator(".hud div").filter(has=page.get_by_text(label, exact=True)).locator("dd")


def test_keys_go_by_position_and_are_released_with_the_focus(page, vale, devtools):
    # Where a US keyboard has W and A, a French one has Z and Q.
    for key, code in (("z", "KeyW"), ("q", "KeyA")):
        devtools.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "code": code})
    until_controls(page, vale.url, throttle=1, steering=-1)
    page.get_by_role("combobox", name="Search").focus()
    until_controls(page, vale.url, throttle=0, steering=0)

    page.locator("canvas").focus()
    page.keyboard.down("d")
    until_controls(page, vale.url, steering=1)
    page.evaluate("dispatchEvent(new Event('blur'))")
    until_controls(page, vale.url, steering=0)
    page.keyboard.up("d")


def test_a_gamepad_steers_by_degrees_and_lets_go_when_unplugged(page, vale):
    # In the standard layout, axis 0 is the left stick, and button 7 the right trigger.
    page.evaluate("pad.axes[0] = 0.6; pad.buttons[7] = { value: 1, pressed: true }")
    until_controls(page, vale.url, throttle=1)
    assert 0.2 < controls(page, vale.url)["steering"] < 0.6
    expect(page.locator(".hint")).to_contain_text("RT")
    page.evaluate("pad.axes[0] = 0.05")
    until_controls(page, vale.url, throttle=1, steering=0)
    page.evaluate("navigator.getGamepads = () => []")
    until_controls(page, vale.url, throttle=0)


def test_the_picker_a_pause_and_the_units(page, vale):
    page.get_by_label("Vehicle").select_option("van")
    hold(page, "", "s.type === 'van'")
    # Its S is no sedan.
    page.get_by_label("Vehicle").focus()
    assert hold(page, "s", "s.speed > 0.5 || s.type !== 'van'")["type"] == "van"
    hold(page, "w", "s.speed > 3")
    page.keyboard.press("p")
    expect(page.get_by_role("status").filter(has_text="Paused")).to_be_visible()
    route = f"{vale.url}/api/views/{page.evaluate('earthView.id')}/vehicleStatus"
    held = httpx.get(route).json()
    page.get_by_role("button", name="Settings").click()
    for units, speed, height in (
        ("Imperial", f"{held['speed'] / 0.44704:.0f}mph", f"{held['altitude'] / 0.3048:.0f}ft"),
        ("Mixed", f"{held['speed'] * 3.6:.0f}km/h", "200m"),
    ):
        page.get_by_role("button", name=units).click()
        expect(reading(page, "Speed")).to_have_text(speed)
        expect(reading(page, "Elevation")).to_have_text(height)
    page.keyboard.press("Escape")
    assert httpx.get(route).json() == held
    page.get_by_role("button", name="Pause").click()
    hold(page, "", f"s.time > {held['time']}")


def test_a_kind_that_the_page_does_not_know_is_steered_read_and_bookmarked(browser, vale):
    with watched_page(browser, 640, 360) as page:
        page.add_init_script(BOATS_AS_HOVERCRAFT)
        open_at(page, vale, 600, 600, mode="boat", traffic="off")
        assert hold(page, "w", "s.speed > 1")["kind"] == "hovercraft"
        expect(page.get_by_role("button", name="Boat")).to_have_attribute("aria-pressed", "true")
        expect(page.locator(".hud dt")).to_have_text(["Speed", "Heading", "Elevation"])
        page.wait_for_url("**mode=boat**")
        assert page.evaluate("earthView.camera().feed") == "chase"


def test_the_engine_is_heard_until_it_is_muted(page):
    page.keyboard.press("Space")
    page.wait_for_function("() => loudness() > 0.01")
    page.keyboard.press("m")
    page.wait_for_function("() => loudness() < 1e-4")
    page.get_by_role("button", name="Settings").click()
    sound = page.get_by_role("group", name="Sound")
    expect(sound.get_by_role("button", pressed=True)).to_have_text("Off")
    sound.get_by_role("button", name="On").click()
    page.wait_for_function("() => loudness() > 0.01")
    page.keyboard.press("Escape")


def test_two_thumbs_drive_on_a_phone_and_pinch_an_orbit(page, vale, devtools):
    def touch(kind, *points):
        fingers = [{"id": index, "x": x, "y": y} for index, (x, y) in enumerate(points)]
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

    page.set_viewport_size({"width": 360, "height": 640})
    page.touchscreen.tap(180, 300)
    expect(page.locator(".earth-view-overlay")).to_have_css("width", "360px")
    stick, go = page.locator(".stick").bounding_box(), page.get_by_role("button", name="Go").bounding_box()
    thumbs = (stick["x"] + 2, stick["y"] + stick["height"] / 2), (go["x"] + 20, go["y"] + 20)
    touch("touchStart", *thumbs)
    until_controls(page, vale.url, throttle=1, steering=-1)
    touch("touchEnd")
    until_controls(page, vale.url, throttle=0, steering=0)

    page.evaluate("earthView.jumpTo({ distance: 600, elevation: 1.2 }).then(earthView.whenLoaded)")
    touch("touchStart", (140, 320), (220, 320))
    for spread in (50, 60, 90, 120):
        touch("touchMove", (180 - spread, 320), (180 + spread, 320))
    touch("touchEnd")
    page.wait_for_function("() => earthView.camera().distance < 300")
