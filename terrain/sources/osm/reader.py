"""Features out of a raw OpenStreetMap file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import osmium
import shapely

from terrain.arrays import Floats, Geometry
from terrain.errors import SourceError
from terrain.geodesy.mercator import from_degrees, ground_scale
from terrain.progress import Progress
from terrain.roads.access import stops_cars
from terrain.shapes import area_of
from terrain.sources.osm.features import (
    AREA_KEYS,
    LINE_KEYS,
    Feature,
    Kind,
    Tags,
    area_kinds,
    is_barrier,
    is_water,
    line_kind,
    pier_width,
)
from terrain.sources.osm.ordering import UNREADABLE, in_order
from terrain.sources.osm.repair import repair_area
from terrain.sources.osm.restrictions import Restriction, restrictions_of

# In metres.
_HELIPAD_RADIUS = 9.0


class _Multipolygon(NamedTuple):
    tags: Tags
    roles: dict[int, str]
    """By way."""


class OsmReader:
    """Its attributes are complete once `features` has run out.

    `scratch` is an empty folder for what would not fit in memory. Each file of a place has its own `number`.
    """

    def __init__(self, path: Path, scratch: Path, number: int = 0) -> None:
        self._path, self._scratch, self._number = path, scratch, number
        self._progress = Progress(f"Indexing {path.name}")
        self._wkb = osmium.geom.WKBFactory()
        self._unassembled: dict[int, _Multipolygon] = {}
        self._members: set[int] = set()
        self._lake_rims: set[int] = set()
        self.broken = 0
        """How many features had to be repaired or left out."""
        self.restrictions: list[Restriction] = []
        self.declared_extent: Geometry | None = None

    def features(self) -> Iterator[Feature]:
        try:
            ordered = in_order(self._path, self._scratch, self._number, self._progress)
            file = osmium.io.File(str(ordered), "pbf")
            self._scan_relations(file)
            yield from _node_features(file)
            with _location_table(self._scratch / "locations") as locations:
                yield from self._read(file, locations)
                yield from self._repair_multipolygons(file, locations)
        except UNREADABLE as error:
            cause = " ".join(str(error).split())
            raise SourceError(f"cannot read map file {self._path.name}: {cause}") from error

    def _scan_relations(self, file: Any) -> None:
        relations: Any = osmium.FileProcessor(file, osmium.osm.RELATION)
        box = relations.header.box()
        if box.valid():
            corners = np.array([(corner.lon, corner.lat) for corner in (box.bottom_left, box.top_right)])
            self.declared_extent = shapely.box(*from_degrees(corners).ravel())
        for relation in relations:
            if relation.tags.get("type", "").startswith("restriction"):
                rules = restrictions_of(relation)
                self.restrictions += rules or []
                self.broken += rules is None
            elif relation.tags.get("type") == "multipolygon" and (
                area_kinds(relation.tags) or is_barrier(relation.tags)
            ):
                ways = [(member.ref, member.role) for member in relation.members if member.type == "w"]
                self._unassembled[relation.id] = _Multipolygon(dict(relation.tags), dict(ways))
                self._members.update(way for way, _ in ways)
                if is_water(relation.tags):
                    self._lake_rims.update(way for way, role in ways if role != "inner")

    def _read(self, file: Any, locations: Any) -> Iterator[Feature]:
        wanted = osmium.filter.KeyFilter(*AREA_KEYS, *LINE_KEYS)
        ways = sum(1 for _ in osmium.FileProcessor(file, osmium.osm.WAY).with_filter(wanted))
        processor = (
            osmium.FileProcessor(file)
            .with_locations(locations)
            .with_areas(osmium.filter.KeyFilter(*AREA_KEYS))
            .with_filter(osmium.filter.EntityFilter(osmium.osm.WAY | osmium.osm.AREA))
            .with_filter(wanted)
        )
        items = (item for item in processor if not (isinstance(item, osmium.osm.Area) and item.from_way()))
        for item in self._progress.track("features", items, ways + len(self._unassembled)):
            if isinstance(item, osmium.osm.Way):
                tags = dict(item.tags)
                yield from self._lines(item, tags)
                yield from self._way_areas(item, tags)
            elif isinstance(item, osmium.osm.Area):
                yield from self._relation_areas(item)

    def _lines(self, way: Any, tags: Tags) -> Iterator[Feature]:
        """A way, in several pieces where the file lacks some of its nodes."""
        kinds = [kind for kind in (line_kind(tags), Kind.BARRIER if is_barrier(tags) else None) if kind]
        if not kinds:
            return
        runs: list[list[tuple[int, float, float]]] = [[]]
        for node in way.nodes:
            if not node.location.valid():
                runs.append([])
            elif not runs[-1] or runs[-1][-1][1:] != (node.lon, node.lat):
                runs[-1].append((node.ref, node.lon, node.lat))
        self.broken += len(runs) > 1 or len(runs[0]) < 2
        for run in runs:
            if len(run) >= 2:
                line = shapely.linestrings(from_degrees(np.array([node[1:] for node in run])))
                yield from (
                    Feature(kind, way.id, tags, line, tuple(node[0] for node in run)) for kind in kinds
                )

    def _way_areas(self, way: Any, tags: Tags) -> Iterator[Feature]:
        # A rim that is tagged as well as its relation is the same lake again, without its islands.
        kinds = [kind for kind in area_kinds(tags) if kind != Kind.WATER or way.id not in self._lake_rims]
        if not kinds:
            return
        points = self._points(way)
        is_closed = len(way.nodes) >= 4 and way.is_closed()
        if Kind.PIER in kinds and len(points) >= 2 and (not is_closed or tags.get("area") == "no"):
            reach = pier_width(tags) / 2 / ground_scale(points[0, 1])
            shape = shapely.linestrings(points).buffer(reach, cap_style="square", join_style="mitre")
        elif not is_closed and (way.id in self._members or line_kind(tags)):
            return
        elif not (
            is_closed and len(points) == len(way.nodes) and (shape := shapely.polygons(points)).is_valid
        ):
            self.broken += 1
            shape = repair_area([points])
        yield from _areas(kinds, way.id, tags, shape)

    def _relation_areas(self, area: Any) -> Iterator[Feature]:
        if area.num_rings()[0] and (relation := self._unassembled.pop(area.orig_id(), None)):
            shape = shapely.transform(shapely.from_wkb(self._wkb.create_multipolygon(area)), from_degrees)
            if not shape.is_valid:
                self.broken += 1
                shape = area_of(shapely.make_valid(shape))
            yield from _multipolygon(area.orig_id(), relation.tags, shape)

    def _repair_multipolygons(self, file: Any, locations: Any) -> Iterator[Feature]:
        """Those that osmium gave up on, which takes another pass for their ways."""
        if not self._unassembled:
            return
        wanted = {way for relation in self._unassembled.values() for way in relation.roles}
        locator = osmium.NodeLocationsForWays(locations)
        locator.ignore_errors()
        ways: Any = osmium.FileProcessor(file, osmium.osm.WAY).with_filter(locator)
        lines = {way.id: self._points(way) for way in ways if way.id in wanted}
        for number, (tags, roles) in self._unassembled.items():
            self.broken += 1
            outer, inner = (
                [lines[way] for way, role in roles.items() if way in lines and (role == "inner") == is_inner]
                for is_inner in (False, True)
            )
            shape = repair_area(outer, inner)
            yield from _multipolygon(number, tags, shape)

    def _points(self, way: Any) -> Floats:
        """Those of its nodes that the file has."""
        try:
            line = self._wkb.create_linestring(way, osmium.geom.use_nodes.ALL)
            return from_degrees(shapely.get_coordinates(shapely.from_wkb(line)))
        except (RuntimeError, osmium.InvalidLocationError):
            return from_degrees(
                np.reshape([(n.lon, n.lat) for n in way.nodes if n.location.valid()], (-1, 2))
            )


def _node_features(file: Any) -> Iterator[Feature]:
    """Gates, and helipads, whose ids are negated to keep them apart from ways'."""
    nodes: Any = osmium.FileProcessor(file, osmium.osm.NODE)
    for node in nodes.with_filter(osmium.filter.KeyFilter("aeroway", "barrier")):
        if node.location.valid():
            tags, point = dict(node.tags), from_degrees(np.array([node.lon, node.lat]))
            if stops_cars(tags):
                yield Feature(Kind.GATE, node.id, tags, shapely.points(point))
            if tags.get("aeroway") == "helipad":
                pad = shapely.points(point).buffer(_HELIPAD_RADIUS / ground_scale(point[1]), 4)
                yield from _areas(area_kinds(tags), -node.id, tags, pad)


@contextmanager
def _location_table(path: Path) -> Iterator[Any]:
    """In a mapped file, which the system can page out: it is the one thing that grows with every node."""
    # Osmium would cut the path at a comma, and Windows cannot delete a file that osmium leaves open.
    if "," in str(path) or os.name != "posix":
        yield osmium.index.create_map("flex_mem")
        return
    table = osmium.index.create_map(f"sparse_file_array,{path}")
    try:
        yield table
    finally:
        # Deleting a file that is still open would not free its space.
        os.truncate(path, 0)


def _multipolygon(number: int, tags: Tags, shape: Geometry) -> list[Feature]:
    rings = shapely.get_parts(area_of(shape).boundary) if is_barrier(tags) else []
    return _areas(area_kinds(tags), number, tags, shape) + [
        Feature(Kind.BARRIER, number, tags, x) for x in rings
    ]


def _areas(kinds: list[Kind], number: int, tags: Tags, shape: Geometry) -> list[Feature]:
    return [] if shape.is_empty else [Feature(kind, number, tags, shape) for kind in kinds]
