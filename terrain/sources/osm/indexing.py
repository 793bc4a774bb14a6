"""Writing the feature index, with what can only be settled once the whole map is known."""

import json
import logging
import sqlite3
from array import array
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely

from terrain.arrays import Geometry
from terrain.caching.scratch import scratch_folder
from terrain.errors import SourceError
from terrain.geodesy.mercator import HALF_WORLD, to_degrees
from terrain.layout import BRIDGE, TUNNEL
from terrain.progress import Progress
from terrain.roads.overpasses import lengthened_structures
from terrain.roads.railways import way_of
from terrain.roads.road import surface_of
from terrain.sources.osm.coastline import in_small_pieces, sea_from_coastline
from terrain.sources.osm.courses import join_courses
from terrain.sources.osm.features import Feature, FeatureKind
from terrain.sources.osm.index import FeatureIndex
from terrain.sources.osm.pages import write_pages
from terrain.sources.osm.reader import OsmReader
from terrain.sources.versions import FileVersion

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
# Sea around an island's extract that declares no extent, in map units.
_UNDECLARED_MARGIN = 2_000.0
_GRADED = FeatureKind.ROAD, FeatureKind.RAIL
_SHOWING_EXTENT = {FeatureKind.COASTLINE, FeatureKind.ROAD, FeatureKind.BUILDING}
_as_json = json.JSONEncoder(check_circular=False).encode


def build_index(files: Sequence[Path], path: Path, versions: Sequence[FileVersion] = ()) -> None:
    """Index map files into `path`, which appears once it is whole, if their `versions` still hold."""
    with scratch_folder(path.parent) as scratch:
        partial = scratch / "index.sqlite"
        with closing(sqlite3.connect(partial)) as database, database:
            writer = _Writer(database)
            for number, file in enumerate(files):
                log.info("Indexing %s", file.name)
                with TemporaryDirectory(dir=scratch) as own:
                    writer.add_file(file.name, OsmReader(file, Path(own), number))
            writer.finish()
        for version in versions:
            version.check()
        partial.replace(path)


def check_overlap(index: FeatureIndex, footprint: Geometry) -> None:
    """Refuse a map that lies wholly outside the elevation's footprint. An empty map passes."""
    extent = index.mapped_area
    if extent.intersects(footprint) or not any(len(index.centres(kind)) for kind in FeatureKind):
        return
    # Features may reach beyond the extent that their file declares.
    nearby = (feature for kind in FeatureKind for feature in index.query(kind, footprint.bounds))
    if any(feature.shape.intersects(footprint) for feature in nearby):
        return
    if extent.is_empty:
        world = (-HALF_WORLD, -HALF_WORLD, HALF_WORLD, HALF_WORLD)
        shapes = [feature.shape for kind in FeatureKind for feature in index.query(kind, world)]
        if (extent := shapely.box(*shapely.total_bounds(shapes))).intersects(footprint):
            return
    raise SourceError(
        f"the elevation and the map do not overlap: the elevation covers {_describe(footprint)},"
        f" and the map {_describe(extent)}"
    )


def _describe(area: Geometry) -> str:
    (west, south), (east, north) = to_degrees(np.reshape(area.bounds, (2, 2)))
    return f"latitude {south:.3f} to {north:.3f}, longitude {west:.3f} to {east:.3f}"


class _Writer:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        # Keyed by their nodes, since extracts that overlap hold the same ways.
        held = FeatureKind.COASTLINE, FeatureKind.WATERWAY
        self._held: dict[FeatureKind, dict[tuple[int, ...], Feature]] = {kind: {} for kind in held}
        self._structures: dict[tuple[FeatureKind, tuple[int, ...]], Feature] = {}
        self._extents: list[Geometry] = []
        self._hull: Geometry = shapely.GeometryCollection()
        database.executescript(
            f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA user_version = {FORMAT_VERSION};"
            "CREATE TABLE summary (mapped_area);"
            "CREATE TABLE restrictions (way, rule, PRIMARY KEY (way, rule));"
            "CREATE TABLE features (id INTEGER PRIMARY KEY, kind, osm_id, size, tags, shape, nodes, box);"
            "CREATE UNIQUE INDEX once ON features (kind, osm_id, box);"
        )

    def add_file(self, name: str, reader: OsmReader) -> None:
        reader.read(self._take)
        rules = ((rule.from_way, json.dumps(rule)) for rule in reader.restrictions)
        self._database.executemany("INSERT OR IGNORE INTO restrictions VALUES (?, ?)", rules)
        if reader.declared_extent is not None:
            self._extents.append(reader.declared_extent)
        if reader.broken:
            log.warning("%s: repaired or skipped %d broken features", name, reader.broken)

    def _take(self, features: list[Feature]) -> None:
        self._insert([feature for feature in features if feature.kind not in self._held])
        for feature in features:
            if feature.kind in self._held:
                self._held[feature.kind][feature.nodes] = feature
            elif feature.kind in _GRADED and surface_of(feature.tags) in (BRIDGE, TUNNEL):
                self._structures[feature.kind, feature.nodes] = feature
        if shapes := [feature.shape for feature in features if feature.kind in _SHOWING_EXTENT]:
            points = shapely.get_coordinates([self._hull, *shapes])
            self._hull = shapely.convex_hull(shapely.linestrings(points))

    def finish(self) -> None:
        self._insert(list(join_courses(list(self._held[FeatureKind.WATERWAY].values()))))
        for kind in _GRADED:
            write_pages(self._database, kind)
        structures = Progress("Indexing").track(
            "bridges and tunnels", map(way_of, self._structures.values()), len(self._structures)
        )
        for old, pieces in lengthened_structures(structures, FeatureIndex(self._database)):
            self._remove(old)
            self._insert(pieces)
        hull = self._hull
        mapped_area = shapely.union_all(self._extents or [hull.buffer(_UNDECLARED_MARGIN).envelope])
        if coastline := [way.shape for way in self._held[FeatureKind.COASTLINE].values()]:
            sea, mapped_area = sea_from_coastline(coastline, mapped_area, hull)
            pieces = [piece for face in sea for piece in in_small_pieces(face)]
            self._insert([Feature(FeatureKind.SEA, number, {}, piece) for number, piece in enumerate(pieces)])
        for kind in FeatureKind:
            write_pages(self._database, kind)
        self._database.execute("INSERT INTO summary VALUES (?)", (shapely.to_wkb(mapped_area),))

    def _insert(self, features: list[Feature]) -> None:
        shapes = np.array([feature.shape for feature in features], object)
        columns = np.sqrt(shapely.area(shapes)).tolist(), shapely.to_wkb(shapes), shapely.bounds(shapes)
        rows = (
            (
                x.kind.value,
                x.id,
                x.prominence or size,
                _as_json(x.tags),
                wkb,
                array("q", x.nodes),
                box.tobytes(),
            )
            for x, size, wkb, box in zip(features, *columns, strict=True)
        )
        self._database.executemany("INSERT OR IGNORE INTO features VALUES (NULL,?,?,?,?,?,?,?)", rows)

    def _remove(self, feature: Feature) -> None:
        key = feature.kind, feature.id, array("d", feature.shape.bounds)
        self._database.execute("DELETE FROM features WHERE (kind, osm_id, box) = (?,?,?)", key)
