"""The feature index: an SQLite file with an R-tree for each kind of feature."""

import json
import logging
import math
import os
import sqlite3
from array import array
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from terrain.arrays import Bools, Bounds, Floats, Geometry
from terrain.osm.coastline import in_small_pieces, sea_from_coastline
from terrain.osm.features import PATH_PROMINENCE, ROAD_PROMINENCE, Feature, Kind, road_class
from terrain.osm.reader import OsmReader
from terrain.shapes import contains

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
# Sea around an island's extract that declares no extent, in map units.
_UNDECLARED_MARGIN = 2_000.0


class FeatureIndex:
    """Read-only, for one thread."""

    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)

    def close(self) -> None:
        self._database.close()

    def query(self, kind: Kind, bounds: Bounds, min_size: float = 0.0) -> list[Feature]:
        """Whole features whose boxes touch `bounds`, always in the same order."""
        rows = self._database.execute(
            f"SELECT osm_id, tags, shape, nodes FROM {kind}_boxes JOIN features USING (id)"
            " WHERE east >= ? AND north >= ? AND west <= ? AND south <= ? AND size >= ? ORDER BY id",
            (*map(float, bounds), min_size),
        ).fetchall()
        shapes = shapely.from_wkb([row[2] for row in rows])
        return [
            Feature(kind, osm_id, json.loads(tags), shape, tuple(array("q", nodes)))
            for (osm_id, tags, _, nodes), shape in zip(rows, shapes, strict=True)
        ]

    def centres(self, kind: Kind) -> Floats:
        rows = self._database.execute(f"SELECT (west + east) / 2, (south + north) / 2 FROM {kind}_boxes")
        return np.array(rows.fetchall()).reshape(-1, 2)

    @cached_property
    def mapped_area(self) -> Geometry:
        """Where the map decides between land and sea."""
        return shapely.from_wkb(self._database.execute("SELECT mapped_area FROM summary").fetchone()[0])

    @cached_property
    def has_sea(self) -> bool:
        return self._database.execute(f"SELECT 1 FROM {Kind.SEA}_boxes LIMIT 1").fetchone() is not None

    def is_sea(self, points: Floats) -> Bools:
        wet = np.zeros(len(points), bool)
        (west, south), (east, north) = points.min(axis=0), points.max(axis=0)
        for piece in self.query(Kind.SEA, (west, south, east, north)):
            low, high = np.reshape(piece.shape.bounds, (2, 2))
            within = ((points >= low) & (points <= high)).all(axis=1)
            wet[within] |= contains(piece.shape, points[within])
        return wet


def build_index(files: Sequence[Path], path: Path) -> None:
    """Index map files into `path`, which appears only once it is whole."""
    partial = path.with_suffix(f".{os.getpid()}.partial")
    partial.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(partial)) as database, database:
            writer = _Writer(database)
            for file in files:
                writer.add_file(file)
            writer.finish()
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


class _Writer:
    _HULL_BATCH = 5_000

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._coastline: dict[tuple[int, ...], Geometry] = {}
        self._extents: list[Geometry] = []
        self._hull: list[Geometry] = []
        database.executescript(
            f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA user_version = {FORMAT_VERSION};"
            "CREATE TABLE summary (mapped_area);"
            "CREATE TABLE features (id INTEGER PRIMARY KEY, kind, osm_id, size, tags, shape, nodes, box);"
            # Extracts that overlap hold the same features.
            "CREATE UNIQUE INDEX once ON features (kind, osm_id, box);"
        )
        for kind in Kind:
            database.execute(f"CREATE VIRTUAL TABLE {kind}_boxes USING rtree(id, west, east, south, north)")

    def add_file(self, file: Path) -> None:
        log.info("Indexing %s", file.name)
        reader = OsmReader(file)
        for feature in reader.features():
            if feature.kind == Kind.COASTLINE:
                self._coastline[feature.nodes] = feature.shape
            else:
                self._insert(feature)
            if feature.kind in (Kind.COASTLINE, Kind.ROAD, Kind.BUILDING):
                self._widen_hull(feature.shape)
        if reader.declared_extent is not None:
            self._extents.append(reader.declared_extent)
        if reader.broken:
            log.warning("%s: repaired or skipped %d broken features", file.name, reader.broken)

    def finish(self) -> None:
        hull = shapely.GeometryCollection(self._hull).convex_hull
        mapped_area = shapely.union_all(self._extents or [hull.buffer(_UNDECLARED_MARGIN).envelope])
        if self._coastline:
            sea, mapped_area = sea_from_coastline(list(self._coastline.values()), mapped_area, hull)
            for number, piece in enumerate(piece for face in sea for piece in in_small_pieces(face)):
                self._insert(Feature(Kind.SEA, number, {}, piece))
        self._database.execute("INSERT INTO summary VALUES (?)", (shapely.to_wkb(mapped_area),))

    def _widen_hull(self, shape: Geometry) -> None:
        self._hull.append(shape)
        if len(self._hull) > self._HULL_BATCH:
            self._hull = [shapely.GeometryCollection(self._hull).convex_hull]

    def _insert(self, feature: Feature) -> None:
        west, south, east, north = bounds = feature.shape.bounds
        tags, nodes = json.dumps(feature.tags), array("q", feature.nodes).tobytes()
        row = (feature.kind, feature.id, _size(feature), tags, feature.shape.wkb, nodes, array("d", bounds))
        cursor = self._database.execute("INSERT OR IGNORE INTO features VALUES (NULL,?,?,?,?,?,?,?)", row)
        if cursor.rowcount:
            box = (cursor.lastrowid, west, east, south, north)
            self._database.execute(f"INSERT INTO {feature.kind}_boxes VALUES (?,?,?,?,?)", box)


def _size(feature: Feature) -> float:
    if feature.kind == Kind.ROAD:
        return ROAD_PROMINENCE[road_class(feature.tags) or "road"]
    return PATH_PROMINENCE if feature.kind == Kind.PATH else math.sqrt(feature.shape.area)
