"""A contact sheet of every vehicle, drawn by the page's own code."""

from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from playwright.sync_api import Page

from benchmarks.bundles import bundle
from benchmarks.gallery.files import save_jpeg

WIDTH, MARGIN, GAP, CAPTION = 1600, 20, 12, 40
# Pictures are drawn this many times larger, for the sake of rails and rigging.
OVERSAMPLING = 2


class Row(NamedTuple):
    """`around` and `above` are radians from the nose and from the horizon."""

    height: int
    around: float
    above: float
    backdrop: str


CARS = Row(190, 0.9, 0.22, "#f3f1ec, #dcd9d2")
AIRCRAFT = Row(235, 1.0, 0.2, "#eef3f8, #d3dbe2")
BOATS = Row(235, 0.95, 0.25, "#e9f3f8, #a9cbdc")
# From above, its wing would hide its scoop.
ANGLES = {"p51d": (1.3, 0.03)}

_STYLE = f"""
body {{ margin: 0; background: #141c26 }}
main {{ width: {WIDTH}px; box-sizing: border-box; padding: {MARGIN}px; display: grid; gap: {GAP}px;
  color: #1b2530; font: 15px "Inter", "Helvetica Neue", Arial, sans-serif }}
section {{ display: flex; gap: {GAP}px }}
figure {{ flex: 1; min-width: 0; margin: 0; border-radius: 10px }}
img {{ display: block; width: 100% }}
figcaption {{ height: {CAPTION}px; padding: 0 16px; display: flex; justify-content: space-between;
  align-items: center; white-space: nowrap }}
b {{ font-size: 18px }}
span {{ color: #46535f }}
"""
_SHOOT = """async ([type, size, around, above]) => {
    const body = await studio.body(type.id, { pitch: type.spec.parkedPitch, parts: { gearPosition: 1 } });
    studio.frame(body, size, around, above);
    return studio.shoot([body]);
}"""


def open_studio(page: Page, url: str) -> None:
    """Leaves the page with a global `studio`, which draws the vehicles of the service at `url`."""
    page.goto(f"{url.rstrip('/')}/api/health")
    page.evaluate(f"() => {{ {bundle(Path(__file__).with_name('studio.js').read_text())}; self.rig = rig }}")
    page.evaluate("async (url) => { self.studio = await rig.Studio.open(url) }", url)


def draw_sheet(page: Page, url: str, out: Path) -> None:
    """Writes a JPEG. `url` is a running service's."""
    open_studio(page, url)
    types = sorted(page.evaluate("Object.values(studio.types)"), key=lambda each: each["spec"]["length"])
    cars, aircraft, boats = ([x for x in types if x["kind"] == kind] for kind in ("car", "aircraft", "boat"))
    half = len(boats) // 2
    rows = [(CARS, cars), (AIRCRAFT, aircraft), (BOATS, boats[:half]), (BOATS, boats[half:])]
    sections = "".join(_section(page, row, members) for row, members in rows)
    page.goto("about:blank")
    page.set_content(f"<style>{_STYLE}</style><main>{sections}</main>")
    save_jpeg(page.locator("main").screenshot(scale="css"), out)


def _section(page: Page, row: Row, types: list[dict[str, Any]]) -> str:
    width = (WIDTH - 2 * MARGIN + GAP) // len(types) - GAP
    size = [OVERSAMPLING * width, OVERSAMPLING * row.height]
    figures = (
        f'<figure style="background: linear-gradient({row.backdrop})">'
        f'<img src="{page.evaluate(_SHOOT, [each, size, *angles])}">'
        f"<figcaption><b>{escape(each['label'])}</b>"
        f"<span>{each['spec']['length']:g} m</span></figcaption></figure>"
        for each in types
        for angles in [ANGLES.get(each["id"], (row.around, row.above))]
    )
    return f"<section>{''.join(figures)}</section>"
