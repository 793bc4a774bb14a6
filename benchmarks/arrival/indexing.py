"""Indexing Liechtenstein, beside a pyosmium pass that assembles the same features."""

import subprocess
import tempfile
import time
from contextlib import suppress

import osmium

from benchmarks.arrival.trials import Figures, Install
from benchmarks.places import SHARED

_EXTRACT = SHARED / "places/liechtenstein/liechtenstein-latest.osm.pbf"
_KEYS = "highway", "building", "natural", "landuse", "waterway", "leisure", "barrier", "amenity", "aeroway"
_INDEX = """
import pathlib, sys, time
from earth_view.tiles.summary import build_index
began = time.process_time()
build_index([pathlib.Path(sys.argv[1])], pathlib.Path("index.sqlite"))
print(time.process_time() - began)
"""


def indexing(install: Install) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        command = install.command.with_name("python"), "-c", _INDEX, _EXTRACT
        seconds = float(subprocess.check_output(command, cwd=folder))
    return {"Indexing Liechtenstein, s of processor time": seconds, "– a pyosmium pass, s": _peer()}


def _peer() -> float:
    began, factory = time.process_time(), osmium.geom.WKBFactory()
    for item in osmium.FileProcessor(_EXTRACT).with_areas().with_filter(osmium.filter.KeyFilter(*_KEYS)):
        # An extract cuts some ways off.
        with suppress(RuntimeError, osmium.InvalidLocationError):
            if isinstance(item, osmium.osm.Area):
                factory.create_multipolygon(item)
            elif isinstance(item, osmium.osm.Way) and not item.is_closed():
                factory.create_linestring(item)
    return time.process_time() - began
