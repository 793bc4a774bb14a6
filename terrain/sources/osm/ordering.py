"""Any map file as the sorted PBF that osmium needs in order to build lines and areas.

That has nodes, then ways, then relations, each once and by rising id, and no node with a negative id.
The sorting is done on disk, so it takes the same memory for a file of any size.
"""

import marshal
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby, islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import osmium
from osmium.osm import mutable

from terrain.progress import Progress
from terrain.sources.osm.elements import Element, on_disk, read_elements
from terrain.sources.osm.formats import DAMAGE, map_format, maps_in

_NODE, _WAY, _RELATION = range(3)
# Nodes that an editor has numbered below zero move to a range of this size for each file, far above
# the ids of OpenStreetMap. Every editing session starts from the same numbers.
_DRAFT_RANGE = 2**44
# A point that comes with no id gets one from here up, made from its position.
_FIRST_UNNUMBERED = 2**60
# OpenStreetMap's coordinates are whole multiples of a degree divided by this.
_PRECISION = 10**7

# What osmium, the parsers and the decompressors raise over a damaged file.
UNREADABLE = (*DAMAGE, RuntimeError, osmium.InvalidLocationError, ValueError, OverflowError, ParseError)

_Row = tuple[int, bool, int, int, bytes | None]


def in_order(path: Path, scratch: Path, file_number: int, progress: Progress) -> Path:
    """The file itself if it will do, or else a copy in the folder `scratch`."""
    if [map_format(member) for member in maps_in(path)] == ["pbf"]:
        for member in maps_in(path):
            if _is_in_order(plain := on_disk(member, scratch), progress):
                return plain
    with closing(sqlite3.connect(scratch / "elements.sqlite")) as database:
        sorter = _Sorter(database, (file_number + 1) * _DRAFT_RANGE)
        for element in progress.track("reading", read_elements(path, scratch)):
            sorter.add(element)
        sorter.write(scratch / "sorted.pbf", progress)
    return scratch / "sorted.pbf"


def _is_in_order(path: Path, progress: Progress) -> bool:
    items: Any = osmium.FileProcessor(osmium.io.File(str(path), "pbf"))
    header = items.header
    is_declared = header.get("sorting") == "Type_then_ID" and not header.has_multiple_object_versions
    # Negative ids would have come first.
    checked = islice(items, 1) if is_declared else progress.track("checking", items)
    types: Iterator[type] = iter((osmium.osm.Node, osmium.osm.Way, osmium.osm.Relation))
    for kind, run in groupby(checked, type):
        last = 0
        if kind not in types:
            return False
        for item in run:
            if last >= (last := item.id):
                return False
    return True


class _Sorter:
    def __init__(self, database: sqlite3.Connection, first_draft: int) -> None:
        self._database = database
        self._first_draft = first_draft
        self._box = osmium.osm.Box(osmium.osm.Location(), osmium.osm.Location())
        # The key is osmium's order, in which negative ids come first and count downwards.
        database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            "CREATE TABLE elements (type, is_positive, number, rank, body,"
            " PRIMARY KEY (type, is_positive, number)) WITHOUT ROWID"
        )

    def add(self, element: Element) -> None:
        """Of two copies of an element the newer is kept, or else the fuller."""
        try:
            rows = list(self._rows(element))
        except (KeyError, TypeError, AttributeError, OverflowError) as error:
            raise ValueError(f"it has a malformed element: {str(element)[:80]}") from error
        self._database.executemany(
            "INSERT INTO elements VALUES (?,?,?,?,?) ON CONFLICT (type, is_positive, number)"
            " DO UPDATE SET rank = excluded.rank, body = excluded.body WHERE excluded.rank >= rank",
            rows,
        )

    def write(self, path: Path, progress: Progress) -> None:
        counts = dict(self._database.execute("SELECT type, count(body) FROM elements GROUP BY type"))
        if counts.get(_WAY) and not counts.get(_NODE):
            raise ValueError("its ways have no coordinates: end an Overpass query with `out geom;`")
        header = osmium.io.Header()
        if self._box.valid():
            header.add_box(self._box)
        rows = self._database.execute(
            "SELECT type, is_positive, number, body FROM elements WHERE body NOT NULL ORDER BY 1, 2, 3"
        )
        with osmium.SimpleWriter(str(path), header=header) as writer:
            for kind, is_positive, number, body in progress.track("sorting", rows, sum(counts.values())):
                parts, tags = marshal.loads(body)
                number = number if is_positive else -number
                if kind == _NODE:
                    writer.add_node(mutable.Node(id=number, location=parts, tags=tags))
                elif kind == _WAY:
                    writer.add_way(mutable.Way(id=number, nodes=parts, tags=tags))
                else:
                    writer.add_relation(mutable.Relation(id=number, members=parts, tags=tags))

    def _rows(self, element: Element) -> Iterator[_Row]:
        match element["type"]:
            case "node":
                position = _position(element) if "lat" in element else None
                if position or not element.get("visible", True):
                    yield _row(_NODE, self._node_id(element["id"]), position, element)
            case "way":
                yield from self._way_rows(int(element["id"]), element)
            case "relation":
                yield from self._relation_rows(element)
            case "bounds":
                for end in ("min", "max"):
                    self._box.extend(osmium.osm.Location(*(float(element[end + x]) for x in ("lon", "lat"))))

    def _way_rows(self, number: int, way: Element) -> Iterator[_Row]:
        """With `out geom` a way carries its nodes' positions, or null for those outside a box."""
        positions = [_position(point) if point else None for point in way.get("geometry", ())]
        nodes = [self._node_id(node) for node in way.get("nodes", ())] or list(map(_unnumbered, positions))
        for node, position in zip(nodes, positions, strict=bool(positions)):
            if position:
                yield _row(_NODE, node, position, {})
        yield _row(_WAY, number, nodes, way)

    def _relation_rows(self, relation: Element) -> Iterator[_Row]:
        members = []
        for member in relation.get("members", ()):
            kind = member["type"][:1]
            number = self._node_id(member["ref"]) if kind == "n" else int(member["ref"])
            members.append((kind, number, _text(member.get("role", ""))))
            if kind == "w" and "geometry" in member:
                yield from self._way_rows(number, member)
        yield _row(_RELATION, int(relation["id"]), members, relation)

    def _node_id(self, given: int | str) -> int:
        number = int(given)
        return number if number > 0 else self._first_draft - number


def _row(kind: int, number: int, parts: Any, element: Element) -> _Row:
    tags = {_text(key): _text(value) for key, value in element.get("tags", {}).items() if value is not None}
    is_visible = element.get("visible", True)
    rank = 4 * int(element.get("version", 0)) + 2 * bool(tags or not is_visible) + bool(element.get("nodes"))
    return kind, number > 0, abs(number), rank, marshal.dumps((parts, tags)) if is_visible else None


def _text(value: object) -> str:
    """JSON can hold a NUL, on which osmium crashes."""
    return str(value).replace("\0", "")


def _position(point: Element) -> tuple[float, float]:
    longitude, latitude = float(point["lon"]), float(point["lat"])
    if not (abs(longitude) <= 180 and abs(latitude) <= 90):
        raise ValueError(
            f"it has a node at latitude {latitude}, longitude {longitude}, which is not on Earth"
        )
    return longitude, latitude


def _unnumbered(position: tuple[float, float] | None) -> int:
    """The same for the same position, so that ways still meet. No node has the id 0."""
    if position is None:
        return 0
    x, y = round((position[0] + 180) * _PRECISION), round((position[1] + 90) * _PRECISION)
    return _FIRST_UNNUMBERED + x * (180 * _PRECISION + 1) + y
