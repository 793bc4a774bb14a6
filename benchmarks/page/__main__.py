"""Prints draw calls, triangles, script time, downloads and GPU memory at 1080p."""

import json
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from playwright.sync_api import Browser, Page

from benchmarks.browser import open_browser
from benchmarks.places import serving

CENTRE, ACHENSEE = (47.2654, 11.3928), (47.45, 11.71)
SCENES = {
    "orbit": "distance=700&elevation=0.4&heading=0",
    "walk": "mode=walk&heading=0",
    "drive": "mode=drive&heading=0",
    "fly": "mode=fly&heading=4.5",
}
_FRAMES, _LEGS, _STOPS, _MEGABYTE = 600, 4, 40, 1e6
_DOWNLOADED = """until => performance.getEntries()
    .filter((entry) => entry.responseEnd <= (until ?? Infinity))
    .reduce((sum, entry) => sum + entry.transferSize, 0)"""
GPU_BYTES = "[...meter.sizes.values()].reduce((sum, bytes) => sum + bytes, 0)"


def new_page(browser: Browser, meters: list[str]) -> Page:
    """With an empty browser cache."""
    page = browser.new_page(viewport={"width": 1920, "height": 1080})
    page.set_default_timeout(0)
    page.add_init_script("".join(Path(__file__).with_name(name).read_text() for name in meters))
    return page


def open_scene(browser: Browser, url: str, query: str, meters: list[str]) -> Page:
    page = new_page(browser, meters)
    page.goto(f"{url}/?at={CENTRE[0]},{CENTRE[1]}&{query}")
    page.wait_for_function("() => window.earthView")
    page.evaluate("earthView.setPaused(true).then(earthView.whenLoaded)")
    return page


def measure_frames(browser: Browser, page: Page, scene: str) -> str:
    """While the player moves on. In orbit, the camera goes once around."""
    first = page.evaluate(_DOWNLOADED, page.evaluate("meter.firstPictureAt")) / _MEGABYTE
    whole = page.evaluate(_DOWNLOADED) / _MEGABYTE
    page.evaluate("earthView.setPaused(false).then(() => { meter.frames = [] })")
    browser.start_tracing(page=page, categories=["devtools.timeline"])
    if scene == "orbit":
        for heading in np.linspace(0, 2 * np.pi, 9)[1:]:
            page.evaluate(
                "heading => earthView.flyTo({ heading, duration: 2 }).then(earthView.whenLoaded)", heading
            )
    elif scene != "fly":
        page.keyboard.down("w")
    page.wait_for_function(f"() => meter.frames.length > {_FRAMES}", polling=500)
    script = script_times(json.loads(browser.stop_tracing())["traceEvents"])
    calls, triangles = np.transpose([list(x.values()) for x in page.evaluate("meter.frames")])
    return (
        f"{np.median(calls):.0f}, at most {calls.max():.0f} | "
        f"{np.median(triangles) / 1e6:.2f} M, at most {triangles.max() / 1e6:.2f} M | "
        f"{np.median(script):.1f} ms | {first:.2f} MB | {whole:.0f} MB"
    )


def script_times(events: list[dict[str, Any]]) -> list[float]:
    """The CPU's milliseconds in each frame and in the handlers before it. A software GPU blurs wall time."""
    frames = sorted(event["ts"] + event["dur"] for event in events if _is_timed(event, "FireAnimationFrame"))
    calls = [event for event in events if _is_timed(event, "FunctionCall")]
    owners = np.searchsorted(frames, [call["ts"] for call in calls])
    return list(np.bincount(owners, [call["tdur"] / 1000 for call in calls]))


def _is_timed(event: dict[str, Any], name: str) -> bool:
    return event["name"] == name and "tdur" in event


def measure_memory(page: Page) -> list[str]:
    """300 m over the ground, to the Achensee and back, twice. At each stop all its tiles are drawn."""
    lines = []
    for leg in range(_LEGS):
        sizes, way = [], np.linspace(CENTRE, ACHENSEE, _STOPS)[:: -1 if leg % 2 else 1]
        for latitude, longitude in way.tolist():
            stop = {"latitude": latitude, "longitude": longitude, "heading": 0.86 + np.pi * (leg % 2)}
            page.evaluate("stop => earthView.jumpTo(stop).then(earthView.whenLoaded)", stop)
            sizes.append(page.evaluate(GPU_BYTES) / _MEGABYTE)
        lines.append(f"leg {leg + 1}: GPU memory {np.median(sizes):.0f} MB, at most {max(sizes):.0f} MB")
    return lines


def main(
    scenes: Annotated[list[str] | None, typer.Argument(help="orbit, walk, drive, fly or memory.")] = None,
    quality: str = "high",
) -> None:
    with serving("innsbruck") as url, open_browser() as browser:
        print("| Scene | Draw calls | Triangles | Script | First picture | Whole picture |")
        for name in scenes or [*SCENES, "memory"]:
            query = SCENES["orbit" if name == "memory" else name]
            meters = ["meter.js", "memory.js"] if name == "memory" else ["meter.js"]
            with open_scene(browser, url, f"{query}&quality={quality}", meters) as page:
                if name == "memory":
                    print(*measure_memory(page), sep="\n")
                else:
                    print(f"| {name} | {measure_frames(browser, page, name)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
