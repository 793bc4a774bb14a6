"""The panels on small screens, and on a canvas in any layout."""

import io
import itertools

import httpx
import numpy as np
import pyproj
import pytest
import trimesh
from playwright.sync_api import expect
from pytest import approx
from scipy.spatial.transform import Rotation

from tests.browser.acts import MOUNT, open_at, watched_page

SIZES = [(640, 360), (667, 331), (667, 375), (844, 340), (568, 320), (320, 568), (360, 640)]
PANELS = """:is(.search .panel, header > *, nav, .picker, .toolbar, .palette, .minimap, .hud, .hint, .road,
  .prompt, .directions, .race, .warning, .inset, .stick, .touch button, footer):visible"""
BOXES = """all => all.map((each) => ({
  ...each.getBoundingClientRect().toJSON(), name: each.className || each.innerText,
  isTouch: Boolean(each.closest(".touch")) }))"""
TO_EARTH = pyproj.Transformer.from_crs(4979, 4978)


@pytest.fixture(scope="module")
def opened(browser, vale):
    with watched_page(browser, 640, 360, has_touch=True) as page:
        open_at(page, vale, 0, 0, traffic="off", labels="off")
        yield page


def on_screen(points, status, camera, width, height):
    """Where a model's points are drawn, by a pinhole camera that does not roll."""
    latitude, longitude = np.radians([camera["latitude"], camera["longitude"]])
    to_local = Rotation.from_euler("zx", [-longitude - np.pi / 2, latitude - np.pi / 2])
    origin = TO_EARTH.transform(camera["latitude"], camera["longitude"], camera["altitude"])
    eye = to_local.apply(np.subtract(camera["position"], origin))
    left, up, ahead = points.T
    body = Rotation.from_euler("ZX", [-status["heading"], status["pitch"]])
    head = Rotation.from_euler("ZX", [-camera["heading"], -camera["elevation"]])
    right, depth, above = head.inv().apply(body.apply(np.column_stack([-left, ahead, up])) - eye).T
    focal = height / 2 / np.tan(np.radians(camera["fov"]) / 2)
    return width / 2 + focal * right / depth, height / 2 - focal * above / depth


def points_to_be_seen(url, status):
    """The whole vehicle from behind, and the needles of its dials from inside."""
    scene = trimesh.load(io.BytesIO(httpx.get(f"{url}/models/{status['type']}.glb").content), "glb")
    if status["view"] == "chase":
        return scene.to_geometry().vertices
    return np.array([scene.graph[x][0][:3, 3] for x in scene.graph.nodes if x.endswith("_needle")])


def clashes(page, width, height, points):
    boxes = page.locator(PANELS).evaluate_all(BOXES)
    assert len(boxes) > 3
    for box in boxes:
        if min(box["left"], box["top"], width - box["right"], height - box["bottom"]) < 0:
            yield f"{box['name']} is cut off"
    for a, b in itertools.combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        if min(across, down) > 0:
            yield f"{a['name']} meets {b['name']}"
    if points is not None:
        status, camera = page.evaluate("[earthView.vehicleStatus(), earthView.camera()]")
        x, y = on_screen(points, status, camera, width, height)
        assert 0 < np.median(x) < width and 0 < np.median(y) < height
        # Upright, a cockpit's dials fill the width that the thumbs need too.
        has_room = width > height or status["view"] == "chase"
        for box in (x for x in boxes if has_room or not x["isTouch"]):
            if ((box["left"] < x) & (x < box["right"]) & (box["top"] < y) & (y < box["bottom"])).any():
                yield f"{box['name']} hides the vehicle or a dial"


@pytest.mark.parametrize(
    ("mode", "vehicle"),
    [
        ("orbit", None),
        ("walk", None),
        ("drive", "sedan"),
        ("boat", "speedboat"),
        ("fly", "p51d"),
        ("fly", "twin"),
        ("fly", "oh6"),
        ("fly", "stunt-plane"),
    ],
)
def test_no_panel_covers_another_or_the_vehicle_or_a_dial(opened, vale, mode, vehicle):
    page, found = opened, []
    has_cockpit = vehicle not in (None, "stunt-plane")
    start = {**(vale.at(600, 600) if mode == "boat" else vale.at(-300, 0)), "vehicle": vehicle, "force": True}
    page.evaluate("earthView.setConditions({ water: { waves: [], current: [0, 0] } })")
    page.evaluate("args => earthView.setMode(...args)", [mode, start])
    page.evaluate("earthView.setPaused(true)")
    for device, view in itertools.product(
        ("keys", "touch"), ("chase", "cockpit") if has_cockpit else (None,)
    ):
        status = view and page.evaluate("view => earthView.setView(view)", view)
        points = status and points_to_be_seen(vale.url, status)
        if device == "keys":
            page.locator("canvas").press("u")
        else:
            page.touchscreen.tap(2, 150)
            page.keyboard.press("Escape") if mode == "orbit" else None
        for width, height in SIZES:
            page.set_viewport_size({"width": width, "height": height})
            expect(page.locator(".earth-view-overlay")).to_have_css("width", f"{width}px")
            expect(page.locator(".earth-view-overlay")).to_have_css("height", f"{height}px")
            page.wait_for_timeout(80)
            found += [
                f"{width} x {height}, {device}, {view}: {x}" for x in clashes(page, width, height, points)
            ]
    page.evaluate("earthView.setPaused(false)")
    assert not found, "\n".join(found)


CANVAS = '<canvas id=one width=320 height=200 style="{}"></canvas>'
LAYOUTS = {
    "scrolled": f"<div id=box style='height: 150px; overflow: auto'><p style='height: 90px'>{CANVAS}</div>",
    "table": f"<table style='margin: 30px' border=2><tr><td>Beside<td style='padding: 9px'>{CANVAS}</table>",
    "transformed": CANVAS.format("margin: 40px; transform: translate(30px, 20px) scale(0.8)"),
    "in a transform": f"<div style='transform: scale(0.7); padding: 20px'>{CANVAS}</div>",
    "fixed": CANVAS.format("position: fixed; right: 10px; bottom: 10px"),
    "stacked": CANVAS.format("position: relative; z-index: 5; left: 25px"),
}


def test_the_panels_lie_on_the_canvas_in_any_layout(page, site, vale):
    site.bodies["/layouts"] = (
        b"<!doctype html><link rel=icon href=data:,><body style='height: 900px'><main></main>"
    )
    page.goto(f"{site.url}/layouts")
    for name, markup in LAYOUTS.items():
        page.evaluate("x => document.querySelector('main').innerHTML = x", markup.replace("{}", ""))
        page.evaluate(MOUNT, [vale.url, "one", {}])
        page.evaluate("window.box?.scrollTo(0, 80), scrollTo(0, 15)")
        canvas, overlay = (page.locator(x).bounding_box() for x in ("canvas", ".earth-view-overlay"))
        assert overlay == approx(canvas, abs=1), name
        # A click reaches only what lies on top.
        page.get_by_role("button", name="Settings").click(trial=True, timeout=20_000)
        page.evaluate("earthView.dispose()")
