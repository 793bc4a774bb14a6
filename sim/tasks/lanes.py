"""Keeping a car in its lane."""

import math

from sim.physics.body import clamp, to_body, wrap_angle
from sim.tasks.courses import FAILED, GOING, SUCCEEDED, Trials
from terrain.arrays import Floats, Record, Records
from terrain.kernels.jit import kernel

# In metres: how far from the lane's middle the car may be, and where ahead the lane is shown to it.
HALF_LANE = 1.75
SIGHTS = 4.0, 8.0, 16.0, 32.0
OBSERVATIONS = 5 + len(SIGHTS)
# What counts as 1 in an observation or a reward, in m/s and metres.
SPEED_UNIT, _REWARD_METRES = 10.0, 10.0
# The advised speed leaves room to brake at this many m/s², for what lies within so many points.
_BRAKING, _HORIZON = 2.5, 40
# Seconds for which it may push against something.
_PATIENCE = 2.0


@kernel
def judge_cars(cars: Records, trials: Trials) -> None:
    """A metre along the lane earns 0.1 in its middle, and nothing at its edge. Leaving it costs 1."""
    for i in range(len(cars)):
        car, progress, seen = cars[i], trials.progress[i], trials.observations[i]
        points = trials.points[progress.course, : trials.lengths[progress.course]]
        while progress.place < len(points) - 1 and _share(car, points, progress.place) >= 1:
            progress.place += 1
        place = min(progress.place, len(points) - 2)
        a, b, share = points[place], points[place + 1], _share(car, points, place)
        covered, span = a.along + share * (b.along - a.along), b.along - a.along
        offset = ((car.z - a.z) * (b.x - a.x) - (car.x - a.x) * (b.z - a.z)) / span
        heading = a.heading + wrap_angle(b.heading - a.heading) * clamp(share, 0.0, 1.0)
        seen[0], seen[1] = offset / HALF_LANE, wrap_angle(car.heading - heading)
        seen[2], seen[3] = car.speed / SPEED_UNIT, car.steer_angle / car.spec.steering_lock
        _look_ahead(car, points[place:], covered, seen)
        has_failed = abs(offset) > HALF_LANE or car.blocked_for > _PATIENCE
        earned = (covered - progress.covered) / _REWARD_METRES * (1.0 - (offset / HALF_LANE) ** 2)
        trials.rewards[i], progress.covered = -1.0 if has_failed else earned, covered
        progress.outcome = FAILED if has_failed else SUCCEEDED if progress.place > place else GOING


@kernel
def _share(car: Record, points: Records, place: int) -> float:
    """Of the way from one point to the next."""
    a, b = points[place], points[place + 1]
    return float(((car.x - a.x) * (b.x - a.x) + (car.z - a.z) * (b.z - a.z)) / (b.along - a.along) ** 2)


@kernel
def _look_ahead(car: Record, points: Records, covered: float, seen: Floats) -> None:
    """The advised speed, and the bearing from the nose to each sight."""
    least = math.inf
    for place in range(min(_HORIZON, len(points))):
        least = min(least, points[place].speed ** 2 + 2 * _BRAKING * max(points[place].along - covered, 0.0))
    seen[4], place = math.sqrt(least) / SPEED_UNIT, 0
    for sight in range(len(SIGHTS)):
        while place < len(points) - 2 and points[place + 1].along < covered + SIGHTS[sight]:
            place += 1
        a, b = points[place], points[place + 1]
        share = (covered + SIGHTS[sight] - a.along) / (b.along - a.along)
        x, z = a.x + (b.x - a.x) * share - car.x, a.z + (b.z - a.z) * share - car.z
        ahead, right = to_body(car.heading, x, z)
        seen[5 + sight] = math.atan2(right, ahead)
