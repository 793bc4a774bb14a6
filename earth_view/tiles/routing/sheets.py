"""A sheet is one tile's part of a routing graph. An arm has one id in all the sheets that it crosses."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import mercantile
import numpy as np
from numpy.typing import NDArray

from earth_view.tiles.map_queries import BLOCK_CELLS, BLOCK_ZOOM, MapQueries, cells_of
from terrain.arrays import Bounds, Floats, Ints, Records, cross, repeat_ranges, unit
from terrain.geodesy.mercator import ECCENTRICITY_SQUARED, RADIUS
from terrain.layout import BRIDGE, TUNNEL
from terrain.roads.road import surface_of
from terrain.sources.osm.features import Tags
from terrain.sources.osm.measures import parse_length

# `base` is the arm that it is a copy of, or its own number. `seconds` is the time to pass it, and counts
# `reluctance` times when ways are compared. Its points are `count` rows from `first`.
ARM = np.dtype(
    [
        *((name, "i8") for name in ("way", "base", "first", "count")),
        *((name, "f8") for name in ("x", "y", "length", "seconds", "reluctance")),
        *((name, "f4") for name in ("most_height", "most_width", "most_length", "most_mass", "half_width")),
        *((name, "i2") for name in ("lanes", "rank")),
        *((name, "?") for name in ("is_ferry", "is_roundabout", "is_bridge", "is_tunnel")),
    ],
    align=True,
)
# Angles are degrees to the left. `rival` is that of the straightest other exit of no lesser rank, or NaN.
# `passes_exit` is set where another way leaves a roundabout.
TURN = np.dtype(
    [
        *((name, "i8") for name in ("source", "target")),
        *((name, "f8") for name in ("seconds", "cost")),
        *((name, "f4") for name in ("angle", "rival")),
        *((name, "?") for name in ("is_back", "passes_exit")),
    ],
    align=True,
)

# Bends are taken at this many m/s² sideways, over at least these metres, and at no less than this many m/s.
_COMFORT, _BEND_LENGTH, _CRAWL = 2.5, 6.0, 3.0
_WEIGHT = re.compile(r"(\d+(?:[.,]\d+)?)\s*(t|kg|st|lbs)?")
_KILOGRAMS = {"kg": 1.0, "st": 907.185, "lbs": 0.453592}


class Edge(NamedTuple):
    """An arm, as a sheet's builder states it."""

    points: Floats
    way: int
    tags: Tags
    speed: float
    reluctance: float = 1.0
    half_width: float = 0.0
    lanes: int = 0
    rank: float = 0.0
    base: str = ""
    """The arm that it is a copy of, for those who are part of the way through a restriction."""


class SheetTurn(NamedTuple):
    source: str
    target: str
    angle: float
    seconds: float = 0.0
    penalty: float = 0.0
    """Seconds that count only when ways are compared."""
    is_back: bool = False


Edges: TypeAlias = dict[str, Edge]
Draft: TypeAlias = tuple[Edges, list[SheetTurn]]


class Sheet(NamedTuple):
    arms: Records
    points: Floats
    """Map x, map y, and metres along the arm."""
    turns: Records
    """Those at the junctions in its tile, and perhaps some beyond, in the order of their sources."""
    ids: list[str]
    names: list[str]

    @classmethod
    def from_columns(cls, columns: Sequence[NDArray[Any]]) -> "Sheet":
        arms, points, turns, text = columns
        return cls(arms, points, turns, *json.loads(text.tobytes()))

    def to_columns(self) -> list[NDArray[Any]]:
        text = np.frombuffer(json.dumps([self.ids, self.names]).encode(), np.uint8)
        return [self.arms, self.points, self.turns, text]


class Layer(NamedTuple):
    """One of the graphs of a place."""

    draft: Callable[[MapQueries, mercantile.Tile], Draft]
    zoom: int
    fastest: float
    """The m/s at which a search takes the rest of the way to be covered."""
    spacing: float
    """The most metres between the points of a route's line."""


def ground_lengths(points: Floats) -> Floats:
    """Return the metres on the ellipsoid between neighbouring map points."""
    east, north = (points[1:, :2] - points[:-1, :2]).T
    cosine = 1 / np.cosh((points[1:, 1] + points[:-1, 1]) / (2 * RADIUS))
    w = 1 - ECCENTRICITY_SQUARED * (1 - cosine**2)
    metres: Floats = np.hypot(east, north * (1 - ECCENTRICITY_SQUARED) / w) * cosine / np.sqrt(w)
    return metres


def tiles_at(points: Floats, zoom: int) -> Ints:
    """Return the column and the row of the tile that holds each map point."""
    tiles: Ints = cells_of(points[..., :2]) // (BLOCK_CELLS << (BLOCK_ZOOM - zoom))
    return tiles


