"""The autopilot of boats. It follows a route by water, at speeds that suit its bends and its room."""

import math
from typing import NamedTuple

import numpy as np

from earth_view.tiles.routing.models import RoutePlan, RouteRequest
from earth_view.worlds.autopilots.autopilot import Itinerary, Origin
from earth_view.worlds.autopilots.following import PathFollower, PathTrip
from earth_view.worlds.autopilots.ground_tracks import braked
from sim.autopilots import voyages
from sim.autopilots.boat import missing_under_boats, steer_boats
from sim.autopilots.lookout import look_out_for_boats
from sim.autopilots.paths import POINT
from sim.kinds.bodies import Body
from sim.parking import bay_of
from sim.physics.body import DT, UPKEEP_STEPS, to_frame
from sim.specs import Model
from terrain.arrays import Bools, Floats, Ints, Record, Records, lengths
from terrain.geodesy.frame import Frame
from terrain.geodesy.mercator import from_degrees, ground_scale, ground_scales, to_cells, to_map
from terrain.kernels.jit import compile_for
from terrain.sampling.resident_tiles import NO_TILE

# Shares of its top speed: by the shore, and with so many of its lengths of room or more.
_INSHORE, _CRUISE, _SEA_ROOM = 0.3, 0.8, 3.0
# In a bend it keeps under this many m/s², and takes so many of its lags in turning for each radian.
_CORNERING, _LAGS_PER_RADIAN = 1.5, 2.5
# At a corner of more radians than the first it turns on the spot. From the second on, it turns back.
_SHARP, _REVERSAL = 0.7, 2.2
# In metres: points that are closer are one, and a shorter trip is none.
_SAME_POINT, _SHORTEST = 0.05, 1.0
# A moored boat goes straight ahead for this share of its length, to be clear of its neighbours when it turns.
_RUN_OUT = 1.1
_PROBLEMS = {
    voyages.AGROUND: "it is aground",
    voyages.CURRENT: "the current is too strong for it to make way",
    voyages.BOAT_AHEAD: "another boat is in its way",
    voyages.NO_WAY: "it cannot make way",
}


class NoNotes(Model):
    pass


class BoatAutopilot(PathFollower[NoNotes]):
    kind, notes_type, record_type, schema = "boat", NoNotes, voyages.VOYAGE, voyages.VOYAGE_SCHEMA

    def warm_up(self, body: Body) -> None:
        with self.world.lock:
            tables, around, spec = self.blank_tables(body), self.world.bare_context(), body.state.spec.copy()
        compile_for(missing_under_boats, *tables[:2], around)
        compile_for(steer_boats, *tables, around, DT)
        compile_for(look_out_for_boats, *tables, around.ground.cell_fit)
        compile_for(voyages.braking_of, spec)
        compile_for(voyages.steerage_of, spec)

    def plan(self, origin: Origin, itinerary: Itinerary) -> PathTrip[NoNotes]:
        body, points = origin.body, [origin.pose.position, *(x.position for x in itinerary.waypoints)]
        with self.world.lock:
            figures, is_in_berth = body.state.spec.copy(), _is_in_berth(body)
        if run_out := _RUN_OUT * body.spec.length * is_in_berth:
            points[0] = Frame(**points[0]._asdict()).to_position(*to_frame(origin.pose.heading, run_out, 0.0))
        route = self.world.place_data.route(RouteRequest(points, "boat", body.spec, heights=False))
        limits = np.array([waypoint.speed or math.inf for waypoint in itinerary.waypoints])
        line = _with_room_to_turn(_line_of(route, figures["length"]), figures["length"])
        if is_in_berth:
            line = _from_berth(line, to_map(**origin.pose.position._asdict()))
        trip = PathTrip(np.zeros(1, self.record_type), _path(line, figures, limits), NoNotes())
        record = trip.record
        record["goal"], record["farthest"] = line.along[-1], -math.inf
        record["within"] = record["limit"] = math.inf
        return trip

    def engage(self, body: Body, plan: PathTrip[NoNotes]) -> None:
        # As a player's hand would, this takes a ferry off its route.
        body.kind.steer(body, {})
        self.keep(body, plan)

    def release(self, body: Body) -> None:
        is_anchoring = bool(self.trips[body].record["is_anchoring"])
        super().release(body)
        body.control(throttle=0.0, steering=0.0, anchor=is_anchoring)

    def problem(self, body: Body, trip: PathTrip[NoNotes]) -> str | None:
        return _PROBLEMS.get(int(trip.record["trouble"]))

    def steer(self) -> None:
        if not self.trips:
            return
        world, tables = self.world, self.tables()
        # The world may just have dropped its tiles, to make room.
        while (key := missing_under_boats(*tables[:2], around := world.bare_context())) != NO_TILE:
            if not world.streamer.fetch([key]):
                break
        if world.steps % UPKEEP_STEPS == 0:
            look_out_for_boats(*tables, world.frame.cell_fit)
        steer_boats(*tables, around, self.period * DT)


class _SeaLine(NamedTuple):
    """A line on the map. Its `room` and `leg` hold from each point to the next."""

    points: Floats
    along: Floats
    room: Floats
    leg: Ints

    def at(self, along: Floats) -> "_SeaLine":
        """Through its points at these distances."""
        points = np.column_stack([np.interp(along, self.along, values) for values in self.points.T])
        rows = (np.searchsorted(self.along, along, "right") - 1).clip(0)
        return _SeaLine(points, along, self.room[rows], self.leg[rows])

    @property
    def turns(self) -> Floats:
        """At each point but its ends, to the right."""
        return np.asarray(np.diff(np.unwrap(np.arctan2(*np.diff(self.points, axis=0).T))))


