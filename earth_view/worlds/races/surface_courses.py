"""A course by road or by water: the route, the grid before it, and the gates along it."""

import bisect
import math
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from earth_view.tiles.place_data import PlaceData
from earth_view.tiles.routing.models import RoutePlan, RouteRequest
from earth_view.worlds.autopilots.autopilot import Waypoint
from earth_view.worlds.races.lines import GEOD, RaceLine, gate_at, shifted
from earth_view.worlds.races.models import MOST_GATES, MOST_RACE_POINTS, GridSlot, RaceCourse, RaceRequest
from sim.specs import Spec
from sim.vehicle_types import VehicleType
from terrain.arrays import Floats
from terrain.errors import RefusedError
from terrain.layout import BRIDGE, ROAD, RUNWAY, TUNNEL

# In metres. A longer drive has only estimated heights.
LONGEST_COURSE = 30_000.0
# In radians: a turn that gets a gate, and one that a grid cannot lie in.
_TURN, _REVERSAL = 0.7, 2.2
# Where a way to the start is looked for, in radians from straight behind it.
_BEARINGS = 0.0, 0.8, -0.8, 1.6, -1.6
# In metres: where a road's edges are felt for, how far its level may differ, and the verge within an arch.
_FEELERS, _OWN_LEVEL, _VERGE = np.arange(0.0, 12.1, 0.25), 1.5, 1.0


class _Layout(NamedTuple):
    """In metres."""

    pitch: float
    """From one row of the grid to the next."""
    lane: float
    abreast: int
    run_up: float
    """From the first row to the start line."""
    run_off: float
    """From the finish to the route's end, where an autopilot stops, and from a turn to its gate."""
    closest: float
    farthest: float
    """From one gate to the next."""
    narrowest: float
    height: float
    """Of a gate."""

    @classmethod
    def of(cls, spec: Spec, is_boat: bool) -> "_Layout":
        length, breadth = spec.length, spec.breadth
        if is_boat:
            gates = max(10 * length, 80.0), max(20 * length, 400.0), max(4 * breadth, 20.0), max(breadth, 8.0)
            return cls(3 * length, 3 * breadth, 5, 5 * length, 4 * length, *gates)
        return cls(length + 4.0, breadth + 0.9, 2, 25.0, 12.0, 40.0, 200.0, 7.0, 4.5)


def surface_course(
    place_data: PlaceData, request: RaceRequest, design: VehicleType, slots: int
) -> RaceCourse:
    layout = _Layout.of(design.spec, request.mode == "boat")
    plan, ends = _route(place_data, request, design.spec, layout.run_up + (slots + 1) * layout.pitch)
    line = RaceLine.through(plan.line)
    ends, finish = np.interp(ends, plan.distances, line.distances).tolist(), line.length - layout.run_off

    def edges(along: Floats) -> Floats:
        return (
            _road_edges(place_data, line, along)
            if plan.leeway is None
            else _fairway(line, plan.leeway, layout, along)
        )

    start, grid = _grid(line, layout, _rows(layout, ends[0], finish, slots), edges, ends[0], slots)
    if not grid or finish - start < layout.closest:
        shortest = math.ceil(2 * (layout.closest + layout.run_up + layout.run_off))
        raise RefusedError(f"waypoints: the way is too short for a race: make it at least {shortest} m long")
    vias = [x for x in ends[1:-1] if start < x < finish]
    places = _gate_places(line, layout, start, finish, vias)
    gates = [
        gate_at(
            line.slot(at, (left + right) / 2),
            max(right - left + 2 * _VERGE, layout.narrowest),
            layout.height,
            at,
        )
        for at, (left, right) in zip(places, edges(np.array(places)).tolist(), strict=True)
    ]
    stops = [line.slot(at).position._asdict() for at in (start, *vias, line.length)]
    return RaceCourse(
        mode=request.mode,
        vehicle=design.id,
        distance=round(finish - start, 1),
        gates=gates,
        grid=grid,
        line=line.rows(),
        waypoints=[Waypoint(**stop) for stop in stops],
    )


def _route(
    place_data: PlaceData, race: RaceRequest, spec: Spec, lead: float
) -> tuple[RoutePlan, list[float]]:
    """With a way that leads up to the first waypoint, if there is one, and the metres to each waypoint."""
    points, is_boat = [tuple(x.position) for x in race.waypoints], race.mode == "boat"
    facing = (None, None) if is_boat else (race.heading, race.waypoints[0].altitude)
    request = RouteRequest(
        points, "boat" if is_boat else "drive", spec, *facing, ferries=False, heights=False
    )  # type: ignore[arg-type]
    plain = place_data.route(request)
    if plain.distance > LONGEST_COURSE:
        raise RefusedError(
            f"waypoints: the way is {plain.distance / 1000:.1f} km long, and a race by car or boat may be"
            f" {LONGEST_COURSE / 1000:g} km"
        )
    first, longest, behind = RaceLine(plain.line, plain.distances).slot(0.0), 0.0, None
    for bearing in _BEARINGS:
        point = shifted(first, -lead * math.cos(bearing), lead * math.sin(bearing)).position
        with suppress(RefusedError):
            tried = place_data.route(
                request._replace(points=[point, *request.points[:2]], heading=None, altitude=None)
            )
            if (metres := _lead_of(tried, plain)) > longest:
                longest, behind = metres, point
        if longest > lead / 2:
            break
    if behind is None:
        return (plan := place_data.route(request._replace(heights=True))), [0.0, *plan.legs]
    whole = request._replace(points=[behind, *request.points], heading=None, altitude=None, heights=True)
    return (plan := place_data.route(whole)), plan.legs


