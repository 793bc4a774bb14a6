"""The module in somebody else's page on another origin, and what it does when things break."""

import math
import subprocess
from collections import Counter
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import Error, expect
from pytest import approx

from benchmarks.bundles import STATIC
from tests.browser.acts import MARKUP, MOUNT, hold, until_controls, watched_page
from tests.support import pictures
from tests.support.hosts import Host
from tests.support.links import Link
from tests.support.pictures import Picture
from tests.support.places import Sketch

EXAMPLE = Path(__file__).parents[2] / "examples" / "embed.html"
TWO_CANVASES = b"""<!doctype html><link rel=icon href=data:,><style>button { color: red }</style><h1>Mine</h1>
<canvas id=one width=320 height=200></canvas><canvas id=two width=320 height=200></canvas>"""
# Keeps what has been taken from the browser and not given back.
LEDGER = """
window.taken = new Map();
const watch = (owner, take, give, idOf = (made) => made) => {
  const [taking, giving] = [owner[take], owner[give]];
  owner[take] = function (...args) {
    const made = taking.apply(this, args);
    taken.set(idOf(made), take);
    return made;
  };
  owner[give] = function (made) {
    taken.delete(idOf(made));
    return giving.call(this, made);
  };
};
for (const kind of ["Buffer", "Texture", "Program", "Framebuffer", "Renderbuffer", "VertexArray"])
  watch(WebGL2RenderingContext.prototype, `create${kind}`, `delete${kind}`);
watch(window, "setInterval", "clearInterval", (id) => `interval ${id}`);
for (const name of ["WebSocket", "AudioContext"]) {
  window[name] = class extends window[name] {
    constructor(...args) { super(...args); taken.set(this, name); }
    close() { taken.delete(this); return super.close(); }
  };
}
"""
TYPED_HOST = """
import { type EarthView, mountEarthView } from "./earth-view.js";

const view: EarthView = await mountEarthView({ canvas: document.createElement("canvas"), quality: "low" });
view.on("camera", ({ distance }) => view.markers.add({ latitude: 1, longitude: 2, label: `${distance}` }));
view.on("status", (status) => view.flyTo({ latitude: status.latitude, longitude: 2 }));
// @ts-expect-error
view.setMode("swim");
// @ts-expect-error
view.on("mode", ({ distance }) => distance);
"""


@pytest.fixture(scope="module")
def opened(browser, site):
    site.bodies["/mine"] = TWO_CANVASES
    with watched_page(browser, 680, 480, device_scale_factor=2) as page:
        page.add_init_script(LEDGER)
        yield page


@pytest.fixture
def page(opened, site):
    opened.goto(f"{site.url}/mine")
    return opened


def heard(page, canvas, kind):
    return [each["event"] for each in page.evaluate("heard") if (each["id"], each["type"]) == (canvas, kind)]


def listeners(page):
    """On the window, the document and the first canvas."""
    devtools, kinds = page.context.new_cdp_session(page), []
    for expression in ("window", "document", "one"):
        target = devtools.send("Runtime.evaluate", {"expression": expression})["result"]["objectId"]
        found = devtools.send("DOMDebugger.getEventListeners", {"objectId": target})["listeners"]
        kinds += [f"{expression} {listener['type']}" for listener in found]
    return sorted(kinds)


def test_the_example_runs(page, site, vale):
    source = EXAMPLE.read_text("utf-8")
    assert len(source.splitlines()) <= 20
    # Software would take seconds over each of its frames.
    source = source.replace("{ canvas,", '{ canvas, render: "demand",')
    site.bodies["/embed.html"] = source.replace("http://127.0.0.1:8000", vale.url).encode()
    page.goto(f"{site.url}/embed.html")
    page.wait_for_function("() => window.earthView")
    page.get_by_role("button", name="Fly to the marker").click()
    expect(page.locator("p > output")).to_have_text("300 m away")
    page.get_by_text("Camp").click()
    walker, (camp,) = hold(page, "", "s.kind === 'walker'"), page.evaluate("earthView.markers.list()")
    assert (walker["latitude"], walker["longitude"]) == approx(
        (camp["latitude"], camp["longitude"]), abs=1e-5
    )


