"""What the drivers of a world know.

A driver has a *line*: the next stretch of its route, as points along lanes. From that it traces a *path*
that its car can steer, looks that over for obstacles, claims it as ambient cars do, and drives it.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from sim.physics.body import GRAVITY
from sim.physics.broadphase import Broadphase
from sim.traffic.following import BRAKING
from sim.traffic.guests import PATH, Guests
from terrain.arrays import Record, Records
from terrain.kernels.jit import by_reference, kernel
from terrain.kernels.records import with_attributes
from terrain.sampling.sampler import Ground
from terrain.sampling.stop_lines import HOLD_FIELDS

# The most points of a line, and the most nodes of a path ahead of its car.
LINE, WINDOW = 576, PATH - 40
# A path is still `OPEN`, or it ends at the goal, at a place to make room, where the car could not keep to its
# line, or before an obstacle with no way round.
OPEN, GOAL, REFUGE, LOST, DEAD_END = range(5)
# What a driver needs a plan for: an obstacle after the node `checked`, the end of its path, having strayed,
# a body that has stood in its way for a while, or wheels that get it nowhere.
NOTHING, OBSTACLE, AT_END, STRAYED, HELD_UP, STUCK = range(6)
# A blocker is a driver's slot, or `AMBIENT_CAR` less that of an ambient car.
NOBODY, AMBIENT_CAR = -1, -2
# A driver brakes and corners with no more than the first share of its grip, or if it must with the second.
_EASY_GRIP, _HARD_GRIP = 0.35, 0.75

# `left` is the metres to the goal, and `arm` the number of the route's arm. The driver aims `shift` metres to
# the right of the point. After one that `turns_back`, the line runs the other way. See also `PATH_NODE`
# and `HOLD_FIELDS`.
LINE_POINT = with_attributes(
    np.dtype(
        [
            *((name, "f8") for name in ("x", "y", "z", "heading", "speed", "left", "shift")),
            ("arm", "i4"),
            *HOLD_FIELDS,
            *((name, "?") for name in ("can_stop", "can_wait", "gives_way", "turns_back")),
        ],
        align=True,
    )
)
# `row` is the car's in its pool, or -1. The line has so many `points`, and `is_whole` up to the goal.
# A car that `is_there` has arrived, and `is_driving` again only to make room. The path is `traced` to one
# node and `checked` to another. Its last plan kept a `margin`, and `rush` is the square of its first
# speed. The car has `waited` or been `stuck` for some seconds, and is `holding` in a refuge for some more.
# It waits for a `blocker`, perhaps only for one of its claims, or for a standing `obstacle`, by its box,
# which is a `gap` ahead. `kerb` is 1 where traffic keeps right, or -1. One that `has_retreated` has just
# given up claims, and `is_first` to claim again, as are those who have waited long. It has failed to
# claim so many nodes, which may become its `wish`. One that `is_alone` is in a world without collisions.
TRIP = with_attributes(
    np.dtype(
        [
            *((name, "f8") for name in ("rush", "waited", "stuck", "holding", "gap", "kerb", "margin")),
            *((name, "i8") for name in ("row", "points", "traced", "checked", "ending", "need")),
            *((name, "i8") for name in ("blocker", "obstacle", "missing", "wish")),
            *(
                (name, "?")
                for name in (
                    "is_whole",
                    "is_driving",
                    "is_there",
                    "has_retreated",
                    "is_first",
                    "is_alone",
                    "waits_for_claim",
                )
            ),
        ],
        align=True,
    )
)


@by_reference
class DriverTable(NamedTuple):
    """Each has one slot in all of these."""

    guests: Guests
    trips: Records
    lines: Records
    """One after the other."""
    cars: Records
    """The pool's states."""


@by_reference
class Surroundings(NamedTuple):
    ground: Ground
    standing: Broadphase
    """The bodies that stand, and claim nothing."""
    bays: Broadphase
    """The parked cars that have not been woken."""


class Driver(NamedTuple):
    slot: int
    trip: Record
    guest: Record
    car: Record
    path: Records
    line: Records


@njit(inline="always")  # type: ignore[untyped-decorator]
def driver_at(drivers: DriverTable, slot: int) -> Driver:
    """It becomes part of its caller, since a kernel cannot return records in a tuple."""
    trip, guests = drivers.trips[slot], drivers.guests
    path, line = guests.nodes[slot * PATH : (slot + 1) * PATH], drivers.lines[slot * LINE : (slot + 1) * LINE]
    return Driver(slot, trip, guests.cars[slot], drivers.cars[trip.row], path, line)


@kernel
def easy_grip(car: Record) -> float:
    """In m/s²."""
    return float(min(BRAKING, _EASY_GRIP * car.spec.grip * GRAVITY))


@kernel
def hard_grip(car: Record) -> float:
    return float(_HARD_GRIP * car.spec.grip * GRAVITY)
