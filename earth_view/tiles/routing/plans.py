"""A plan from the legs that a search has found."""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np

from earth_view.tiles.routing.heights import estimated_heights, filled, road_heights
from earth_view.tiles.routing.models import RouteArm, RoutePlan, RouteRequest
from earth_view.tiles.routing.network import Graph, RoutingGraph, RoutingProfile, seconds_on
from earth_view.tiles.routing.search import Leg
from earth_view.tiles.routing.sheets import ground_lengths
from earth_view.tiles.routing.snapping import SAME_SPOT
from earth_view.tiles.routing.steps import Cue, arrival, departure, junction_cues, measured
from terrain.arrays import Floats, Ints, Records, repeat_ranges
from terrain.errors import RefusedError
from terrain.geodesy.mercator import to_degrees

# In metres. Grading a town's roads takes seconds for each kilometre, so a longer drive has estimated heights.
GRADED_DISTANCE = 30_000.0
LONGEST_LINE = 2_000_000.0
# Naismith's rule: an hour more on foot for each 600 m of ascent.
_SECONDS_TO_CLIMB = 6.0


class _RoutePiece(NamedTuple):
    """A leg's part of the line."""

    arms: Records
    turns: Records
    points: Floats
    """Map x, map y, metres along the arm, and height."""
    owners: Ints
    """Which of the arms each point is on."""


def plan_of(
    network: RoutingGraph, profile: RoutingProfile, request: RouteRequest, legs: list[Leg]
) -> RoutePlan:
    graph = network.graph
    legs = [_trimmed(graph, leg, i == 0, i == len(legs) - 1) for i, leg in enumerate(legs)]
    metres = sum(graph.arms["length"][leg.arms[:-1]].sum() + leg.end - leg.begin for leg in legs)
    check_length(metres)
    is_graded = request.mode == "drive" and metres <= GRADED_DISTANCE
    pieces = [_piece(network, leg, request.heights, is_graded) for leg in legs]
    points = np.concatenate([piece.points for piece in pieces])
    lengths = np.append(0.0, ground_lengths(points))
    distances, seconds = np.cumsum(lengths), np.zeros(len(points))
    cues = [departure(_first_heading(points), network.names[legs[0].arms[0]])]
    arms: list[RouteArm] = []
    ends, first = [], 0
    for number, (leg, piece) in enumerate(zip(legs, pieces, strict=True)):
        last = first + len(piece.points) - 1
        rows = first + np.searchsorted(piece.owners, np.arange(len(leg.arms)))
        paces = seconds_on(piece.arms, profile) / np.maximum(piece.arms["length"], 1e-9)
        seconds[first : last + 1] = (
            np.diff(piece.points[:, 2], prepend=leg.begin).clip(0) * paces[piece.owners]
        )
        # After the junction, so that boarding is part of the ferry's step.
        seconds[rows[1:] + 1] += piece.turns["seconds"]
        names = [network.names[arm] for arm in leg.arms]
        cues += junction_cues(piece.arms, piece.turns, names, rows.tolist())
        cues.append(arrival(last, number, number == len(legs) - 1, names[-1]))
        if request.mode == "drive":
            _add_arms(arms, network, piece, distances[[*rows, last]].tolist(), number)
        ends.append(last)
        first = last + 1
    if request.mode == "walk":
        seconds[1:] += _SECONDS_TO_CLIMB * np.diff(points[:, 3]).clip(0)
    ways = [way for way, _ in groupby(way for piece in pieces for way in piece.arms["way"].tolist()) if way]
    return finished(points[:, :2], points[:, 3], distances, np.cumsum(seconds), cues, ends, ways, arms)


