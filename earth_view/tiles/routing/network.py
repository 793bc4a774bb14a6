"""The sheets that have been needed so far, joined into one graph.

A search that reaches an arm whose junction is in no sheet yet has that loaded, and is run again. Its result
is thus that of the whole graph, whatever was asked before.
"""

import math
import threading
from collections.abc import Collection, Iterable
from typing import NamedTuple

import mercantile
import numpy as np
import shapely
from cachetools import LRUCache

from earth_view.tiles.map_queries import EDGE, MapQueries
from earth_view.tiles.routing.kernels import UNKNOWN
from earth_view.tiles.routing.sheets import ARM, TURN, Layer, Sheet, make_sheet, tiles_at
from earth_view.tiles.store import TileBackend
from terrain.arrays import Floats, Ints, Records, repeat_ranges
from terrain.geodesy.mercator import TileGrid
from terrain.shapes import contains

# In metres between the points of a ferry's line.
_FERRY_SPACING = 500.0
_CACHED_PROFILES = 8


class RoutingProfile(NamedTuple):
    """What settles which arms a traveller may use, and how long each takes."""

    height: float = 0.0
    width: float = 0.0
    length: float = 0.0
    mass: float = 0.0
    top_speed: float = math.inf
    ferries: bool = True
    avoid: frozenset[int] = frozenset()


class Segments(NamedTuple):
    """Those of a tile's arms on which a route may start or end."""

    boxes: Floats
    """Four rows: west, south, east and north."""
    starts: Floats
    ends: Floats
    """Map x, map y and metres along the arm."""
    arms: Ints


class Graph:
    """A network as it was at one moment. Only its heights and its cache change."""

    def __init__(self, *columns: Records) -> None:
        self.arms, self.points, self.turns, self.feeders, self.onward, self.backward, self.heights = columns
        """`onward` has the range of each arm's `turns`, and `backward` of its `feeders`, or `UNKNOWN`."""
        self.targets = np.ascontiguousarray(self.turns["target"])
        self.copies: dict[int, list[int]] = {}
        for arm in np.flatnonzero(self.arms["base"] != np.arange(len(self.arms))).tolist():
            self.copies.setdefault(int(self.arms["base"][arm]), []).append(arm)
        self._costs: LRUCache[RoutingProfile, Floats] = LRUCache(_CACHED_PROFILES)
        self._lock = threading.Lock()

    def costs(self, profile: RoutingProfile) -> Floats:
        """Return what each arm counts as, in seconds. It is infinite where it is closed."""
        with self._lock:
            if profile not in self._costs:
                arms = self.arms
                costs = seconds_on(arms, profile) * arms["reluctance"]
                costs[~fits(arms, profile) | np.isin(arms["way"], list(profile.avoid))] = np.inf
                self._costs[profile] = costs
            return self._costs[profile]

    def ends(self, arms: Ints) -> Floats:
        points: Floats = self.points[self.arms["first"][arms] + self.arms["count"][arms] - 1]
        return points


def seconds_on(arms: Records, profile: RoutingProfile) -> Floats:
    least = np.where(arms["is_ferry"], 0.0, arms["length"] / profile.top_speed)
    return np.asarray(np.maximum(arms["seconds"], least))


def fits(arms: Records, profile: RoutingProfile) -> Records:
    names = "most_height", "most_width", "most_length", "most_mass"
    sizes = zip(names, (profile.height, profile.width, profile.length, profile.mass), strict=True)
    # In single precision, as the limits are, so that a vehicle of just that size passes.
    is_open = np.all([arms[name] >= np.float32(size) for name, size in sizes], axis=0)
    return is_open if profile.ferries else is_open & ~arms["is_ferry"]


