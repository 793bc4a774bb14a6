"""Features out of a raw OpenStreetMap file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import osmium
import shapely

from terrain.arrays import Floats, Geometry
from terrain.errors import SourceError
from terrain.mercator import from_degrees, ground_scale
from terrain.osm.features import (
    AREA_KEYS,
    LINE_KEYS,
    Feature,
    Kind,
    Tags,
    area_kinds,
    is_water,
    line_kind,
    pier_width,
)
from terrain.osm.repair import repair_area
from terrain.osm.restrictions import Restriction, restrictions_of
from terrain.shapes import area_of

_FORMATS = {".pbf": "pbf", ".osm": "osm", ".osm.gz": "osm.gz", ".osm.bz2": "osm.bz2"}


def osm_format(path: Path) -> str | None:
    return next((name for suffix, name in _FORMATS.items() if path.name.lower().endswith(suffix)), None)


class _Multipolygon(NamedTuple):
    tags: Tags
    roles: dict[int, str]
    """By way."""


class OsmReader:
    """Its attributes are complete once `features` has run out."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = osmium.io.File(str(path), osm_format(path) or "")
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
            self._scan_relations()
            yield from self._read()
            yield from self._repair_multipolygons()
        except (RuntimeError, osmium.InvalidLocationError, ValueError) as error:
            raise SourceError(f"cannot read map file {self._path.name}: {error}") from error

    def _scan_relations(self) -> None:
        relations: Any = osmium.FileProcessor(self._file, osmium.osm.RELATION)
        box = relations.header.box()
        if box.valid():
            corners = np.array([(corner.lon, corner.lat) for corner in (box.bottom_left, box.top_right)])
            self.declared_extent = shapely.box(*from_degrees(corners).ravel())
        for relation in relations:
            if relation.tags.get("type", "").startswith("restriction"):
                rules = restrictions_of(relation)
                self.restrictions += rules or []
                self.broken += rules is None
            elif relation.tags.get("type") == "multipolygon" and area_kinds(relation.tags):
                ways = [(member.ref, member.role) for member in relation.members if member.type == "w"]
                self._unassembled[relation.id] = _Multipolygon(dict(relation.tags), dict(ways))
                self._members.update(way for way, _ in ways)
                if is_water(relation.tags):
                    self._lake_rims.update(way for way, role in ways if role != "inner")

    def _read(self) -> Iterator[Feature]:
        processor = (
            osmium.FileProcessor(self._file)
            .with_areas(osmium.filter.KeyFilter(*AREA_KEYS))
            .with_filter(osmium.filter.EntityFilter(osmium.osm.WAY | osmium.osm.AREA))
            .with_filter(osmium.filter.KeyFilter(*AREA_KEYS, *LINE_KEYS))
        )
        for item in processor:
            if isinstance(item, osmium.osm.Way):
                tags = dict(item.tags)
                yield from self._lines(item, tags)
                yield from self._way_areas(item, tags)
            elif isinstance(item, osmium.osm.Area) and not item.from_way():
                yield from self._relation_areas(item)

    def _lines(self, way: Any, tags: Tags) -> Iterator[Feature]:
        """A way, in several pieces where the file lacks some of its nodes."""
        kind = line_kind(tags)
        if kind is None:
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
                yield Feature(kind, way.id, tags, line, tuple(node[0] for node in run))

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
            yield from _areas(area_kinds(relation.tags), area.orig_id(), relation.tags, shape)

    def _repair_multipolygons(self) -> Iterator[Feature]:
        """Those that osmium gave up on, which takes another pass for their ways."""
        if not self._unassembled:
            return
        wanted = {way for relation in self._unassembled.values() for way in relation.roles}
        ways: Any = osmium.FileProcessor(self._file, osmium.osm.NODE | osmium.osm.WAY).with_locations()
        ways.with_filter(osmium.filter.EntityFilter(osmium.osm.WAY))
        lines = {way.id: self._points(way) for way in ways if way.id in wanted}
        for number, (tags, roles) in self._unassembled.items():
            self.broken += 1
            outer, inner = (
                [lines[way] for way, role in roles.items() if way in lines and (role == "inner") == is_inner]
                for is_inner in (False, True)
            )
            shape = repair_area(outer, inner)
            yield from _areas(area_kinds(tags), number, tags, shape)

    def _points(self, way: Any) -> Floats:
        """Those of its nodes that the file has."""
        try:
            line = self._wkb.create_linestring(way, osmium.geom.use_nodes.ALL)
            return from_degrees(shapely.get_coordinates(shapely.from_wkb(line)))
        except (RuntimeError, osmium.InvalidLocationError):
            return from_degrees(
                np.reshape([(n.lon, n.lat) for n in way.nodes if n.location.valid()], (-1, 2))
            )


def _areas(kinds: list[Kind], number: int, tags: Tags, shape: Geometry) -> list[Feature]:
    return [] if shape.is_empty else [Feature(kind, number, tags, shape) for kind in kinds]
