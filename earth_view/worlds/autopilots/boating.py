"""The autopilot of boats. It follows a route by water, at speeds that suit its bends and its room."""

import math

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
from sim.physics.body import DT, UPKEEP_STEPS
from sim.specs import Model
from terrain.arrays import Bools, Floats, Record, Records
from terrain.geodesy.mercator import from_degrees, to_cells
from terrain.kernels.jit import compile_for
from terrain.sampling.resident_tiles import NO_TILE

# Shares of its top speed: by the shore, and with so many of its lengths of room or more.
_INSHORE, _CRUISE, _SEA_ROOM = 0.3, 0.8, 3.0
# In a bend it keeps under this many m/s², and takes so many of its lags in turning for each radian.
_CORNERING, _LAGS_PER_RADIAN = 1.5, 2.5
# At a corner of more radians than these it turns on the spot.
_SHARP = 0.7
# Points of a route that are fewer metres apart are one.
_SAME_POINT = 0.05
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
        route = self.world.place_data.route(RouteRequest(points, "boat", body.spec, heights=False))
        with self.world.lock:
            figures = body.state.spec.copy()
        limits = np.array([waypoint.speed or math.inf for waypoint in itinerary.waypoints])
        trip = PathTrip(np.zeros(1, self.record_type), _path(route, figures, limits), NoNotes())
        record = trip.record
        record["goal"], record["farthest"] = route.distance, -math.inf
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


def _path(route: RoutePlan, spec: Record, limits: Floats) -> Records:
    """With a point close to each side of a corner, since a path runs in arcs from point to point."""
    is_new = np.diff(route.distances, prepend=-1.0) > _SAME_POINT
    points, distances = from_degrees(route.line[is_new, :2]), route.distances[is_new]
    if len(points) < 2:
        points, distances = points[0] + np.array([(0.0, 0.0), (0.0, 1.0)]), np.array([0.0, 1.0])
    headings, gaps = np.unwrap(np.arctan2(*np.diff(points, axis=0).T)), np.diff(distances)
    turns = np.diff(headings)
    is_sharp, near = np.abs(turns) > _SHARP, np.minimum(gaps / 3, spec["length"] / 4)
    is_corner = np.concatenate([[False], np.abs(turns) > 1e-3, [False]])
    beside = (distances[:-1] + near)[is_corner[:-1]], (distances[1:] - near)[is_corner[1:]]
    along = np.sort(np.concatenate([distances, *beside]))
    path = np.zeros(len(along), POINT)
    on_map = np.column_stack([np.interp(along, distances, values) for values in points.T])
    path["u"], path["v"] = to_cells(on_map).round(5).T
    turned = np.append(0.0, np.cumsum(turns * ~is_sharp))
    before = np.searchsorted(distances, along, "left").clip(1, len(gaps)) - 1
    after = np.searchsorted(distances, along, "right").clip(1, len(gaps)) - 1
    path["along"], path["turned"] = along.round(3), ((turned[before] + turned[after]) / 2).round(5)
    assert route.leeway is not None
    path["room"] = route.leeway[np.searchsorted(route.distances, along, "right") - 1].round(1)
    path["leg"] = np.searchsorted(route.legs, along, "right").clip(max=len(limits) - 1)
    stops = np.append(distances[1:-1][is_sharp], along[-1])
    path["speed"] = _speeds(path, spec, limits[path["leg"]], np.isin(along, stops)).round(2)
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
