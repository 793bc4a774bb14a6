"""A file's ways and tagged nodes in batches, as columns.

Osmium writes them out as OPL text, since handing each node to Python is slower than parsing that.
"""

import io
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import osmium

from terrain.arrays import Floats, Ints
from terrain.geodesy.mercator import from_degrees
from terrain.progress import Progress
from terrain.sources.osm.features import AREA_KEYS, LINE_KEYS, NODE_KEYS, Tags

_BATCH_BYTES = 2**20
# So many batches take some seconds.
_LONG_READ = 24
_NODE = np.dtype([("id", "i8"), ("degrees", "f8", 2)])
_AS_TABLE = bytes.maketrans(b",xy", b"\n  ")
_ESCAPE = re.compile(r"%([0-9a-f]+)%")


class Ways(NamedTuple):
    ids: list[int]
    tags: list[Tags]
    counts: Ints
    """Of the nodes of each, which follow each other in the next two."""
    nodes: Ints
    points: Floats
    """In map units, and NaN for a node that the file lacks."""


class Nodes(NamedTuple):
    ids: list[int]
    tags: list[Tags]
    points: Floats
    """As for `Ways`."""


def read_nodes(file: Any, scratch: Path) -> Iterator[Nodes]:
    """Those that may be features."""
    path = scratch / "nodes.opl"
    with (
        osmium.SimpleWriter(osmium.io.File(str(path), "opl,add_metadata=false")) as writer,
        osmium.io.Reader(file, osmium.osm.NODE) as reader,
    ):
        osmium.apply(reader, osmium.filter.KeyFilter(*NODE_KEYS), writer)
    with path.open("rb") as stream:
        while lines := stream.readlines(_BATCH_BYTES):
            ids, tags, *position = zip(*(line.split() for line in lines), strict=True)
            degrees = np.array([[float(each[1:] or "nan") for each in axis] for axis in position]).T
            yield Nodes([int(each[1:]) for each in ids], list(map(_tags, tags)), _on_the_map(degrees))
    path.unlink()


def read_ways(file: Any, locator: Any, scratch: Path, job: str) -> Iterator[Ways]:
    """Those that may be features. It fills `locator` with the positions of the nodes."""
    path = scratch / "ways.opl"
    filters = osmium.filter.EntityFilter(osmium.osm.WAY), osmium.filter.KeyFilter(*AREA_KEYS, *LINE_KEYS)
    text = osmium.io.File(str(path), "opl,add_metadata=false,locations_on_ways=true")
    with (
        osmium.SimpleWriter(text) as writer,
        osmium.io.Reader(file, osmium.osm.NODE | osmium.osm.WAY) as reader,
    ):
        osmium.apply(reader, locator, *filters, writer)
    with path.open("rb") as stream:
        batches = iter(lambda: stream.readlines(_BATCH_BYTES), [])
        yield from map(
            _parse,
            Progress(job, _LONG_READ).track("features", batches, -(-path.stat().st_size // _BATCH_BYTES)),
        )
    path.unlink()


def _parse(lines: list[bytes]) -> Ways:
    ids, tags, nodes = zip(*(line.split() for line in lines), strict=True)
    table = b",".join(each[1:] for each in nodes if len(each) > 1).replace(b"xy", b"x999y999")
    rows = (
        np.loadtxt(io.BytesIO(table.translate(_AS_TABLE, b"n")), _NODE, ndmin=1)
        if table
        else np.zeros(0, _NODE)
    )
    counts, points = np.array([each.count(b"n") for each in nodes]), _on_the_map(rows["degrees"])
    return Ways([int(each[1:]) for each in ids], list(map(_tags, tags)), counts, rows["id"], points)


def _on_the_map(degrees: Floats) -> Floats:
    points = from_degrees(degrees)
    points[(np.abs(degrees) > (180, 90)).any(axis=1)] = np.nan
    return points


@lru_cache(4096)
def _tags(field: bytes) -> Tags:
    return dict(map(_tag, field[1:].split(b",")))


@lru_cache(4096)
def _tag(pair: bytes) -> tuple[str, str]:
    key, value = (_ESCAPE.sub(lambda found: chr(int(found[1], 16)), x) for x in pair.decode().split("="))
    return key, value
