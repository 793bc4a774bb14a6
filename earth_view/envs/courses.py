"""Random courses about a point, for each task. A course is an array of `POINT`s, its start first."""

import math
from collections.abc import Iterator

import numpy as np

from earth_view.models import GeoPose
from earth_view.tiles.feed import keys_around
from earth_view.tiles.place_data import PlaceData
from earth_view.worlds.scattering import lane_network
from sim.core import WorldCore
from sim.kinds.boat.solver import can_float
from sim.kinds.boat.specs import BoatSpec
from sim.physics.body import to_frame
from sim.tasks.courses import POINT
from sim.vehicle_types import VehicleType
from terrain.arrays import Floats, Records
from terrain.geodesy.frame import Frame
from terrain.layout import WATER
from water.sampler import water_at

# In spots of a lane, which are 2 m apart, and nearer in turns.
_LONGEST_DRIVE, _SHORTEST_DRIVE = 300, 50
# The legs of a flight and of a boat's course: how many, their lengths in metres, and the sharpest turn.
_FLIGHT_LEGS = 3, (1800.0, 2600.0), 0.9
_BOAT_LEGS = 2, (120.0, 250.0), 1.2
# In metres: from the edge of the data, where an aircraft would be turned back, and between two heights.
_EDGE_ROOM, _HEIGHTS = 1000.0, 200.0
# A boat's legs have room for a hull this many metres wider.
_SEA_ROOM = 16.0


def lane_courses(
    place_data: PlaceData, frame: Frame, radius: float, _: VehicleType, rng: np.random.Generator
) -> Iterator[Records | None]:
    """Each turns at random, by how busy the roads are. None stands for a try that has failed."""
    nodes, targets, weights, _footpaths = lane_network(place_data, frame, radius)
    starts = np.flatnonzero(
        nodes["can_stop"] & nodes["leads_on"] & (np.hypot(nodes["x"], nodes["z"]) < radius)
    )
    firsts, lasts = nodes["first"].tolist(), nodes["last"].tolist()
    while len(starts):
        route = [int(rng.choice(starts))]
        while len(route) < _LONGEST_DRIVE and (first := firsts[route[-1]]) < (last := lasts[route[-1]]):
            chances = weights[first:last]
            turn = rng.choice(len(chances), p=chances / chances.sum()) if len(chances) > 1 else 0
            route.append(int(targets[first + turn]))
        spots = nodes[route]
        spots = spots[np.append(True, np.hypot(np.diff(spots["x"]), np.diff(spots["z"])) > 0.01)]
        course = _course(np.column_stack([spots["x"], spots["bottom"], spots["z"]]), spots["heading"])
        course["speed"] = spots["speed"]
        yield course if len(course) >= _SHORTEST_DRIVE else None


def flight_courses(
    place_data: PlaceData, frame: Frame, radius: float, aircraft: VehicleType, rng: np.random.Generator
) -> Iterator[Records | None]:
    """All of one lies above the highest ground along it."""
    while True:
        corners, headings = _zigzag(radius, *_FLIGHT_LEGS, rng)
        latitudes, longitudes = frame.to_positions(corners[:, 0].copy(), corners[:, 2].copy())
        if not place_data.holds(latitudes, longitudes, _EDGE_ROOM).all():
            yield None
            continue
        legs = zip(latitudes.tolist(), longitudes.tolist(), headings[1:].tolist(), strict=False)
        homes = [
            GeoPose(latitude=latitude, longitude=longitude, heading=heading)
            for latitude, longitude, heading in legs
        ]
        highest = max(place_data.highest_ahead(home, _FLIGHT_LEGS[1][1] + _EDGE_ROOM) for home in homes)
        corners[:, 1] = (
            highest + getattr(aircraft.spec, "start_clearance", 0.0) + rng.uniform(0, _HEIGHTS, len(corners))
        )
        yield _course(corners, headings)


def boat_courses(
    place_data: PlaceData, frame: Frame, radius: float, boat: VehicleType, rng: np.random.Generator
) -> Iterator[Records | None]:
    terrain, feed = place_data.new_terrain()
    world, (count, lengths, sharpest) = WorldCore(frame, terrain), _BOAT_LEGS
    assert isinstance(boat.spec, BoatSpec)
    wide = boat.spec.model_copy(update={"beam": boat.spec.beam + _SEA_ROOM, "bow_length": 0.0})
    # A ship's legs are longer.
    stretch = max(boat.spec.length / 20, 1.0)

    def has_room(x: float, z: float, heading: float) -> bool:
        feed.load(keys_around(frame.to_position(x, z), wide.length + wide.beam))
        around = world.bare_context()
        return water_at(around.ground, x, z)[0] == WATER and can_float(wide, around, x, z, heading)

    while True:
        corners, headings = _zigzag(
            radius, count, (lengths[0] * stretch, lengths[1] * stretch), sharpest, rng
        )
        course = _course(corners, headings)
        along = np.arange(0.0, course["along"][-1], wide.length)
        ways = course["heading"][np.searchsorted(course["along"], along)]
        poses = np.column_stack([*(np.interp(along, course["along"], course[x]) for x in "xz"), ways])
        yield course if all(has_room(*pose) for pose in poses.tolist()) else None


def _zigzag(
    radius: float, count: int, lengths: tuple[float, float], sharpest: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Corners, and the heading on which each is come to."""
    headings = rng.uniform(0, math.tau) + np.cumsum(rng.uniform(-sharpest, sharpest, count + 1))
    legs = [to_frame(heading, rng.uniform(*lengths), 0.0) for heading in headings[1:].tolist()]
    start = to_frame(rng.uniform(0, math.tau), radius * math.sqrt(rng.random()), 0.0)
    return np.insert(np.cumsum([start, *legs], axis=0), 1, 0.0, axis=1), headings


def _course(corners: Floats, headings: Floats) -> Records:
    course = np.zeros(len(corners), POINT)
    (course["x"], course["y"], course["z"]), course["heading"] = corners.T, headings
    course["along"][1:] = np.cumsum(np.hypot(np.diff(course["x"]), np.diff(course["z"])))
    return course