def _lead_of(tried: RoutePlan, plain: RoutePlan) -> float:
    """The metres before the start, if it goes on as the plain route does, and never turns round."""
    line, lead = RaceLine(tried.line, tried.distances), tried.legs[0]
    is_same = math.isclose(tried.distance - lead, plain.legs[0], rel_tol=0.01, abs_tol=2.0)
    turns = line.turns(np.arange(0.0, lead + 10.0, 2.0), 4.0)
    return lead if is_same and turns.max() < _REVERSAL else 0.0


def _road_edges(place_data: PlaceData, line: RaceLine, along: Floats) -> Floats:
    """Rows of the metres to the left edge, which are negative, and to the right one."""
    sideways = np.degrees(line.heading(along))[:, None] + (-90.0, 90.0)
    longitude, latitude, height, bearing, metres = np.broadcast_arrays(
        *(x[:, None, None] for x in line.at(along)), sideways[..., None], _FEELERS
    )
    longitudes, latitudes, _ = GEOD.fwd(*(x.copy() for x in (longitude, latitude, bearing, metres)))
    surfaces, heights, _ = place_data.queries.sample(
        latitudes, longitudes, height + _OWN_LEVEL, layers=True, wait=True
    )
    is_road = np.isin(surfaces, (ROAD, BRIDGE, TUNNEL, RUNWAY)) & (np.abs(heights - height) < _OWN_LEVEL)
    reach: Floats = _FEELERS[np.cumprod(is_road[..., 1:], axis=-1).sum(axis=-1)] * (-1, 1)
    return reach


def _fairway(line: RaceLine, leeway: Floats, layout: _Layout, along: Floats) -> Floats:
    room = leeway[(np.searchsorted(line.distances, along, "right") - 1).clip(0)] + layout.lane / 2
    return np.outer(room.clip(max=max(layout.abreast * layout.lane, 2 * layout.narrowest) / 2), (-1, 1))


def _rows(layout: _Layout, wanted: float, finish: float, slots: int) -> Floats:
    """Where the grid could have rows: before the wanted start, and if need be up to halfway."""
    rows = wanted - layout.run_up + layout.pitch * np.arange(-slots, slots + math.ceil(layout.run_up) + 1)
    return rows[(rows > layout.pitch / 2) & (rows + layout.run_up <= (wanted + finish) / 2)]


def _grid(
    line: RaceLine,
    layout: _Layout,
    rows: Floats,
    edges: Callable[[Floats], Floats],
    wanted: float,
    slots: int,
) -> tuple[float, list[GridSlot]]:
    """The metres to the start line, and the places behind it from the front."""
    start, grid = wanted, list[GridSlot]()
    for along, (left, right) in zip(rows.tolist(), edges(rows).tolist() if len(rows) else (), strict=True):
        if len(grid) >= slots and along + layout.run_up > wanted + layout.pitch / 2:
            break
        # At a junction, the road is as wide as the other is long.
        half = layout.abreast * layout.lane * 0.65
        left, right = max(left, -half), min(right, half)
        count = min(max(int((right - left) / layout.lane), 1), layout.abreast)
        across = sorted(
            (left + (i + 0.5) / count * (right - left) for i in range(count)),
            key=lambda x: (round(abs(x)), -x),
        )
        start, grid = along + layout.run_up, [*(line.slot(along, x) for x in across), *grid]
    return start, grid[:slots]


def _gate_places(
    line: RaceLine, layout: _Layout, start: float, finish: float, vias: list[float]
) -> list[float]:
    """Just after each waypoint and each turn, the sharpest first, and then evenly in the gaps."""
    places, spots = [start, finish], np.arange(start, finish, layout.run_off / 4)
    # So that a long and winding course keeps within the most gates.
    closest = max(
        layout.closest,
        (finish - start) / (MOST_GATES - MOST_RACE_POINTS - LONGEST_COURSE / layout.farthest - 2),
    )
    turns = line.turns(spots, layout.run_off)
    # The middle of the stretch over which a corner is seen.
    turns = np.convolve(turns, np.ones(5) / 5)[2:-2]
    corners = spots[np.argsort(-turns, kind="stable")[: np.count_nonzero(turns > _TURN)]].tolist()
    for corner, gap in (*((x, layout.run_off) for x in vias), *((x, closest) for x in corners)):
        # A gate in a bend would face a way that nobody goes.
        choices = corner + layout.run_off * np.linspace(1, 2, 5)
        place = float(choices[np.argmin(line.turns(choices, layout.run_off / 2).round(1))])
        after = bisect.bisect(places, place)
        if after < len(places) and min(place - places[after - 1], places[after] - place) >= gap:
            places.insert(after, place)
    pieces = (
        np.linspace(a, b, math.ceil((b - a) / layout.farthest), endpoint=False) for a, b in pairwise(places)
    )
    return [*np.concatenate(list(pieces)).tolist(), finish]
