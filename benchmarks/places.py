"""The places that are measured and photographed, opened or served by the real command."""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import earth_view

SHARED = Path(os.environ.get("EARTH_VIEW_SHARED") or Path(__file__).resolve().parents[2] / "shared")
COMMAND = Path(sysconfig.get_path("scripts"), "earth-view")
INNSBRUCK: dict[str, Any] = {"latitude": 47.265, "longitude": 11.395}
TYROL: dict[str, Any] = {
    "dem": SHARED / "tiles/elevation/terrainrgb-tyrol",
    "osm": SHARED / "tiles/vector/openmaptiles-tyrol",
}
_SOURCES: dict[str, tuple[str | Path, dict[str, Any]]] = {
    "innsbruck": (Path(__file__).with_name("innsbruck"), TYROL),
    "monaco": (SHARED / "places/monaco", {}),
    "vaduz": (SHARED / "places/liechtenstein", {}),
    "faroe": (SHARED / "places/faroe", {}),
    "practice": ("practice", {}),
}


def open_place(place: str) -> "earth_view.Earth":
    folder, sources = _SOURCES[place]
    return earth_view.Earth.open(folder, offline=True, **sources)


@contextmanager
def running(
    place: str, *options: str, command: Path = COMMAND, variables: dict[str, str] | None = None
) -> Iterator[tuple[str, subprocess.Popen[str]]]:
    """Yields the URL, with no final slash, and the server. `command` may be that of another release."""
    folder, sources = _SOURCES[place]
    arguments = [command, "serve", folder, *(f"--{name}={path}" for name, path in sources.items()), *options]
    with (
        tempfile.TemporaryDirectory() as data,
        subprocess.Popen(
            [*arguments, "--offline", "--no-browser", "--port=0"],
            env=os.environ | {"EARTH_VIEW_DATA": data} | (variables or {}),
            stdout=subprocess.PIPE,
            text=True,
        ) as server,
    ):
        try:
            found = re.search(r"(http://\S+)/ ", next(iter(server.stdout or ()), ""))
            yield (
                found[1] if found else sys.exit(f"{place} could not be served, for the reason above"),
                server,
            )
        finally:
            server.terminate()


@contextmanager
def serving(place: str) -> Iterator[str]:
    with running(place) as (url, _):
        yield url
