"""The feature index: an SQLite file with an R-tree for each kind of feature."""

import json
import sqlite3
from array import array
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from terrain.arrays import Bools, Bounds, Floats, Geometry
from terrain.sources.osm.features import Feature, Kind
from terrain.sources.osm.restrictions import Restriction
from terrain.sources.osm.source import within_sea


class FeatureIndex:
    """For one thread."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    @classmethod
    def open(cls, path: Path) -> "FeatureIndex":
        return cls(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True))

    def close(self) -> None:
        self._database.close()

    def query(self, kind: Kind, bounds: Bounds, min_size: float = 0.0) -> list[Feature]:
        """Whole features whose boxes touch `bounds`, always in the same order."""
        return self._select(
            kind,
            f"{kind}_boxes JOIN features USING (id)"
            " WHERE east >= ? AND north >= ? AND west <= ? AND south <= ? AND size >= ?",
            *map(float, bounds),
            min_size,
        )

    def by_id(self, kind: Kind, osm_id: int) -> list[Feature]:
        return self._select(kind, "features WHERE kind = ? AND osm_id = ?", kind, osm_id)

    def restrictions(self, from_way: int) -> list[Restriction]:
        rows = self._database.execute(
            "SELECT rule FROM restrictions WHERE way = ? ORDER BY rule", (from_way,)
        )
        rules = (json.loads(text) for (text,) in rows)
        return [Restriction(way, node, tuple(via), tuple(to), only) for way, node, via, to, only in rules]

    def _select(self, kind: Kind, source: str, *values: object) -> list[Feature]:
        text = f"SELECT osm_id, tags, shape, nodes FROM {source} ORDER BY id"
        rows = self._database.execute(text, values).fetchall()
        shapes = shapely.from_wkb([row[2] for row in rows])
        return [
            Feature(kind, osm_id, json.loads(tags), shape, tuple(array("q", nodes)))
            for (osm_id, tags, _, nodes), shape in zip(rows, shapes, strict=True)
        ]

    def centres(self, kind: Kind) -> Floats:
        rows = self._database.execute(f"SELECT (west + east) / 2, (south + north) / 2 FROM {kind}_boxes")
        return np.array(rows.fetchall()).reshape(-1, 2)

    def occupied_points(self, kind: Kind, spacing: float) -> Floats:
        """The corners of the features' boxes, rounded to a lattice."""
        corners = (
            f"SELECT round({x} / :step), round({y} / :step) FROM {kind}_boxes"
            for x in ("west", "east")
            for y in ("south", "north")
        )
        rows = self._database.execute(" UNION ".join(corners), {"step": spacing}).fetchall()
        return np.asarray(np.reshape(rows, (-1, 2)) * spacing)

    @cached_property
    def mapped_area(self) -> Geometry:
        """Where the map decides between land and sea."""
        return shapely.from_wkb(self._database.execute("SELECT mapped_area FROM summary").fetchone()[0])

    @cached_property
    def has_sea(self) -> bool:
        return self._database.execute(f"SELECT 1 FROM {Kind.SEA}_boxes LIMIT 1").fetchone() is not None

    def whole(self, feature: Feature) -> Feature:
        return feature

    def at_zoom(self, zoom: int) -> "FeatureIndex":
        return self

    def is_sea(self, points: Floats) -> Bools:
        return within_sea(self, points)
