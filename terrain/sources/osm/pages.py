"""The boxes of an index's features, packed into pages of neighbours, with an R-tree of the pages.

Filling an R-tree with each feature's own box would take a third of the time to index.
"""

import math
import sqlite3
from collections.abc import Iterator

import numpy as np

from terrain.arrays import Bounds, Records
from terrain.sources.osm.features import FeatureKind

_ENTRY = np.dtype([("id", "i8"), ("size", "f8"), ("box", "f8", 4)])
_PAGE = 64
# Features are paged with others whose boxes are within this factor as long, so that few pages are large.
_LIKE_LENGTH = 16.0


def write_pages(database: sqlite3.Connection, kind: FeatureKind) -> None:
    """In place of any that the kind has."""
    database.execute(f"DROP TABLE IF EXISTS {kind}_pages")
    database.execute(f"CREATE VIRTUAL TABLE {kind}_pages USING rtree(id, west, east, south, north, +entries)")
    rows = database.execute("SELECT id, size, box FROM features WHERE kind = ?", (kind,))
    entries = np.fromiter(rows, [("id", "i8"), ("size", "f8"), ("box", "V32")]).view(_ENTRY)
    for page in _pages(entries):
        (west, south), (east, north) = page["box"][:, :2].min(axis=0), page["box"][:, 2:].max(axis=0)
        database.execute(
            f"INSERT INTO {kind}_pages VALUES (NULL,?,?,?,?,?)", (west, east, south, north, page.tobytes())
        )


def read_pages(database: sqlite3.Connection, kind: FeatureKind, bounds: Bounds) -> Records:
    """The `id`, `size` and `box` of each feature whose box touches the bounds."""
    text = f"SELECT entries FROM {kind}_pages WHERE east >= ? AND north >= ? AND west <= ? AND south <= ?"
    west, south, east, north = limits = tuple(map(float, bounds))
    entries = np.frombuffer(b"".join(page for (page,) in database.execute(text, limits)), _ENTRY)
    box = entries["box"].T
    return entries[(box[2] >= west) & (box[3] >= south) & (box[0] <= east) & (box[1] <= north)]


def _pages(entries: Records) -> Iterator[Records]:
    """Sort-tile-recursive packing: strips from west to east, each cut from south to north."""
    box = entries["box"]
    classes = np.log(np.maximum((box[:, 2:] - box[:, :2]).max(axis=1), 1.0)) // math.log(_LIKE_LENGTH)
    for chosen in (np.flatnonzero(classes == each) for each in np.unique(classes)):
        strips = math.ceil(math.sqrt(len(chosen) / _PAGE))
        for strip in np.array_split(chosen[np.argsort(box[chosen, 0])], strips):
            ordered = entries[strip[np.argsort(box[strip, 1])]]
            yield from np.array_split(ordered, math.ceil(len(strip) / _PAGE))
