"""The sheets for cars. Their arms and turns are those of the lane graph."""

from collections.abc import Iterator
from functools import partial

import mercantile
import numpy as np

from earth_view.tiles.map_queries import BLOCK_ZOOM, EDGE, MapQueries
from earth_view.tiles.routing.ferries import with_ferries
from earth_view.tiles.routing.naming import with_names
from earth_view.tiles.routing.sheets import Draft, Edge, Edges, Layer, SheetTurn, is_roundabout
from terrain.arrays import bounds_of
from terrain.geodesy.mercator import TileGrid
from terrain.roads.access import ACCESS_KEYS
from terrain.roads.graph import Arm, Stretch
from terrain.roads.road import Road
from terrain.sources.osm.features import ROAD_PROMINENCE

# In m/s. No road counts as faster, so a search can tell what the rest of the way takes at least.
FASTEST = 130 / 3.6
# How many times its seconds count. These are for getting to what lies on them, and are no short cuts.
_RELUCTANCES = {"service": 1.5, "track": 2.0, "raceway": 20.0}
# The seconds that it counts as to turn into one, so that a yard or a car park does not cut a corner.
_OFF_THE_STREETS = 60.0
_NOT_FOR_THROUGH_TRAFFIC, _UNPAVED, _SINGLE_TRACK = 3.0, 1.3, 1.2
# In seconds: for a right angle, for giving way to a greater road, and for turning round.
_RIGHT_ANGLE, _GIVING_WAY, _TURNING_ROUND = 5.0, 3.0, 20.0
# A way round the block is better than turning round, the more so on a single track.
_DEAD_END, _NARROW_DEAD_END = 60.0, 180.0

# The way that a car is on, and the ways that it must not go on to from there, in that order.
_Ban = tuple[int | None, tuple[int, ...]]


def _draft(queries: MapQueries, tile: mercantile.Tile) -> Draft:
    ferries = (ferry for ferry, cars in queries.ferry_ways((tile.x, tile.y)) if cars)
    return with_ferries(tile, ferries, partial(_roads, queries))


def _roads(queries: MapQueries, tile: mercantile.Tile) -> Draft:
    stretches = {x.arm.id: x for x in queries.stretches(TileGrid(tile).padded(EDGE))}
    edges: Edges = {name: _edge(stretch) for name, stretch in stretches.items()}
    turns: list[SheetTurn] = []
    pending = [(name, stretch, _own_bans(stretch)) for name, stretch in stretches.items()]
    while pending:
        name, stretch, bans = pending.pop()
        for arm, turn in _turns(name, stretch):
            if (left := _advance(bans, arm.road.feature.id)) is None:
                continue
            # Part of the way through a restriction, a car is on a copy of the arm, which lacks some turns.
            if (left or edges[name].base) and (onward := stretches.get(arm.id) or _stretch_of(queries, arm)):
                edges.setdefault(arm.id, _edge(onward))
                if left and (copy := f"{arm.id} {sorted(left)}") not in edges:
                    edges[copy] = edges[arm.id]._replace(base=arm.id)
                    pending.append((copy, onward, left | _own_bans(onward)))
            turns.append(turn._replace(target=f"{arm.id} {sorted(left)}") if left else turn)
    return with_names(edges, queries), turns


def _own_bans(stretch: Stretch) -> set[_Ban]:
    return {(None, ways) for ways in stretch.banned}


def _advance(bans: set[_Ban], way: int) -> set[_Ban] | None:
    """What is left of some bans on entering an arm of a way, or None if that completes one."""
    if any(ways == (way,) and way != current for current, ways in bans):
        return None
    return {
        (way, ways if way == current else ways[1:]) for current, ways in bans if way in (current, ways[0])
    }


def _stretch_of(queries: MapQueries, arm: Arm) -> Stretch | None:
    near = queries.stretches(bounds_of(arm.road.points[arm.vertex, None], EDGE))
    return next((x for x in near if x.arm.id == arm.id), None)


def _edge(stretch: Stretch) -> Edge:
    arm, road = stretch.arm, stretch.arm.road
    points = road.points[np.arange(arm.vertex, stretch.end + arm.step, arm.step)]
    # Rounded as a baked place has it.
    speed, rank = min(round(stretch.pace, 2), FASTEST), ROAD_PROMINENCE[road.kind]
    tags = road.feature.tags
    return Edge(
        points, road.feature.id, tags, speed, _reluctance(road), road.half_width, len(arm.lanes), rank
    )


def _reluctance(road: Road) -> float:
    access = next((road.feature.tags[key] for key in ACCESS_KEYS if key in road.feature.tags), "")
    return (
        _RELUCTANCES.get(road.kind, _SINGLE_TRACK if road.is_single_track else 1.0)
        * (_NOT_FOR_THROUGH_TRAFFIC if access in ("destination", "customers") else 1.0)
        * (1.0 if road.is_paved else _UNPAVED)
    )


def _turns(name: str, stretch: Stretch) -> Iterator[tuple[Arm, SheetTurn]]:
    road = stretch.arm.road
    for arm, angle in stretch.exits.items():
        is_greater = ROAD_PROMINENCE[arm.road.kind] > ROAD_PROMINENCE[road.kind] and "link" not in road.kind
        enters_ring = is_roundabout(arm.road.feature.tags) and not is_roundabout(road.feature.tags)
        seconds = _RIGHT_ANGLE * (angle / 90) ** 2 + _GIVING_WAY * (is_greater or enters_ring)
        leaves_streets = arm.road.kind in _RELUCTANCES and road.kind not in _RELUCTANCES
        yield arm, SheetTurn(name, arm.id, angle, seconds, _OFF_THE_STREETS * leaves_streets)
    if not stretch.exits and (back := stretch.back).lanes:
        penalty = _NARROW_DEAD_END if road.is_single_track else _DEAD_END
        yield back, SheetTurn(name, back.id, 180.0, _TURNING_ROUND, penalty, is_back=True)


ROADS = Layer(_draft, BLOCK_ZOOM, FASTEST, 15.0)
