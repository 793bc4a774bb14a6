"""Chromium for tests, benchmarks and the gallery. Run as a script, it installs one if there is none."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "msedge")
MISSING = "no Chromium found: install it, or set EARTH_VIEW_BROWSER to its path"
ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    # WebGL without a GPU. The rest of the page is drawn faster without an emulated one.
    "--disable-gpu",
    "--enable-unsafe-swiftshader",
]


def find_browser() -> str | None:
    if chosen := os.environ.get("EARTH_VIEW_BROWSER"):
        return shutil.which(chosen)
    if on_path := next(filter(None, map(shutil.which, _NAMES)), None):
        return on_path
    with sync_playwright() as playwright:
        own = playwright.chromium.executable_path
    return own if Path(own).exists() else None


@contextmanager
def open_browser() -> Iterator[Browser]:
    path = find_browser() or sys.exit(MISSING)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=ARGUMENTS)


def install_browser() -> None:
    print("Installing Chromium for the browser tests.", file=sys.stderr)
    if hasattr(os, "geteuid") and os.geteuid() == 0 and shutil.which("apt-get"):
        subprocess.call(["apt-get", "update", "-qq"])
        subprocess.call(["apt-get", "install", "-y", "-qq", "chromium"], stdout=subprocess.DEVNULL)
    else:
        subprocess.call([sys.executable, "-m", "playwright", "install", "chromium"])


if __name__ == "__main__":
    if not find_browser() and not os.environ.get("EARTH_VIEW_BROWSER"):
        install_browser()
    if not find_browser():
        print(f"\n{'!' * 80}\nTHE BROWSER TESTS CANNOT RUN: {MISSING}\n{'!' * 80}\n", file=sys.stderr)
