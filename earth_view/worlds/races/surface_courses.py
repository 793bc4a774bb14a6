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

# In metres. A drive of over 30 km has only estimated heights, and this leaves room for the grid.
LONGEST_COURSE = 25_000.0
# Two routes through the same points are one if their lengths differ by less than this many metres.
_SAME_WAY = 10.0
# In radians: a turn that gets a gate, and one that a grid cannot lie in.
_TURN, _REVERSAL = 0.7, 2.2
# Where a way to the start or on from the finish is looked for, in radians from straight on.
_BEARINGS = 0.0, 0.8, -0.8, 1.6, -1.6
# In metres: where a road's edges are felt for, how far its level may differ, and the verge within an arch.
_FEELERS, _OWN_LEVEL, _VERGE = np.arange(0.0, 12.1, 0.25), 1.5, 1.0


class _Spacings(NamedTuple):
    """In metres."""

    pitch: float
    """From one row of the grid to the next."""
    lane: float
    abreast: int
    run_up: float
    """From the first row to the start line."""
    run_off: float
    """The least from the finish to the route's end, where autopilots stop, and from a turn to its gate."""
    closest: float
    farthest: float
    """From one gate to the next."""
    narrowest: float
    height: float
    """Of a gate."""

    @classmethod
    def of(cls, spec: Spec, is_boat: bool) -> "_Spacings":
        length, breadth = spec.length, spec.breadth
        if is_boat:
            gates = max(10 * length, 80.0), max(20 * length, 400.0), max(4 * breadth, 20.0), max(breadth, 8.0)
            return cls(3 * length, 3 * breadth, 5, 5 * length, 4 * length, *gates)
        return cls(length + 4.0, breadth + 0.9, 2, 25.0, 12.0, 40.0, 200.0, 7.0, 4.5)


def surface_course(
    place_data: PlaceData, request: RaceRequest, design: VehicleType, slots: int
) -> RaceCourse:
    layout = _Spacings.of(design.spec, request.mode == "boat")
    room = layout.run_up + (slots + 1) * layout.pitch
    plan, ends = _route(place_data, request, design.spec, room)
    # One-way streets can make the ways to the start and from the finish much longer than is of use.
    kept = np.union1d(plan.distances, cuts := np.clip([ends[0] - room, ends[-1] + room], 0, plan.distance))
    kept = kept[(cuts[0] <= kept) & (kept <= cuts[1])]
    line = RaceLine.through(np.column_stack(RaceLine(plan.line, plan.distances).at(kept)))
    ends = np.interp(ends, kept, line.distances).tolist()
    finish = min(ends[-1], line.length - layout.run_off)

    def edges(along: Floats) -> Floats:
        if plan.leeway is None:
            return _road_edges(place_data, line, along)
        return _fairway(
            layout, plan.leeway[(np.searchsorted(plan.distances, along + cuts[0], "right") - 1).clip(0)]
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
    stops = [line.slot(at).position._asdict() for at in (start, *vias, finish, line.length)]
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
    place_data: PlaceData, race: RaceRequest, spec: Spec, room: float
) -> tuple[RoutePlan, list[float]]:
    """With some metres before and after the waypoints, if there is a way, and the metres to each waypoint."""
    points = [x.position for x in race.waypoints]
    if race.mode == "boat":
        request = RouteRequest(points, "boat", spec, heights=False)
    else:
        facing = race.heading, race.waypoints[0].altitude
        request = RouteRequest(points, "drive", spec, *facing, ferries=False, heights=False)
    plain = place_data.route(request)
    if plain.distance > LONGEST_COURSE:
        raise RefusedError(
            f"waypoints: the way is {plain.distance / 1000:.1f} km long, and a race by car or boat may be"
            f" {LONGEST_COURSE / 1000:g} km"
        )
    request = _extended(place_data, request, room) or request
    longer = _extended(place_data, request, -room)
    plan, first = place_data.route((longer or request)._replace(heights=True)), int(longer is not None)
    return plan, [0.0, *plan.legs][first : first + len(points)]


def _extended(place_data: PlaceData, request: RouteRequest, metres: float) -> RouteRequest | None:
    """By about so far after its end, or if negative before its start, and otherwise the same."""
    plain, room, longest, found = place_data.route(request), abs(metres), 0.0, None
    end = RaceLine(plain.line, plain.distances).slot(plain.distance if metres > 0 else 0.0)
    for bearing in _BEARINGS:
        point = shifted(end, metres * math.cos(bearing), metres * math.sin(bearing)).position
        tried = request._replace(points=[*request.points, point])
        if metres < 0:
            tried = request._replace(points=[point, *request.points], heading=None, altitude=None)
        with suppress(RefusedError):
            plan = place_data.route(tried)
            joint = plan.legs[-2 if metres > 0 else 0]
            added = plan.distance - joint if metres > 0 else joint
            turns = RaceLine(plan.line, plan.distances).turns(
                joint + np.sign(metres) * np.arange(-10.0, room, 2.0), 4.0
            )
            if (
                abs(plan.distance - added - plain.distance) < _SAME_WAY
                and turns.max() < _REVERSAL
                and added > longest
            ):
                longest, found = added, tried
        if longest > room / 2:
            break
    return found


def _road_edges(place_data: PlaceData, line: RaceLine, along: Floats) -> Floats:
    """Rows of the metres to the left edge, which are negative, and to the right one."""
    sideways = np.degrees(line.heading(along))[:, None] + (-90.0, 90.0)
    longitude, latitude, height, bearing, metres = np.broadcast_arrays(
        *(x[:, None, None] for x in line.at(along)), sideways[..., None], _FEELERS
    )
    longitudes, latitudes, _ = GEOD.fwd(longitude.copy(), latitude.copy(), bearing.copy(), metres.copy())
    surfaces, heights, _ = place_data.queries.sample(
        latitudes, longitudes, height + _OWN_LEVEL, layers=True, wait=True
    )
    is_road = np.isin(surfaces, (ROAD, BRIDGE, TUNNEL, RUNWAY)) & (np.abs(heights - height) < _OWN_LEVEL)
    reach: Floats = _FEELERS[np.cumprod(is_road[..., 1:], axis=-1).sum(axis=-1)] * (-1, 1)
    return reach


def _fairway(layout: _Spacings, leeway: Floats) -> Floats:
    room = leeway + layout.lane / 2
    return np.outer(room.clip(max=max(layout.abreast * layout.lane, 2 * layout.narrowest) / 2), (-1, 1))


def _rows(layout: _Spacings, wanted: float, finish: float, slots: int) -> Floats:
    """Where the grid could have rows: before the wanted start, and if need be up to halfway."""
    rows = wanted - layout.run_up + layout.pitch * np.arange(-slots, slots + math.ceil(layout.run_up) + 1)
    return rows[(rows > layout.pitch / 2) & (rows + layout.run_up <= (wanted + finish) / 2)]


def _grid(
    line: RaceLine,
    layout: _Spacings,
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
    line: RaceLine, layout: _Spacings, start: float, finish: float, vias: list[float]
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