def test_two_views_in_one_page_have_their_own_keys_events_and_markers(page, vale):
    page.evaluate(MOUNT, [vale.url, "two", {"camera": vale.at(600, 0), "panels": False}])
    page.evaluate(MOUNT, [vale.url, "one", {}])
    with pytest.raises(Error, match="canvas: it has a view already"):
        page.evaluate(MOUNT, [vale.url, "one", {}])
    expect(page.get_by_role("button", name="Drive")).to_have_count(1)
    expect(page.get_by_role("button", name="Drive")).not_to_have_css("color", "rgb(255, 0, 0)")

    page.evaluate("Promise.all([oneView.setMode('drive'), twoView.setMode('drive', { vehicle: 'van' })])")
    page.locator("#one").focus()
    hold(page, "w", "s.speed > 1")
    assert page.evaluate("twoView.vehicleStatus().speed") < 0.1
    assert heard(page, "one", "status")[-1]["speed"] > 0.5
    page.evaluate("oneView.setPaused(true)")
    assert page.evaluate("[oneView.paused, twoView.paused]") == [True, False]
    assert (heard(page, "one", "pause"), heard(page, "two", "pause")) == ([True], [])

    goal = {**vale.at(-200, 100), "distance": 250}
    assert page.evaluate("goal => twoView.flyTo({ ...goal, duration: 0.1 })", goal)
    assert heard(page, "two", "mode") == [
        {"mode": "drive", "vehicle": "van"},
        {"mode": "orbit", "vehicle": None},
    ]
    assert heard(page, "one", "mode") == [{"mode": "drive", "vehicle": "sedan"}]
    page.evaluate("twoView.whenLoaded()")
    assert {name: heard(page, "two", "camera")[-1][name] for name in goal} == approx(goal)
    refusal = page.evaluate("twoView.jumpTo({ latitude: 10, longitude: 10 }).catch((error) => error.message)")
    assert "outside this place's data" in refusal and heard(page, "two", "message") == [{"text": refusal}]

    marker = page.evaluate("marker => twoView.markers.add(marker)", {**vale.at(-200, 100), "label": MARKUP})
    expect(page.locator(".marker")).to_have_text(MARKUP)
    pin, canvas = page.locator(".marker").bounding_box(), page.locator("#two").bounding_box()
    assert (pin["x"] - canvas["x"], pin["y"] - canvas["y"]) == approx((160, 100), abs=3)
    page.evaluate("id => twoView.markers.remove(id)", marker)
    expect(page.locator(".marker")).to_have_count(0)

    page.evaluate("twoView.dispose()")
    page.evaluate("oneView.setPaused(false)")
    hold(page, "w", "s.speed > 3")


@pytest.mark.long
def test_the_picture_survives_a_lost_context_and_dispose_frees_everything(page, vale):
    """In one view, since each new context takes seconds to compile its shaders."""
    markup, listening = page.evaluate("document.body.innerHTML"), listeners(page)
    view = page.evaluate(MOUNT, [vale.url, "one", {"quality": "low"}])
    page.evaluate("earthView.setMode('drive')")
    # The pause holds the clouds still, and the key starts the sound.
    page.locator("#one").press("p")
    colours = pictures.sky, pictures.vegetation, pictures.asphalt, pictures.red_paint
    before = list(map(Picture(page).share, colours))
    assert min(before) > 0.005

    page.evaluate("(loser = one.getContext('webgl2').getExtension('WEBGL_lose_context')).loseContext()")
    expect(page.get_by_role("alert")).to_contain_text("reset its graphics")
    # What the lost context held went with it.
    page.evaluate("for (const [made, by] of taken) if (by.startsWith('create')) taken.delete(made)")
    page.evaluate("earthView.render(), loser.restoreContext()")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert list(map(Picture(page).share, colours)) == approx(before, rel=0.05)

    assert {"createBuffer", "WebSocket", "AudioContext"} <= set(page.evaluate("[...taken.values()]"))
    page.evaluate("window.overlay = new WeakRef(one.nextSibling)")
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        page.evaluate("earthView.dispose(), (earthView = oneView = null)")
    assert httpx.get(f"{vale.url}/api/views/{view}").status_code == 404
    assert page.evaluate("document.body.innerHTML") == markup
    page.request_gc()
    assert page.evaluate("!overlay.deref()")
    assert listeners(page) == listening
    # three.js leaves these to the collector: one-pixel textures, bare framebuffers and its shadows' program.
    left = Counter(page.evaluate("[...taken.values()]"))
    assert left <= Counter(createTexture=4, createFramebuffer=3, createProgram=1)


def test_the_settings_reach_the_stage(page, vale):
    page.evaluate(MOUNT, [vale.url, "one", {}])
    # Without a context a frame is fitted to the quality, and costs nothing.
    page.evaluate("one.getContext('webgl2').getExtension('WEBGL_lose_context').loseContext()")
    page.get_by_role("button", name="Settings").click()
    for quality, pixel_ratio in (("High", 2), ("Medium", 1.5), ("Low", 1)):
        page.get_by_role("button", name=quality, exact=True).click()
        assert page.evaluate("earthView.render(), one.width") == 320 * pixel_ratio
    page.get_by_label("Time of day").fill("18.5")
    expect(page.locator(".time output")).to_have_text("18:30")
    page.get_by_role("button", name="Auto").click()
    assert page.evaluate("earthView.settings()").items() >= {"quality": "auto", "time": 18.5}.items()