def read_sheet(queries: MapQueries, layer: Layer, tile: mercantile.Tile, only_files: bool) -> Sheet:
    """It is empty beyond the place, and with `only_files` also beyond those."""
    box = shapely.box(*TileGrid(tile).padded(EDGE))
    if not queries.footprint.intersects(box) or (only_files and not queries.files_area.intersects(box)):
        return make_sheet({}, [])
    name = f"{layer.draft.__name__}/{tile.z}/{tile.x}/{tile.y}"
    stages = queries.stages.of(layer.draft)
    sheet = Sheet.from_columns(
        stages.columns(name, lambda: make_sheet(*layer.draft(queries, tile)).to_columns())
    )
    # The map may go on where the elevation ends, and nothing can be driven there.
    junctions = sheet.arms[sheet.turns["target"]]
    return sheet._replace(
        turns=sheet.turns[contains(queries.footprint, np.c_[junctions["x"], junctions["y"]])]
    )


class RoutingGraph:
    """Threads may share it. Arms keep their numbers as it grows."""

    def __init__(
        self,
        backend: TileBackend,
        layer: Layer,
        only_files: bool,
        corridor: Collection[mercantile.Tile] | None = None,
    ) -> None:
        """With a `corridor`, it has nothing beyond those tiles."""
        self.layer, self.backend = layer, backend
        self._only_files, self._corridor = only_files, corridor
        spans = np.zeros((0, 2), np.int64)
        self.graph = Graph(
            np.zeros(0, ARM),
            np.zeros((0, 3)),
            np.zeros(0, TURN),
            np.zeros(0, np.int64),
            spans,
            spans,
            np.zeros(0),
        )
        self.ids: list[str] = []
        self.names: list[str] = []
        self.segments: dict[mercantile.Tile, Segments] = {}
        self._numbers: dict[str, int] = {}
        self._lock = threading.Lock()

    def load(self, tiles: Iterable[mercantile.Tile]) -> None:
        if missing := sorted({tile for tile in tiles if tile not in self.segments}):
            allowed = [x for x in missing if self._corridor is None or x in self._corridor]
            found = self.backend.ask_each(read_sheet, [(self.layer, x, self._only_files) for x in allowed])
            sheets = dict.fromkeys(missing, make_sheet({}, [])) | dict(zip(allowed, found, strict=True))
            with self._lock:
                self._add({tile: sheet for tile, sheet in sheets.items() if tile not in self.segments})

    def load_at(self, points: Floats) -> None:
        zoom = self.layer.zoom
        self.load(mercantile.Tile(x, y, zoom) for x, y in tiles_at(points, zoom).tolist())

    def _add(self, sheets: dict[mercantile.Tile, Sheet]) -> None:
        old, numbered = self.graph, {}
        arms, points, fresh, names = [old.arms], [old.points], dict[str, int](), []
        for tile, sheet in sheets.items():
            count = len(old.arms) + len(fresh)
            numbers = numbered[tile] = np.array([self._number(name, fresh) for name in sheet.ids], np.int64)
            new, own = _densified(sheet, sheet.arms[numbers >= count], self.layer.spacing)
            new["base"], new["first"] = numbers[new["base"]], new["first"] + sum(map(len, points))
            arms.append(new)
            points.append(own)
            names += [sheet.names[i] for i in np.flatnonzero(numbers >= count).tolist()]
        unknown = np.full((len(fresh), 2), UNKNOWN)
        onward, backward = np.vstack([old.onward, unknown]), np.vstack([old.backward, unknown])
        turns, feeders = [old.turns], [old.feeders]
        for tile, sheet in sheets.items():
            turns.append(_turns_in(tile, sheet, numbered[tile], onward, sum(map(len, turns))))
            feeders.append(_feeders_in(tile, sheet, numbered[tile], backward, sum(map(len, feeders))))
        heights = np.append(old.heights, np.full(sum(map(len, points[1:])), np.nan))
        joined = (np.concatenate(x, dtype=x[0].dtype) for x in (arms, points, turns, feeders))
        graph = Graph(*joined, onward, backward, heights)
        self._close_ends(graph, [*self.segments, *sheets])
        self._numbers |= fresh
        self.ids += fresh
        self.names += names
        # In this order, so that a thread that has found a tile's segments then finds their arms.
        self.graph = graph
        self.segments |= {tile: _segments(tile, sheet, numbered[tile]) for tile, sheet in sheets.items()}

    def _number(self, name: str, fresh: dict[str, int]) -> int:
        known = self._numbers.get(name)
        return fresh.setdefault(name, len(self._numbers) + len(fresh)) if known is None else known

    def _close_ends(self, graph: Graph, loaded: list[mercantile.Tile]) -> None:
        """An arm that the sheet at its end does not have leads nowhere."""
        codes = np.array([complex(tile.x, tile.y) for tile in loaded])
        for spans, is_end in ((graph.onward, True), (graph.backward, False)):
            arms = np.flatnonzero(spans[:, 0] == UNKNOWN)
            points = graph.ends(arms) if is_end else graph.points[graph.arms["first"][arms]]
            spans[arms[np.isin(tiles_at(points, self.layer.zoom) @ (1, 1j), codes)]] = 0


