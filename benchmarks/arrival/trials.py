"""What is timed. Each trial runs one installed `earth-view` command, and knows only its documented routes."""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from subprocess import Popen
from typing import Any, NamedTuple, TypeAlias

import httpx
import mercantile
import numpy as np
import psutil
from playwright.sync_api import Browser, Page

from benchmarks.page.__main__ import CENTRE, GPU_BYTES, SCENES, new_page
from benchmarks.places import running

Figures: TypeAlias = dict[str, float]
"""By a label that ends in its unit."""

STARTS = {"innsbruck": CENTRE, "monaco": (43.7384, 7.4246), "vaduz": (47.1410, 9.5215)}
_MEGABYTE = 1e6
_SLOW_LINK = {"offline": False, "latency": 80, "downloadThroughput": 2.5e6, "uploadThroughput": 2.5e6}
_FETCHED = """performance.getEntriesByType("resource")
    .map(({ name, responseEnd, transferSize }) => [name, responseEnd, transferSize])"""
# A frame has been drawn since a tile came that shows the town and its valley. The first are of continents.
_HAS_PICTURE = """() => {
    const isFine = ({ name }) => /mesh\\/1[2-5]\\//.test(name);
    if (performance.getEntriesByType("resource").some(isFine)) self.framesBefore ??= meter.frames.length;
    return meter.frames.length > self.framesBefore;
}"""
# 10 km up the Rhine valley, through Vaduz and Schaan.
_PROFILE = np.linspace((47.11, 9.525), (47.2, 9.505), 1000).tolist()


class Install(NamedTuple):
    command: Path
    kernels: str
    """The folder in which numba keeps them, which is empty at the very first start."""

    def serve(self, place: str, cache: Path) -> AbstractContextManager[tuple[str, Popen[str]]]:
        options = f"--cache={cache}", "--at={},{}".format(*STARTS[place])
        # An installed release has its bytecode, so a checkout keeps its own.
        variables = {"NUMBA_CACHE_DIR": self.kernels, "PYTHONDONTWRITEBYTECODE": ""}
        return running(place, *options, command=self.command, variables=variables)


@contextmanager
def empty_cache() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def first_start(install: Install, browser: Browser) -> Figures:
    """From the command to a page in Innsbruck, whose user clicks Drive as soon as there is a picture."""
    began = time.monotonic()
    with empty_cache() as cache, install.serve("innsbruck", cache) as (url, _):
        answering = time.monotonic() - began
        with new_page(browser, ["meter.js"]) as page:
            page.set_viewport_size({"width": 960, "height": 540})
            page.goto(f"{url}/?quality=low")
            page.wait_for_function(_HAS_PICTURE, polling=100)
            picture = time.monotonic() - began
            page.wait_for_function("() => window.earthView", polling=100)
            page.evaluate("earthView.setMode('drive')")
            page.keyboard.down("w")
            page.wait_for_function("() => earthView.vehicleStatus().speed > 1", polling=100)
            driving = time.monotonic() - began
            # The later trials find every solver compiled.
            page.evaluate("earthView.setMode('fly', { force: true })")
        while httpx.get(f"{url}/api/health").json().get("preparing"):
            time.sleep(0.5)
    return {
        "Very first start, to a picture, s": picture,
        "– of which until the port answers, s": answering,
        "Very first start, to driving, s": driving,
    }


def to_driving(install: Install, place: str) -> Figures:
    began = time.monotonic()
    with (
        empty_cache() as cache,
        install.serve(place, cache) as (url, _),
        httpx.Client(base_url=f"{url}/api", timeout=None) as http,
    ):
        answering = time.monotonic() - began
        view = f"views/{http.post('views', json={}).json()['id']}"
        http.post(f"{view}/mode", json={"mode": "drive"}).raise_for_status()
        http.patch(f"{view}/controls", json={"throttle": 1})
        while http.get(f"{view}/vehicleStatus").json()["speed"] < 0.5:
            time.sleep(0.05)
        return {
            f"Empty cache, to driving in {place.title()}, s": time.monotonic() - began,
            f"– of which until the port answers in {place.title()}, s": answering,
        }


def long_profile(install: Install) -> Figures:
    with empty_cache() as cache, install.serve("vaduz", cache) as (url, _):
        began = time.monotonic()
        httpx.post(f"{url}/api/groundHeight", json={"points": _PROFILE}, timeout=None).raise_for_status()
        return {"Empty cache, a profile of 10 km through HTTP, s": time.monotonic() - began}


def whole_picture(install: Install, browser: Browser) -> Figures:
    """Innsbruck from an orbit, at 1920 × 1080 on `high`: cold, and then warm over a slow link."""
    with empty_cache() as cache, install.serve("innsbruck", cache) as (url, server):
        with new_page(browser, ["meter.js", "memory.js"]) as page:
            before = _browser_seconds(browser)
            whole, fetched = _load(page, url)
            drawing = _browser_seconds(browser) - before
            memory, processes = page.evaluate(GPU_BYTES), _processes(server)
            resident = sum(_share_of_memory(each) for each in processes)
            work = [sum(each.cpu_times()[:2]) for each in processes]
        with new_page(browser, ["meter.js"]) as page:
            page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", _SLOW_LINK)
            warm, _ = _load(page, url)
    x, y, z = mercantile.tile(*CENTRE[::-1], 15)
    near = next(end for name, end, _ in fetched if "/mesh/" in name and f"/{z}/{x}/{y}." in name)
    return {
        "Empty cache, to the whole picture, s": whole,
        "– the workers' processor time, s": sum(work[1:]),
        "– the service's processor time, s": work[0],
        "– the browser's processor time, s": drawing,
        "Empty cache, to the streets round the camera, s": near / 1000,
        "Bytes for the whole picture, MB": sum(size for *_, size in fetched) / _MEGABYTE,
        "Bytes until those streets, MB": sum(size for _, end, size in fetched if end <= near) / _MEGABYTE,
        "Warm cache, at 20 Mbit/s and 80 ms, s": warm,
        "Buffers and textures, MB": memory / _MEGABYTE,
        "One view, all processes, MB": resident / _MEGABYTE,
    }


def _load(page: Page, url: str) -> tuple[float, list[Any]]:
    page.goto(f"{url}/?{SCENES['orbit']}&quality=high")
    page.wait_for_function("() => window.earthView", polling=100)
    page.evaluate("earthView.whenLoaded()")
    return page.evaluate("performance.now()") / 1000, page.evaluate(_FETCHED)


def _browser_seconds(browser: Browser) -> float:
    found = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return float(sum(each["cpuTime"] for each in found))


def _processes(server: Popen[str]) -> list[Any]:
    parent = psutil.Process(server.pid)
    return [parent, *parent.children(recursive=True)]


def _share_of_memory(process: Any) -> int:
    with suppress(psutil.NoSuchProcess):
        memory = process.memory_full_info()
        return int(memory.pss if sys.platform == "linux" else memory.uss)
    return 0
