"""All that a flight is planned from, read from the world at one moment."""

import cmath
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from earth_view.worlds.autopilots.autopilot import Waypoint
from earth_view.worlds.autopilots.flying.chart import Chart
from earth_view.worlds.autopilots.ground_tracks import Points
from sim.kinds.bodies import Body
from sim.physics.body import air_density
from terrain.arrays import Floats, Record, Records
from terrain.errors import RefusedError

if TYPE_CHECKING:
    from earth_view.worlds.world import EarthWorld

# In metres at full size, along the waypoints.
LONGEST_FLIGHT = 1_000_000.0
# Metres above the ground for an airplane and for a helicopter: without a height, at the least that can be
# asked for, and where the ground comes up to an altitude.
USUAL_HEIGHT, LEAST_HEIGHT, UNDER_ALTITUDE = (300.0, 150.0), (30.0, 15.0), (60.0, 30.0)
# What is slower than this many m/s stands in the way.
_STANDING = 1.0


class FlightLeg(NamedTuple):
    """The way to a waypoint."""

    number: int
    point: complex
    altitude: float
    """It is minus infinity for one that goes by the ground alone."""
    height: float
    """Above the ground."""
    is_free: bool
    """No height was asked for."""
    speed: float | None


class Flight(NamedTuple):
    """A plan: its path, and the fields of its record."""

    path: Records
    fields: dict[str, Any]


class Briefing:
    """Its lengths, heights and speeds are those of its chart. Make it with the world's lock."""

    def __init__(self, world: "EarthWorld", body: Body) -> None:
        self.craft: Record = body.state.copy()
        craft, scale, north = self.craft, body.scale, body.north
        self.label = body.design.label
        self.chart = Chart(world.place_data, body.position, scale, world.airfield.plan)
        self.y, self.climb, self.heading = craft["y"] / scale, craft["vy"] / scale, craft["heading"] + north
        self.velocity = complex(-craft["vz"], craft["vx"]) * cmath.rect(1 / scale, north)
        self.wind = complex(-world.wind[1], world.wind[0]) * cmath.rect(1.0, north)
        self.is_grounded = bool(craft["grounded"])
        self.engines: Records = craft["engines"][: craft["engine_count"]]
        self._frame, self._standing = world.frame, _standing(world, body)

    def density(self, y: float) -> float:
        return air_density(float(self.craft["origin_y"] * (1 - 1 / self.chart.scale) + y))

    def standing(self) -> tuple[Points, Floats, Floats]:
        """The points, heights and radii of the others that stand on the ground."""
        x, y, z, radius = self._standing.T
        points = self.chart.points(*self._frame.to_positions(x, z))
        return points, y / self.chart.scale, radius / self.chart.scale

    def legs(self, waypoints: Sequence[Waypoint], first: int) -> list[FlightLeg]:
        """From the waypoint of that number on."""
        legs = [self.leg(number, each) for number, each in enumerate(waypoints) if number >= first]
        points = np.array([0j, *(leg.point for leg in legs)])
        if not (length := np.abs(np.diff(points)).sum()) <= LONGEST_FLIGHT:
            longest, needed = (x * self.chart.scale / 1000 for x in (LONGEST_FLIGHT, length))
            raise RefusedError(f"a flight can be {longest:,.0f} km long, and this one is {needed:,.0f} km")
        return legs

    def leg(self, number: int, waypoint: Waypoint) -> FlightLeg:
        scale, kind = self.chart.scale, int(self.craft["is_helicopter"])
        if waypoint.altitude is not None:
            altitude, height = waypoint.altitude / scale, UNDER_ALTITUDE[kind]
        else:
            given = waypoint.altitude_agl
            altitude, height = -math.inf, USUAL_HEIGHT[kind] if given is None else given / scale
        # Houses and masts do not shrink with a model.
        height = max(height, LEAST_HEIGHT[kind] / min(scale, 1.0))
        is_free = waypoint.altitude is None and waypoint.altitude_agl is None
        return FlightLeg(
            number, self.chart.point(waypoint.position), altitude, height, is_free, waypoint.speed
        )

    def free_leg(self, number: int, point: complex) -> FlightLeg:
        return self.leg(number, Waypoint(**self.chart.position(point)._asdict()))


def _standing(world: "EarthWorld", body: Body) -> Floats:
    rows: list[Floats] = [np.zeros((0, 4))]
    for pool in (x for x in world.pools.values() if x.bodies):
        states = pool.states
        stands = states["grounded"] & (np.hypot(states["vx"], states["vz"]) < _STANDING)
        if pool is body.pool:
            stands[body.row] = False
        rows.append(np.column_stack([states[name][stands] for name in ("x", "y", "z", "radius")]))
    return np.concatenate(rows)
