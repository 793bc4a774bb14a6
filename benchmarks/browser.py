"""Chromium for tests, benchmarks and the gallery. Run as a script, it installs one if there is none.

With `--system --long`, it also installs what the long tests need: Firefox and nginx.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

# Playwright is imported late, since `--system` runs before it is installed.
if TYPE_CHECKING:
    from playwright.sync_api import Browser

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
    from playwright.sync_api import sync_playwright

    if chosen := os.environ.get("EARTH_VIEW_BROWSER"):
        return shutil.which(chosen)
    if on_path := _on_path():
        return on_path
    with sync_playwright() as playwright:
        own = playwright.chromium.executable_path
    return own if Path(own).exists() else None


def find_nginx() -> str | None:
    return shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


@contextmanager
def open_browser() -> Iterator["Browser"]:
    from playwright.sync_api import sync_playwright

    path = find_browser() or sys.exit(MISSING)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=ARGUMENTS)


def _on_path() -> str | None:
    return next(filter(None, map(shutil.which, _NAMES)), None)


def _install_from_system() -> None:
    # Without a GPU, Firefox draws WebGL through Mesa, on a virtual screen.
    firefox = ["firefox-esr", "libegl1", "libgl1", "libgl1-mesa-dri", "xvfb"]
    has_firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    packages = [] if _on_path() else ["chromium"]
    if "--long" in sys.argv:
        packages += [*([] if has_firefox else firefox), *([] if find_nginx() else ["nginx"])]
    if packages and hasattr(os, "geteuid") and os.geteuid() == 0 and shutil.which("apt-get"):
        print(f"Installing {packages[0]} for the tests.", file=sys.stderr)
        subprocess.call(["apt-get", "update", "-qq"])
        subprocess.call(["apt-get", "install", "-y", "-qq", *packages], stdout=subprocess.DEVNULL)


def _install_from_playwright() -> None:
    if not find_browser():
        print("Installing Chromium for the browser tests.", file=sys.stderr)
        subprocess.call([sys.executable, "-m", "playwright", "install", "chromium"])


if __name__ == "__main__":
    is_early = "--system" in sys.argv
    if not os.environ.get("EARTH_VIEW_BROWSER"):
        _install_from_system() if is_early else _install_from_playwright()
    if not is_early and not find_browser():
        print(f"\n{'!' * 80}\nTHE BROWSER TESTS CANNOT RUN: {MISSING}\n{'!' * 80}\n", file=sys.stderr)
