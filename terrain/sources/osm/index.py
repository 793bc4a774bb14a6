"""The feature index: an SQLite file of features, and pages of their boxes."""

import json
import sqlite3
from array import array
from functools import cached_property
from pathlib import Path

import numpy as np
import shapely

from terrain.arrays import Bools, Bounds, Floats, Geometry
from terrain.sources.osm.features import Feature, FeatureKind
from terrain.sources.osm.pages import read_pages
from terrain.sources.osm.restrictions import Restriction
from terrain.sources.osm.source import within_sea

# A tile's stages ask for the same features many times, so about this many bytes of them are kept. Each takes
# the second, besides its shape.
_MOST_DECODED, _FEATURE_BYTES = 16_000_000, 700


class FeatureIndex:
    """For one thread."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._decoded: dict[int, Feature] = {}
        self._decoded_bytes = 0

    @classmethod
    def open(cls, path: Path) -> "FeatureIndex":
        return cls(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True))

    def close(self) -> None:
        self._database.close()

    def query(self, kind: FeatureKind, bounds: Bounds, min_size: float = 0.0) -> list[Feature]:
        """Whole features whose boxes touch `bounds`, always in the same order."""
        found = read_pages(self._database, kind, bounds)
        ids = found["id"][found["size"] >= min_size].tolist()
        if self._decoded_bytes > _MOST_DECODED:
            self._decoded, self._decoded_bytes = {}, 0
        if new := [number for number in ids if number not in self._decoded]:
            self._select(kind, "id IN (SELECT value FROM json_each(?))", json.dumps(new))
        return [self._decoded[number] for number in sorted(set(ids))]

    def pieces(self, kind: FeatureKind, bounds: Bounds) -> list[Feature]:
        return self.query(kind, bounds)

    def by_id(self, kind: FeatureKind, osm_id: int) -> list[Feature]:
        return self._select(kind, "kind = ? AND osm_id = ?", kind, osm_id)

    def restrictions(self, from_way: int) -> list[Restriction]:
        rows = self._database.execute(
            "SELECT rule FROM restrictions WHERE way = ? ORDER BY rule", (from_way,)
        )
        rules = (json.loads(text) for (text,) in rows)
        return [Restriction(way, node, tuple(via), tuple(to), only) for way, node, via, to, only in rules]

    def _select(self, kind: FeatureKind, condition: str, *values: object) -> list[Feature]:
        text = f"SELECT id, osm_id, tags, shape, nodes FROM features WHERE {condition} ORDER BY id"
        rows = self._database.execute(text, values).fetchall()
        shapes = shapely.from_wkb([row[3] for row in rows])
        for (number, osm_id, tags, wkb, nodes), shape in zip(rows, shapes, strict=True):
            self._decoded[number] = Feature(kind, osm_id, json.loads(tags), shape, tuple(array("q", nodes)))
            self._decoded_bytes += 3 * len(wkb) + _FEATURE_BYTES
        return [self._decoded[row[0]] for row in rows]

    def centres(self, kind: FeatureKind) -> Floats:
        boxes = self._boxes(kind)
        return (boxes[:, :2] + boxes[:, 2:]) / 2

    def occupied_points(self, kind: FeatureKind, spacing: float) -> Floats:
        """The corners of the features' boxes, rounded to a lattice."""
        steps = np.rint(self._boxes(kind) / spacing)
        corners = [np.unique(steps[:, x] + 1j * steps[:, y]) for x in (0, 2) for y in (1, 3)]
        return np.asarray(np.unique(np.concatenate(corners)).view(float).reshape(-1, 2) * spacing)

    def _boxes(self, kind: FeatureKind) -> Floats:
        boxes: Floats = read_pages(self._database, kind, (-np.inf, -np.inf, np.inf, np.inf))["box"]
        return boxes

    @cached_property
    def mapped_area(self) -> Geometry:
        """Where the map decides between land and sea."""
        return shapely.from_wkb(self._database.execute("SELECT mapped_area FROM summary").fetchone()[0])

    @cached_property
    def has_sea(self) -> bool:
        return self._database.execute(f"SELECT 1 FROM {FeatureKind.SEA}_pages LIMIT 1").fetchone() is not None

    def whole(self, feature: Feature) -> Feature:
        return feature

    def at_zoom(self, zoom: int) -> "FeatureIndex":
        return self

    def is_sea(self, points: Floats) -> Bools:
        return within_sea(self, points)
