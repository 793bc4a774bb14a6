"""Getting round an obstacle without stopping, by aiming beside the line for a while."""

import math

from sim.autopilots.car.driving import MARGIN, is_passable
from sim.autopilots.car.state import GOAL, Driver, DriverTable, Surroundings, driver_at, hard_grip
from sim.autopilots.car.tracing import cut_path, trace_to
from sim.physics.body import clamp
from terrain.arrays import Floats
from terrain.kernels.jit import kernel

# Metres toward the kerb, in the order in which they are tried. A driver passes on the road if it can.
_SHIFTS = (0.0, -0.3, 0.3, -0.6, 0.6, -1.0, -1.5, 1.0, -2.0, -2.6, 1.5, -3.2, -3.8, 2.0, 2.6, 3.2)
# The metres that it keeps from the obstacle, if it can.
_MARGINS = (0.35, MARGIN, 0.02)
# It moves over within so many metres for each metre aside, and stays for these metres past the obstacle,
# or if it has left its lane, for twice as many.
_RAMPS, _LEAST_RAMP, _ALONGSIDE = (7.0, 2.0), 3.0, 5.5
# It passes nothing this near to its goal, where it could not get back into its lane.
_LAST_METRES = 16.0
# A manoeuvre begins this many metres before the obstacle.
_RUN_UP = 11.0
PASSED = -1


@kernel
def swerve(drivers: DriverTable, around: Surroundings, slot: int, obstacle: int, old: Floats) -> int:
    """Pass what is just after a point of the line. `old` is room for the shifts so far.

    Returns `PASSED`, or else the node from which a manoeuvre could begin. The path then ends at the obstacle.
    """
    driver = driver_at(drivers, slot)
    trip, line, path = driver.trip, driver.line, driver.path
    for spot in range(trip.points):
        old[spot] = line[spot].shift
    left = line[obstacle].left
    soonest = max(_first_free_node(driver), _node_before(driver, left + _LEAST_RAMP + 3.0 * _RAMPS[0]))
    for margin in _MARGINS:
        for kerbward in _SHIFTS:
            for ramp in _RAMPS:
                shift = kerbward * trip.kerb
                if abs(shift) > 1 and left < _LAST_METRES:
                    continue
                cut_path(driver, soonest)
                alongside = _ALONGSIDE * (1 + (abs(shift) > 1))
                _shift_line(driver, old, (left, alongside), shift, _LEAST_RAMP + ramp * abs(shift))
                if _gets_past(driver, around, left, alongside, margin):
                    for number in range(soonest + 1, trip.checked + 1):
                        path[number].is_planned = True
                    trip.margin = margin
                    return PASSED
    cut_path(driver, soonest)
    for spot in range(trip.points):
        line[spot].shift = old[spot]
    _gets_past(driver, around, left + _ALONGSIDE, _ALONGSIDE, MARGIN)
    return max(soonest, _node_before(driver, line[path[trip.checked].spot].left + _RUN_UP))


@kernel
def _first_free_node(driver: Driver) -> int:
    """The first after which the path may change: the car can stop there, and no manoeuvre follows."""
    guest, path = driver.guest, driver.path
    soonest, found = guest.along + guest.speed**2 / (1.2 * hard_grip(driver.car)) - 0.2, guest.tail
    for number in range(guest.tail + 1, driver.trip.checked + 1):
        if path[number - 1].along < soonest or path[number].sense < 0:
            found = number
    return int(found)


@kernel
def _node_before(driver: Driver, left: float) -> int:
    """The last checked one that is at least some metres from the goal."""
    number = driver.trip.checked
    while number > driver.guest.tail and driver.line[driver.path[number].spot].left < left:
        number -= 1
    return int(number)


@kernel
def _shift_line(driver: Driver, old: Floats, stretch: tuple[float, float], shift: float, ramp: float) -> None:
    left, alongside = stretch
    for spot in range(driver.trip.points):
        past = left - driver.line[spot].left
        share = clamp(1.0 - max(-past - 1.0, past - alongside) / ramp, 0.0, 1.0)
        share = (1.0 - math.cos(math.pi * share)) / 2
        driver.line[spot].shift = old[spot] + (shift - old[spot]) * share


@kernel
def _gets_past(driver: Driver, around: Surroundings, left: float, alongside: float, margin: float) -> bool:
    trip, path = driver.trip, driver.path
    while driver.line[path[trip.checked].spot].left > left - alongside:
        if not trace_to(driver, trip.checked + 1):
            return bool(trip.ending == GOAL)
        node = path[trip.checked + 1]
        # Only near the obstacle does it ask for more room than usual.
        node.is_planned = driver.line[node.spot].left < left + _ALONGSIDE
        if not is_passable(
            driver, around, trip.checked + 1, margin if node.is_planned else min(margin, MARGIN)
        ):
            return False
        trip.checked += 1
    return True