def finished(
    points: Floats,
    heights: Floats,
    distances: Floats,
    seconds: Floats,
    cues: list[Cue],
    ends: list[int],
    ways: list[int],
    arms: list[RouteArm],
) -> RoutePlan:
    """`ends` are the rows at which legs end. Points that repeat are dropped."""
    line = np.column_stack([to_degrees(points), heights])
    steps = measured(cues, line, distances, seconds)
    kept = np.flatnonzero(np.diff(distances, prepend=-1.0) > 1e-6)
    kept = kept if len(kept) > 1 else np.array([0, 0])
    rises = np.diff(heights[kept])
    return RoutePlan(
        line[kept],
        distances[kept],
        float(distances[-1]),
        float(seconds[-1]),
        float(rises.clip(0).sum()),
        float((-rises).clip(0).sum()),
        ways,
        steps,
        distances[ends].tolist(),
        arms,
    )


def check_length(metres: float) -> None:
    if metres > LONGEST_LINE:
        raise RefusedError(
            f"the route would be {metres / 1000:,.0f} km long, and one may be {LONGEST_LINE / 1000:,.0f} km:"
            " ask for it in parts"
        )


def _trimmed(graph: Graph, leg: Leg, is_first: bool, is_last: bool) -> Leg:
    """A route that starts or ends on a junction has nothing of the arms beyond it."""
    if is_first and leg.turns and graph.arms["length"][leg.arms[0]] - leg.begin < SAME_SPOT:
        leg = leg if graph.arms["is_ferry"][leg.arms[1]] else Leg(leg.arms[1:], leg.turns[1:], 0.0, leg.end)
    if is_last and leg.turns and leg.end < SAME_SPOT and not graph.arms["is_ferry"][leg.arms[-2]]:
        leg = Leg(leg.arms[:-1], leg.turns[:-1], leg.begin, float(graph.arms["length"][leg.arms[-2]]))
    return leg


def _piece(network: RoutingGraph, leg: Leg, has_heights: bool, is_graded: bool) -> _RoutePiece:
    graph = network.graph
    arms = graph.arms[leg.arms]
    owners, ranks = repeat_ranges(arms["count"])
    rows = arms["first"][owners] + ranks
    points = np.zeros((len(rows), 4))
    points[:, :3] = graph.points[rows]
    head, tail = int(arms["count"][0]), len(rows) - int(arms["count"][-1])
    first = int(np.searchsorted(points[1 : head - 1, 2], leg.begin, "right"))
    last = max(tail + 1 + int(np.searchsorted(points[tail + 1 : -1, 2], leg.end)), first + 1)
    if has_heights:
        along = points[:, 2] + (np.cumsum(arms["length"]) - arms["length"])[owners]
        if is_graded:
            own = first + np.flatnonzero(~arms["is_ferry"][owners[first : last + 1]])
            points[:, 3] = np.nan
            points[own, 3] = road_heights(network, rows[own], arms["way"][owners[own]])
            points[:, 3] = filled(points[:, 3], along)
        else:
            on_land = ~(arms["is_ferry"] | arms["is_bridge"] | arms["is_tunnel"])[owners]
            on_land[[0, -1]] = True
            (points[:, 3],) = network.backend.ask_each(estimated_heights, [(points[:, :2], along, on_land)])
    points = points[first : last + 1]
    points[[0, -1]] = _between(points[0], points[1], leg.begin), _between(points[-2], points[-1], leg.end)
    return _RoutePiece(arms, graph.turns[leg.turns], points, owners[first : last + 1])


def _between(start: Floats, end: Floats, along: float) -> Floats:
    point: Floats = start + (end - start) * ((along - start[2]) / max(end[2] - start[2], 1e-9))
    return point


def _first_heading(points: Floats) -> float:
    east, north = next((x for x in points[1:8, :2] - points[0, :2] if math.hypot(*x) > SAME_SPOT), (0.0, 1.0))
    return math.atan2(east, north)


def _add_arms(
    found: list[RouteArm], network: RoutingGraph, piece: _RoutePiece, metres: list[float], leg: int
) -> None:
    rows = piece.arms[["base", "lanes", "is_ferry"]].tolist()
    for i, (base, lanes, is_ferry) in enumerate(rows):
        if i == 0 and found:
            found[-1] = found[-1]._replace(end=metres[1])
        elif not is_ferry:
            offset = 0.0 if found else float(piece.points[0, 2])
            found.append(RouteArm(network.ids[base], lanes, metres[i], metres[i + 1], leg, offset))