def tiles_in(bounds: Bounds, zoom: int) -> list[mercantile.Tile]:
    (west, south), (east, north) = tiles_at(np.reshape(bounds, (2, 2)), zoom).tolist()
    return [mercantile.Tile(x, y, zoom) for x in range(west, east + 1) for y in range(north, south + 1)]


def is_roundabout(tags: Tags) -> bool:
    return tags.get("junction") in ("roundabout", "circular")


def make_sheet(edges: Edges, turns: Iterable[SheetTurn]) -> Sheet:
    """Everything is put in the order of its id, so that ties are settled alike whatever the source."""
    ids = sorted(edges)
    numbers, ordered = {name: i for i, name in enumerate(ids)}, [edges[name] for name in ids]
    arms = np.array([_row(x, numbers[x.base or name]) for name, x in zip(ids, ordered, strict=True)], ARM)
    points = _measure(arms, ordered) if ids else np.zeros((0, 3))
    exits: dict[str, list[SheetTurn]] = defaultdict(list)
    for turn in sorted(turns):
        if turn.target in numbers:
            exits[turn.source].append(turn)
    rows = [
        (
            numbers[x.source],
            numbers[x.target],
            x.seconds,
            x.seconds + x.penalty,
            x.angle,
            *_among(x, own, edges),
        )
        for own in exits.values()
        for x in own
    ]
    names = [x.tags.get("name") or x.tags.get("ref", "").split(";")[0] for x in ordered]
    return Sheet(arms, points, np.array(rows, TURN), ids, names)


def _row(edge: Edge, base: int) -> tuple[Any, ...]:
    tags, surface = edge.tags, surface_of(edge.tags)
    return (
        *(edge.way, base, 0, len(edge.points), *edge.points[0], 0.0, 0.0, edge.reluctance),
        *(_most_length(tags, "maxheight"), _most_length(tags, "maxwidth"), _most_length(tags, "maxlength")),
        *(_most_mass(tags), edge.half_width, edge.lanes, edge.rank),
        *(tags.get("route") == "ferry", is_roundabout(tags), surface == BRIDGE, surface == TUNNEL),
    )


def _measure(arms: Records, edges: list[Edge]) -> Floats:
    """Fill in the arms' lengths and times, and return their points."""
    points = np.concatenate([x.points for x in edges])
    owner, rank = repeat_ranges(arms["count"])
    arms["first"] = np.cumsum(arms["count"]) - arms["count"]
    metres, steps = ground_lengths(points) * (rank[1:] > 0), unit(np.diff(points, axis=0))
    bends = np.abs(np.arctan2(cross(steps[:-1], steps[1:]), (steps[:-1] * steps[1:]).sum(axis=1)))
    bends = np.pad(bends * (rank[1:-1] > 0) * (rank[2:] > 0), 1)
    curvatures = (bends[1:] + bends[:-1]) / 2 / np.maximum(metres, _BEND_LENGTH)
    safe = np.sqrt(_COMFORT / np.maximum(curvatures, 1e-9)).clip(_CRAWL)
    speeds = np.minimum(np.array([x.speed for x in edges])[owner[1:]], safe)
    arms["seconds"] = np.bincount(owner[1:], metres / speeds)
    # Each arm is summed by itself, so that it has the same bits in every sheet.
    along = np.concatenate([np.cumsum(x) for x in np.split(np.append(0.0, metres), arms["first"][1:])])
    arms["length"] = along[arms["first"] + arms["count"] - 1]
    return np.column_stack([points, along])


def _among(turn: SheetTurn, exits: list[SheetTurn], edges: Edges) -> tuple[float, bool, bool]:
    """A turn's `rival`, `is_back` and `passes_exit`."""
    others = [(x.angle, edges[x.target]) for x in exits if x is not turn and not x.is_back]
    rivals = (angle for angle, edge in others if edge.rank >= edges[turn.target].rank)
    passes_exit = any(not is_roundabout(edge.tags) for _, edge in others)
    return min(rivals, key=abs, default=math.nan), turn.is_back, passes_exit


def _most_length(tags: Tags, key: str) -> float:
    found = (parse_length(tags[x], 0.5, 100) for x in (key, f"{key}:physical") if x in tags)
    return min(filter(None, found), default=math.inf)


def _most_mass(tags: Tags) -> float:
    """In kilograms. A bare number is in tonnes."""
    texts = (tags[key] for key in ("maxweight", "maxweightrating") if key in tags)
    found = filter(None, (_WEIGHT.fullmatch(x.split(";")[0].strip().lower()) for x in texts))
    masses = (float(x[1].replace(",", ".")) * _KILOGRAMS.get(x[2], 1000.0) for x in found)
    return min(filter(None, masses), default=math.inf)
