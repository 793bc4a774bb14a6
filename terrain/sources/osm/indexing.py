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
from terrain.progress import Progress
from terrain.roads.overpasses import lengthened_structures
from terrain.roads.road import Road
from terrain.sources.osm.coastline import in_small_pieces, sea_from_coastline
from terrain.sources.osm.courses import join_courses
from terrain.sources.osm.features import Feature, Kind
from terrain.sources.osm.index import FeatureIndex
from terrain.sources.osm.reader import OsmReader
from terrain.sources.versions import FileVersion

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
# Sea around an island's extract that declares no extent, in map units.
_UNDECLARED_MARGIN = 2_000.0
_HULL_BATCH = 5_000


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
    if extent.intersects(footprint) or not any(len(index.centres(kind)) for kind in Kind):
        return
    # Features may reach beyond the extent that their file declares.
    nearby = (feature for kind in Kind for feature in index.query(kind, footprint.bounds))
    if any(feature.shape.intersects(footprint) for feature in nearby):
        return
    if extent.is_empty:
        world = (-HALF_WORLD, -HALF_WORLD, HALF_WORLD, HALF_WORLD)
        shapes = [feature.shape for kind in Kind for feature in index.query(kind, world)]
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
        self._held: dict[Kind, dict[tuple[int, ...], Feature]] = {Kind.COASTLINE: {}, Kind.WATERWAY: {}}
        self._structures: dict[tuple[int, ...], Feature] = {}
        self._extents: list[Geometry] = []
        self._hull: list[Geometry] = []
        database.executescript(
            f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA user_version = {FORMAT_VERSION};"
            "CREATE TABLE summary (mapped_area);"
            "CREATE TABLE restrictions (way, rule, PRIMARY KEY (way, rule));"
            "CREATE TABLE features (id INTEGER PRIMARY KEY, kind, osm_id, size, tags, shape, nodes, box);"
            "CREATE UNIQUE INDEX once ON features (kind, osm_id, box);"
        )
        for kind in Kind:
            database.execute(f"CREATE VIRTUAL TABLE {kind}_boxes USING rtree(id, west, east, south, north)")

    def add_file(self, name: str, reader: OsmReader) -> None:
        for feature in reader.features():
            if feature.kind in self._held:
                self._held[feature.kind][feature.nodes] = feature
            else:
                self._insert(feature)
            if feature.kind == Kind.ROAD and not Road(feature).is_on_ground:
                self._structures[feature.nodes] = feature
            if feature.kind in (Kind.COASTLINE, Kind.ROAD, Kind.BUILDING):
                self._widen_hull(feature.shape)
        rules = ((rule.from_way, json.dumps(rule)) for rule in reader.restrictions)
        self._database.executemany("INSERT OR IGNORE INTO restrictions VALUES (?, ?)", rules)
        if reader.declared_extent is not None:
            self._extents.append(reader.declared_extent)
        if reader.broken:
            log.warning("%s: repaired or skipped %d broken features", name, reader.broken)

    def finish(self) -> None:
        for feature in join_courses(list(self._held[Kind.WATERWAY].values())):
            self._insert(feature)
        structures = Progress("Indexing").track(
            "bridges and tunnels", map(Road, self._structures.values()), len(self._structures)
        )
        for old, pieces in lengthened_structures(structures, FeatureIndex(self._database)):
            self._remove(old)
            for piece in pieces:
                self._insert(piece)
        hull = shapely.GeometryCollection(self._hull).convex_hull
        mapped_area = shapely.union_all(self._extents or [hull.buffer(_UNDECLARED_MARGIN).envelope])
        if coastline := [way.shape for way in self._held[Kind.COASTLINE].values()]:
            sea, mapped_area = sea_from_coastline(coastline, mapped_area, hull)
            for number, piece in enumerate(piece for face in sea for piece in in_small_pieces(face)):
                self._insert(Feature(Kind.SEA, number, {}, piece))
        self._database.execute("INSERT INTO summary VALUES (?)", (shapely.to_wkb(mapped_area),))

    def _widen_hull(self, shape: Geometry) -> None:
        self._hull.append(shape)
        if len(self._hull) > _HULL_BATCH:
            self._hull = [shapely.GeometryCollection(self._hull).convex_hull]

    def _insert(self, feature: Feature) -> None:
        west, south, east, north = bounds = feature.shape.bounds
        tags, nodes = json.dumps(feature.tags), array("q", feature.nodes).tobytes()
        row = (feature.kind, feature.id, feature.size, tags, feature.shape.wkb, nodes, array("d", bounds))
        cursor = self._database.execute("INSERT OR IGNORE INTO features VALUES (NULL,?,?,?,?,?,?,?)", row)
        if cursor.rowcount:
            box = (cursor.lastrowid, west, east, south, north)
            self._database.execute(f"INSERT INTO {feature.kind}_boxes VALUES (?,?,?,?,?)", box)

    def _remove(self, feature: Feature) -> None:
        key = feature.kind, feature.id, array("d", feature.shape.bounds)
        row = self._database.execute(
            "SELECT id FROM features WHERE (kind, osm_id, box) = (?,?,?)", key
        ).fetchone()
        for table in ("features", f"{feature.kind}_boxes"):
            self._database.execute(f"DELETE FROM {table} WHERE id = ?", row)