def _line_of(route: RoutePlan, length: float) -> _SeaLine:
    """Where the goal is by the shore, it ends when the bow is there."""
    assert route.leeway is not None
    legs = np.searchsorted(route.legs[:-1], route.distances, "right")
    line = _SeaLine(from_degrees(route.line[:, :2]), route.distances, route.leeway, legs)
    end = route.distance - max(length / 2 - route.leeway[-1], 0.0)
    if end < _SHORTEST:
        # It anchors where it is.
        ends = line.points[0] - np.array([(0.0, _SHORTEST), (0.0, 0.0)])
        return _SeaLine(ends, np.array([-_SHORTEST, 0.0]), np.zeros(2), np.zeros(2, int))
    is_kept = (np.diff(line.along, prepend=-1.0) > _SAME_POINT) & (line.along < end - _SAME_POINT)
    return line.at(np.append(line.along[is_kept], end))


def _is_in_berth(boat: Body) -> bool:
    return bay_of(boat.id) is not None and boat.state.odometer < _SHORTEST


def _from_berth(line: _SeaLine, berth: Floats) -> _SeaLine:
    gap = max(math.dist(berth, line.points[0]) * ground_scale(berth[1]), _SHORTEST)
    along = np.append(0.0, line.along - line.along[0] + gap)
    return _SeaLine(np.vstack([berth, line.points]), along, np.append(0.0, line.room), np.append(0, line.leg))


def _with_room_to_turn(line: _SeaLine, length: float) -> _SeaLine:
    """It turns back a length short of a waypoint at which the shore is nearer than that."""
    is_tight = (np.abs(line.turns) > _REVERSAL) & (np.minimum(line.room[:-2], line.room[1:-1]) < length)
    along = line.along
    for apex in along[1:-1][is_tight].tolist():
        if along[0] < apex - 2 * length and apex + 2 * length < along[-1]:
            along = np.union1d(along[np.abs(along - apex) > 2 * length], [apex - length, apex + 2 * length])
    line = line.at(along)
    gaps = lengths(np.diff(line.points, axis=0)) * ground_scales(line.points[1:])
    # A stretch that was cut is shorter than it was.
    gaps = np.where(gaps < 0.98 * np.diff(along), gaps.clip(_SAME_POINT), np.diff(along))
    return line._replace(along=along[0] + np.append(0.0, np.cumsum(gaps)))


def _path(line: _SeaLine, spec: Record, limits: Floats) -> Records:
    """With a point close to each side of a corner, since a path runs in arcs from point to point."""
    distances, gaps, turns = line.along, np.diff(line.along), line.turns
    is_sharp, near = np.abs(turns) > _SHARP, np.minimum(gaps / 3, spec["length"] / 4)
    is_corner = np.concatenate([[False], np.abs(turns) > 1e-3, [False]])
    beside = (distances[:-1] + near)[is_corner[:-1]], (distances[1:] - near)[is_corner[1:]]
    points, along, room, leg = line.at(np.sort(np.concatenate([distances, *beside])))
    turned = np.append(0.0, np.cumsum(turns * ~is_sharp))
    before = np.searchsorted(distances, along, "left").clip(1, len(gaps)) - 1
    after = np.searchsorted(distances, along, "right").clip(1, len(gaps)) - 1
    path = np.zeros(len(along), POINT)
    path["u"], path["v"] = to_cells(points).round(6).T
    path["along"], path["turned"] = along.round(3), ((turned[before] + turned[after]) / 2).round(5)
    path["room"], path["leg"] = room.round(1), leg
    stops = np.append(distances[1:-1][is_sharp], along[-1])
    path["speed"] = _speeds(path, spec, limits[leg], np.isin(along, stops)).round(2)
    return path


def _speeds(path: Records, spec: Record, limits: Floats, is_stop: Bools) -> Floats:
    """Over the ground."""
    along, steerage = path["along"], voyages.steerage_of(spec)
    openness = (path["room"] / (_SEA_ROOM * spec["length"])).clip(0, 1)
    usual = spec["top_speed"] * (_INSHORE + (_CRUISE - _INSHORE) * openness)
    speeds = np.where(np.isfinite(limits) & (openness == 1), limits, np.minimum(limits, usual))
    reach = max(spec["length"], spec["turning_radius"] / 2)
    turns = np.interp(along + reach, along, path["turned"]) - np.interp(along - reach, along, path["turned"])
    radii = 2 * reach / np.abs(turns).clip(1e-9)
    lag = spec["turn_lag"] + 1 / spec["sideways_damping"]
    bends = np.minimum(np.sqrt(_CORNERING * radii), radii / (_LAGS_PER_RADIAN * lag))
    # It turns more tightly than its own circle only when it is slow, by the wash over its rudder.
    bends = np.where(is_stop | (radii < spec["turning_radius"]), steerage, bends.clip(steerage))
    speeds = np.minimum(speeds, 2 * spec["top_speed"])
    return braked(speeds, along, voyages.braking_of(spec), bends)
