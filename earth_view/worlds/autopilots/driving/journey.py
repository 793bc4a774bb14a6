"""What a driver knows beside its slot: where it is going, and how that has gone."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from earth_view.tiles.place_data import PlaceData
from earth_view.tiles.routing.models import RoutePlan, RouteRequest
from earth_view.worlds.autopilots.autopilot import Origin, Waypoint
from earth_view.worlds.autopilots.driving.course import CarCourse, Cursor, LanesAhead
from sim.autopilots.car.state import LINE, LINE_POINT
from terrain.arrays import Floats, Records, lengths
from terrain.errors import RefusedError
from terrain.geodesy.frame import Frame
from terrain.geodesy.mercator import from_degrees, ground_scale, to_degrees, to_map
from terrain.sampling.stop_lines import HOLD_NAMES
from terrain.sampling.traffic_tile import LANE_STEP

# A line is lengthened by about so many points at a time, and keeps so many that the car has passed.
NEW_POINTS, OLD_POINTS = 220, 50
# That is done when it has fewer than so many ahead of the car. A turn may add a few to the new ones.
FEW_POINTS = LINE - OLD_POINTS - NEW_POINTS - 62
# A car finds its way to a road that is at most this many metres off.
FARTHEST_ROAD = 200.0
# One that can get no nearer has arrived within these metres of its goal, or of that of a car before it.
NEAR_ENOUGH = 25.0


@dataclass
class Journey:
    waypoints: list[Waypoint]
    """Those that its course leads to."""
    course: CarCourse
    cursor: Cursor
    avoid: list[int] = field(default_factory=list)
    """The ways that it has found closed."""
    problem: str | None = None
    retry_at: int = 0
    """The step before which it looks for no more refuges, or if it is blocked, for no way on."""
    room_at: int = 0
    """The step before which it makes no more room, once it has arrived or given up."""
    obstacle: str | None = None
    obstacle_at: float = 1e8
    """What its path last had to end before, if that was a body, and with how many metres left."""
    taboo: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """(latitude, longitude, radius) of where it was last stopped by something that it did not see."""
    setbacks: int = 0
    setback_at: float = 1e8
    """How often it has had to start again, and with how many metres left that began."""

    @property
    def is_whole(self) -> bool:
        return self.cursor.arm >= len(self.course.arms)

    @property
    def next_tiles(self) -> list[int]:
        return self.course.keys(self.cursor.along, NEW_POINTS * LANE_STEP)

    def taboo_in(self, frame: Frame) -> tuple[float, float, float]:
        """(x, z, radius)."""
        latitude, longitude, radius = self.taboo
        x, z = frame.to_local(latitude=latitude, longitude=longitude) if radius else (0.0, 0.0)
        return float(x), float(z), radius

    def next_points(self, place_data: PlaceData) -> Records:
        """It moves the cursor on, and waits for tiles."""
        tiles = [place_data.lane_tiles.get(key) for key in self.next_tiles]
        points, self.cursor = LanesAhead(self.course, tiles, self.cursor.along, NEW_POINTS).follow(
            self.cursor
        )
        return points

    def line_of(self, points: Records, frame: Frame) -> Records:
        """Rounded, which keeps snapshots small."""
        line = np.zeros(len(points), LINE_POINT)
        longitudes, latitudes = to_degrees(np.column_stack([points["x"], points["y"]])).T
        x, z = frame.to_locals(latitudes, longitudes)
        line["x"], line["z"], line["y"] = np.round([x, z, np.nan_to_num(points["height"])], 2)
        line["heading"] = np.round(points["heading"].astype(float) - frame.north_offset(x[0], z[0]), 3)
        limits = np.array([waypoint.speed or math.inf for waypoint in self.waypoints])
        limits = limits[np.searchsorted(self.course.legs[:-1], points["along"])]
        line["speed"] = np.floor(100 * np.minimum(points["speed"], limits).clip(0.1)) / 100
        line["left"] = np.round(self.course.length - points["along"], 2).clip(0)
        for name in ("arm", "can_stop", "can_wait", "gives_way", "turns_back", *HOLD_NAMES):
            line[name] = points[name]
        return line

    def waypoints_after(self, left: float) -> list[Waypoint]:
        """Those that it has not passed, with some metres left."""
        return self.waypoints[int(np.searchsorted(self.course.legs[:-1], self.course.length - left)) :]


class Outset(NamedTuple):
    journey: Journey
    points: Records
    keeps_left: bool


def plan_journey(
    place_data: PlaceData,
    origin: Origin,
    waypoints: list[Waypoint],
    avoid: list[int],
    turns_round: bool = False,
) -> Outset:
    """Raises `RefusedError` where there is no way."""
    stops = [(x.latitude, x.longitude) for x in (origin.pose, *waypoints)]
    request = RouteRequest(stops, "drive", origin.body.spec, origin.pose.heading, origin.altitude)
    if turns_round:
        request = request._replace(heading=origin.pose.heading + math.pi, keeps_heading=True)
    request = request._replace(ferries=False, heights=False)
    route = place_data.route(request._replace(avoid=frozenset(avoid)))
    here = to_map(latitude=origin.pose.latitude, longitude=origin.pose.longitude)
    # A point on a way that is avoided is taken to mean the nearest other road, however far off.
    moves = lengths(_leg_ends(route) - _leg_ends(place_data.route(request))) if avoid else np.zeros(1)
    if moves.max() * ground_scale(here[1]) > NEAR_ENOUGH:
        raise RefusedError("a waypoint lies on a road that is closed")
    start = to_map(latitude=route.line[0, 1], longitude=route.line[0, 0])
    if (gap := math.dist(here, start) * ground_scale(here[1])) > FARTHEST_ROAD:
        raise RefusedError(
            f"the nearest road that leads there is {gap:.0f} m from the car:"
            f" bring it within {FARTHEST_ROAD:g} m"
        )
    return outset_along(place_data, route, here, waypoints, avoid)


def outset_along(
    place_data: PlaceData, route: RoutePlan, here: Floats, waypoints: list[Waypoint], avoid: list[int]
) -> Outset:
    """From a point on the map."""
    course = CarCourse.of(route)
    keys = course.keys(0.0, NEW_POINTS * LANE_STEP)
    place_data.lane_tiles.request(keys, 0.0)
    stretch = LanesAhead(course, [place_data.lane_tiles.get(key) for key in keys], 0.0, NEW_POINTS)
    points, cursor = stretch.follow(stretch.start_at(here, route.arms[0].offset))
    return Outset(Journey(waypoints, course, cursor, avoid), points, stretch.keeps_left)


def _leg_ends(route: RoutePlan) -> Floats:
    """On the map."""
    line = from_degrees(route.line[:, :2])
    return np.column_stack([np.interp(route.legs, route.distances, values) for values in line.T])