def _densified(sheet: Sheet, arms: Records, spacing: float) -> tuple[Records, Floats]:
    """Some of a sheet's arms and their points, with enough more of those to follow the land."""
    owner, rank = repeat_ranges(arms["count"])
    rows = arms["first"][owner] + rank
    spans = sheet.points[rows + (rank < arms["count"][owner] - 1)] - sheet.points[rows]
    counts = (
        np.ceil(spans[:, 2] / np.where(arms["is_ferry"][owner], _FERRY_SPACING, spacing)).clip(1).astype(int)
    )
    span, step = repeat_ranges(counts)
    arms["count"] = np.bincount(owner, counts, len(arms))
    arms["first"] = np.cumsum(arms["count"]) - arms["count"]
    return arms, sheet.points[rows[span]] + spans[span] * (step / counts[span])[:, None]


def _turns_in(tile: mercantile.Tile, sheet: Sheet, numbers: Ints, onward: Ints, offset: int) -> Records:
    """The turns of a tile's own junctions and of its copies of arms, whose ranges it writes to `onward`."""
    arms = sheet.arms
    is_own = (tiles_at(sheet.points[arms["first"] + arms["count"] - 1], tile.z) == tile[:2]).all(axis=1)
    is_own |= arms["base"] != np.arange(len(arms))
    turns = sheet.turns[is_own[sheet.turns["source"]]]
    onward[numbers[is_own]] = offset + _ranges(turns["source"], np.flatnonzero(is_own))
    turns["source"], turns["target"] = numbers[turns["source"]], numbers[turns["target"]]
    return turns


def _feeders_in(tile: mercantile.Tile, sheet: Sheet, numbers: Ints, backward: Ints, offset: int) -> Ints:
    """The arms that lead to those which start in a tile, whose ranges it writes to `backward`."""
    arms = sheet.arms
    is_own = (tiles_at(sheet.points[arms["first"]], tile.z) == tile[:2]).all(axis=1)
    sources, targets = arms["base"][sheet.turns["source"]], arms["base"][sheet.turns["target"]]
    order = np.flatnonzero(is_own[targets])
    order = order[np.argsort(targets[order], kind="stable")]
    backward[numbers[is_own]] = offset + _ranges(targets[order], np.flatnonzero(is_own))
    feeders: Ints = numbers[sources[order]]
    return feeders


def _ranges(ordered: Ints, keys: Ints) -> Ints:
    return np.column_stack([np.searchsorted(ordered, keys), np.searchsorted(ordered, keys, "right")])


def _segments(tile: mercantile.Tile, sheet: Sheet, numbers: Ints) -> Segments:
    owner, rank = repeat_ranges(sheet.arms["count"])
    is_road = ~sheet.arms["is_ferry"] & (sheet.arms["base"] == np.arange(len(sheet.arms)))
    rows = np.flatnonzero((rank > 0) & is_road[owner])
    starts, ends = sheet.points[rows - 1], sheet.points[rows]
    boxes = np.hstack([np.minimum(starts, ends)[:, :2], np.maximum(starts, ends)[:, :2]])
    bounds = TileGrid(tile).padded(EDGE)
    near = (boxes[:, 2:] >= bounds[:2]).all(axis=1) & (boxes[:, :2] <= bounds[2:]).all(axis=1)
    return Segments(boxes[near].T.copy(), starts[near], ends[near], numbers[owner[rows[near]]])
