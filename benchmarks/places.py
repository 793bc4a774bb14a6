"""The places that are measured and photographed, each served by the real command."""

import os
import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SHARED = Path(os.environ.get("EARTH_VIEW_SHARED") or Path(__file__).resolve().parents[2] / "shared")
_SOURCES: dict[str, list[str | Path]] = {
    "innsbruck": [
        Path(__file__).with_name("innsbruck"),
        *("--dem", SHARED / "tiles/elevation/terrainrgb-tyrol"),
        *("--osm", SHARED / "tiles/vector/openmaptiles-tyrol"),
    ],
    "monaco": [SHARED / "places/monaco"],
    "faroe": [SHARED / "places/faroe"],
    "practice": ["practice"],
}


@contextmanager
def serving(place: str) -> Iterator[str]:
    """Yields the URL, with no final slash."""
    command = Path(sysconfig.get_path("scripts"), "earth-view")
    arguments = [command, "serve", *_SOURCES[place], "--offline", "--no-browser", "--port", "0"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        try:
            found = re.search(r"(http://\S+)/ ", next(iter(server.stdout or ()), ""))
            yield found[1] if found else sys.exit(f"{place} could not be served, for the reason above")
        finally:
            server.terminate()
