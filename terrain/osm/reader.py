"""Features out of a raw OpenStreetMap file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import osmium
import shapely

from terrain.arrays import Geometry
from terrain.errors import SourceError
from terrain.mercator import from_degrees
from terrain.osm.features import AREA_KEYS, LINE_KEYS, Feature, Kind, area_kind, is_water, line_kind
from terrain.shapes import area_of

_FORMATS = {".pbf": "pbf", ".osm": "osm", ".osm.gz": "osm.gz", ".osm.bz2": "osm.bz2"}


def osm_format(path: Path) -> str | None:
    return next((name for suffix, name in _FORMATS.items() if path.name.lower().endswith(suffix)), None)


class OsmReader:
    """One pass over a file. `broken` counts the features that had to be repaired or left out."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = osmium.io.File(str(path), osm_format(path) or "")
        self._wkb = osmium.geom.WKBFactory()
        self.broken = 0
        self.declared_extent: Geometry | None = None

    def features(self) -> Iterator[Feature]:
        try:
            yield from self._read()
        except (RuntimeError, osmium.InvalidLocationError, ValueError) as error:
            raise SourceError(f"cannot read map file {self._path.name}: {error}") from error

    def _read(self) -> Iterator[Feature]:
        lake_rims = self._scan_relations()
        processor = (
            osmium.FileProcessor(self._file)
            .with_areas(osmium.filter.KeyFilter(*AREA_KEYS))
            .with_filter(osmium.filter.EntityFilter(osmium.osm.WAY | osmium.osm.AREA))
            .with_filter(osmium.filter.KeyFilter(*AREA_KEYS, *LINE_KEYS))
        )
        for item in processor:
            if isinstance(item, osmium.osm.Way):
                yield from self._lines(item)
            elif isinstance(item, osmium.osm.Area) and (feature := self._area(item)):
                # A rim that is tagged as well as its relation would flood the relation's islands.
                is_twin = feature.kind == Kind.WATER and item.from_way() and feature.id in lake_rims
                if not is_twin:
                    yield feature

    def _scan_relations(self) -> set[int]:
        """Ways that are by themselves the outer ring of a water multipolygon."""
        relations: Any = osmium.FileProcessor(self._file, osmium.osm.RELATION)
        box = relations.header.box()
        if box.valid():
            corners = np.array([(corner.lon, corner.lat) for corner in (box.bottom_left, box.top_right)])
            self.declared_extent = shapely.box(*from_degrees(corners).ravel())
        return {
            member.ref
            for relation in relations
            if relation.tags.get("type") == "multipolygon" and is_water(relation.tags)
            for member in relation.members
            if member.type == "w" and member.role != "inner"
        }

    def _lines(self, way: Any) -> Iterator[Feature]:
        """A way, in several pieces where the file lacks some of its nodes."""
        kind = line_kind(way.tags)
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
                yield Feature(kind, way.id, dict(way.tags), line, tuple(node[0] for node in run))

    def _area(self, area: Any) -> Feature | None:
        kind = area_kind(area.tags)
        if kind is None:
            return None
        if not area.num_rings()[0]:
            self.broken += 1
            return None
        shape = shapely.transform(shapely.from_wkb(self._wkb.create_multipolygon(area)), from_degrees)
        if not shape.is_valid:
            self.broken += 1
            shape = area_of(shapely.make_valid(shape))
        return None if shape.is_empty else Feature(kind, area.orig_id(), dict(area.tags), shape)