def test_a_dropped_connection_says_so_and_comes_back_to_the_same_car(page, vale):
    with Link(vale.url, round_trip=0) as link:
        view = page.evaluate(MOUNT, [vale.url, "one", {"server": link.url}])
        car = page.evaluate("earthView.setMode('drive')")
        page.locator("#one").focus()
        page.keyboard.down("d")
        until_controls(page, vale.url, steering=1)
        link.cut()
        expect(page.get_by_role("alert")).to_contain_text("connection to the service is lost")
        page.keyboard.up("d")
        link.is_cut = False
        expect(page.get_by_role("alert")).to_have_count(0)
        until_controls(page, vale.url, steering=0)
        assert hold(page, "w", "s.speed > 1")["id"] == car["id"]

        httpx.delete(f"{vale.url}/api/views/{view}")
        expect(page.get_by_role("alert")).to_contain_text("has closed this view")
        assert heard(page, "one", "connection") == ["lost", "open", "closed"]


@pytest.mark.long
def test_a_view_lists_the_lights_of_a_crossroads_and_tells_of_a_red_one_run(page, serve, site, tmp_path):
    sketch = Sketch(tmp_path / "place")
    sketch.write_dem(200.0, bounds=(-300, -300, 300, 300))
    sketch.node((0, 0), highway="traffic_signals")
    sketch.way([(-200, 0), (0, 0), (200, 0)], highway="secondary")
    sketch.way([(0, -200), (0, 0), (0, 200)], highway="secondary")
    sketch.write_osm()
    page.evaluate(MOUNT, [serve(sketch.folder, "--allow-origin", site.url), "one", {}])
    page.evaluate("at => earthView.setMode('drive', at)", sketch.at(-60, 0))
    signals = page.evaluate("earthView.setPaused(true).then(earthView.signals)")
    by_quarter = {round(math.degrees(x["heading"]) / 90) % 4: x["state"] for x in signals}
    assert len(signals) == 4 and sorted(by_quarter) == [0, 1, 2, 3]
    assert signals[0]["heading"] == approx(math.pi / 2, abs=0.05) and not signals[0]["inferred"]
    assert "red" in (by_quarter[0], by_quarter[1])

    # While one road has green, the other has red for five seconds more at least.
    while "green" not in {x["state"] for x in signals}:
        page.evaluate("earthView.setPaused(false)")
        page.wait_for_timeout(300)
        signals = page.evaluate("earthView.setPaused(true).then(earthView.signals)")
    red = next(x for x in signals if x["state"] == "red")
    (east, north), heading = sketch.local(red["latitude"], red["longitude"]), red["heading"]
    start = sketch.at(east - 10 * math.sin(heading), north - 10 * math.cos(heading))
    page.evaluate("at => earthView.setMode('drive', at)", {**start, "heading": heading})
    page.locator("#one").focus()
    page.evaluate("earthView.setPaused(false)")
    page.keyboard.down("w")
    expect(page.get_by_text("You ran a red light.")).to_be_visible(timeout=30_000)
    page.keyboard.up("w")


def test_an_origin_that_is_not_allowed_is_told_so(page, vale):
    module = (STATIC / "dist" / "earth-view.js").read_bytes()
    with Host(bodies={"/": TWO_CANVASES, "/static/earth-view.js": module}) as other:
        other.headers_of = lambda path: {"Content-Type": "text/html" if path == "/" else "text/javascript"}
        page.goto(other.url)
        with pytest.raises(Error, match=f"does not answer, or does not allow {other.url}"):
            page.evaluate(MOUNT, [other.url, "one", {"server": vale.url}])


def test_without_webgl_2_the_page_says_so(page, vale):
    page.add_init_script("if (location.hash === '#old') HTMLCanvasElement.prototype.getContext = () => null")
    page.goto(f"{vale.url}/#old")
    expect(page.get_by_role("alert")).to_contain_text("has no WebGL 2")


def test_the_served_declarations_check_a_host(vale, tmp_path):
    (tmp_path / "earth-view.d.ts").write_text(httpx.get(f"{vale.url}/static/earth-view.d.ts").text, "utf-8")
    (tmp_path / "host.ts").write_text(TYPED_HOST)
    compiler = STATIC / "node_modules" / "typescript" / "bin" / "tsc"
    options = ["--noEmit", "--strict", "--module", "preserve", "--target", "es2022"]
    checked = subprocess.run(
        ["node", compiler, *options, "host.ts"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (checked.returncode, checked.stdout) == (0, "")
