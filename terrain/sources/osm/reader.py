"""Features out of a raw OpenStreetMap file."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import compress, pairwise
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import osmium
import shapely

from terrain.arrays import Floats, Geometry, repeat_ranges
from terrain.errors import SourceError
from terrain.geodesy.mercator import from_degrees, ground_scale
from terrain.progress import Progress
from terrain.roads.access import stops_cars
from terrain.shapes import area_of
from terrain.sources.osm.batches import Nodes, Ways, read_nodes, read_ways
from terrain.sources.osm.features import (
    AREA_KEYS,
    Feature,
    FeatureKind,
    Tags,
    area_kinds,
    is_barrier,
    is_spot_height,
    is_water,
    line_kinds,
    node_kinds,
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
    """Its attributes are complete once it has been read.

    `scratch` is an empty folder for what would not fit in memory. Each file of a place has its own `number`.
    """

    def __init__(self, path: Path, scratch: Path, number: int = 0) -> None:
        self._path, self._scratch, self._number = path, scratch, number
        self._job = f"Indexing {path.name}"
        self._wkb = osmium.geom.WKBFactory()
        self._unassembled: dict[int, _Multipolygon] = {}
        self._members: set[int] = set()
        self._lake_rims: set[int] = set()
        self.broken = 0
        """How many features had to be repaired or left out."""
        self.restrictions: list[Restriction] = []
        self.declared_extent: Geometry | None = None

    def read(self, take: Callable[[list[Feature]], None]) -> None:
        """Hand over all its features, in batches."""
        try:
            ordered = in_order(self._path, self._scratch, self._number, Progress(self._job))
            file = osmium.io.File(str(ordered), "pbf")
            self._scan_relations(file)
            for nodes in read_nodes(file, self._scratch):
                take(_node_features(nodes))
            with _location_table(self._scratch / "locations") as locations:
                locator = osmium.NodeLocationsForWays(locations)
                locator.ignore_errors()
                for ways in read_ways(file, locator, self._scratch, self._job):
                    take([*self._lines(ways), *self._way_areas(ways)])
                self._assemble_multipolygons(file, locator, take)
                take(list(self._repair_multipolygons(file, locator)))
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

    def _lines(self, ways: Ways) -> Iterator[Feature]:
        """A way comes in several pieces where the file lacks some of its nodes."""
        kinds = list(map(line_kinds, ways.tags))
        is_line, points = np.array(list(map(bool, kinds))), ways.points
        way, rank = repeat_ranges(ways.counts)
        is_missing = np.isnan(points[:, 0])
        piece = np.cumsum((rank == 0) | is_missing)
        is_repeat = (rank > 0) & (points == np.roll(points, 1, axis=0)).all(axis=1)
        kept = np.flatnonzero(is_line[way] & ~is_missing & ~is_repeat)
        kept = kept[np.bincount(piece[kept])[piece[kept]] >= 2]
        _, firsts, numbers = np.unique(piece[kept], return_index=True, return_inverse=True)
        self.broken += int(is_line.sum()) - len(np.setdiff1d(way[kept], way[is_missing]))
        lines, nodes = shapely.linestrings(points[kept], indices=numbers), ways.nodes[kept].tolist()
        spans = pairwise([*firsts.tolist(), len(kept)])
        for number, line, (first, last) in zip(way[kept[firsts]].tolist(), lines, spans, strict=True):
            for kind in kinds[number]:
                yield Feature(kind, ways.ids[number], ways.tags[number], line, tuple(nodes[first:last]))

    def _way_areas(self, ways: Ways) -> Iterator[Feature]:
        # A rim that is tagged as well as its relation is the same lake again, without its islands.
        kinds = [
            [kind for kind in area_kinds(tags) if kind != FeatureKind.WATER or number not in self._lake_rims]
            for number, tags in zip(ways.ids, ways.tags, strict=True)
        ]
        way, ends = repeat_ranges(ways.counts)[0], np.cumsum(ways.counts)
        is_closed = ways.counts >= 4
        is_closed[is_closed] = ways.nodes[ends[is_closed] - 1] == ways.nodes[(ends - ways.counts)[is_closed]]
        is_ring = is_closed & np.array(list(map(bool, kinds)))
        is_ring[way[np.isnan(ways.points[:, 0])]] = False
        rings = shapely.linearrings(
            ways.points[is_ring[way]], indices=(np.cumsum(is_ring) - 1)[way[is_ring[way]]]
        )
        shapes = np.full(len(kinds), None)
        shapes[is_ring] = shapely.polygons(rings)
        for i, is_valid in enumerate(shapely.is_valid(shapes).tolist()):
            number, tags = ways.ids[i], ways.tags[i]
            if is_valid and not (FeatureKind.PIER in kinds[i] and tags.get("area") == "no"):
                yield from (Feature(kind, number, tags, shapes[i]) for kind in kinds[i])
            elif kinds[i]:
                points = ways.points[ends[i] - ways.counts[i] : ends[i]]
                yield from self._odd_areas(
                    kinds[i], number, tags, points[~np.isnan(points[:, 0])], is_closed[i]
                )

    def _odd_areas(
        self, kinds: list[FeatureKind], number: int, tags: Tags, points: Floats, is_closed: bool
    ) -> list[Feature]:
        """Of a way that is no valid ring."""
        if FeatureKind.PIER in kinds and len(points) >= 2 and (not is_closed or tags.get("area") == "no"):
            reach = pier_width(tags) / 2 / ground_scale(points[0, 1])
            shape = shapely.linestrings(points).buffer(reach, cap_style="square", join_style="mitre")
        elif not is_closed and (number in self._members or line_kinds(tags)):
            return []
        else:
            self.broken += 1
            shape = repair_area([points])
        return _areas(kinds, number, tags, shape)

    def _assemble_multipolygons(self, file: Any, locator: Any, take: Callable[[list[Feature]], None]) -> None:
        def on_area(area: Any) -> None:
            if not area.from_way():
                take(list(self._relation_areas(area)))

        manager, wanted = osmium.area.AreaManager(), osmium.filter.KeyFilter(*AREA_KEYS)
        with osmium.io.Reader(file, osmium.osm.RELATION) as reader:
            osmium.apply(reader, wanted, manager.first_pass_handler())
        with osmium.io.Reader(file, osmium.osm.WAY) as reader:
            osmium.apply(reader, locator, manager.second_pass_handler(wanted, SimpleNamespace(area=on_area)))

    def _relation_areas(self, area: Any) -> Iterator[Feature]:
        if area.num_rings()[0] and (relation := self._unassembled.pop(area.orig_id(), None)):
            shape = shapely.transform(shapely.from_wkb(self._wkb.create_multipolygon(area)), from_degrees)
            if not shape.is_valid:
                self.broken += 1
                shape = area_of(shapely.make_valid(shape))
            yield from _multipolygon(area.orig_id(), relation.tags, shape)

    def _repair_multipolygons(self, file: Any, locator: Any) -> Iterator[Feature]:
        """Those that osmium gave up on, which takes another pass for their ways."""
        if not self._unassembled:
            return
        wanted = {way for relation in self._unassembled.values() for way in relation.roles}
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


def _node_features(nodes: Nodes) -> list[Feature]:
    rows = zip(nodes.ids, nodes.tags, shapely.points(nodes.points), strict=True)
    placed = compress(rows, ~np.isnan(nodes.points[:, 0]))
    return [feature for row in placed for feature in _features_of_node(*row)]


def _features_of_node(number: int, tags: Tags, point: Geometry) -> Iterator[Feature]:
    yield from (Feature(kind, number, tags, point) for kind in node_kinds(tags))
    if stops_cars(tags):
        yield Feature(FeatureKind.GATE, number, tags, point)
    if is_spot_height(tags):
        yield Feature(FeatureKind.SPOT_HEIGHT, number, {"ele": tags["ele"]}, point)
    if tags.get("aeroway") == "helipad":
        # Its id is negated, to keep it apart from a way's.
        pad = point.buffer(_HELIPAD_RADIUS / ground_scale(point.y), 4)
        yield from _areas(area_kinds(tags), -number, tags, pad)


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
        Feature(FeatureKind.BARRIER, number, tags, x) for x in rings
    ]


def _areas(kinds: list[FeatureKind], number: int, tags: Tags, shape: Geometry) -> list[Feature]:
    return [] if shape.is_empty else [Feature(kind, number, tags, shape) for kind in kinds]
