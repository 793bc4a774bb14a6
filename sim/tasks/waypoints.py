"""Flying or sailing from one waypoint to the next."""

import math

from sim.physics.body import to_body, to_frame
from sim.tasks.courses import FAILED, GOING, SUCCEEDED, Trials
from terrain.arrays import Record, Records
from terrain.kernels.jit import kernel
from terrain.layout import WATER
from terrain.sampling.sampler import Ground
from water.sampler import water_at

# In metres: what counts as 1 in a distance or a reward, and how near a waypoint is reached.
FLIGHT_UNIT, _FLIGHT_ARRIVAL = 1000.0, 150.0
BOAT_UNIT, _BOAT_ARRIVAL = 100.0, 15.0
# What counts as 1 in a height and in a speed of each kind.
HEIGHT_UNIT, AIRSPEED_UNIT, SPEED_UNIT = 100.0, 100.0, 10.0
# One that is this many units farther from its waypoint than the leg is long has lost its way.
_LOST = 3.0
# A boat sounds for the shore along these bearings, in so many steps. They stay within the tiles about it.
RAYS, RAY_LENGTH, _RAY_STEPS = (-1.2, -0.6, -0.25, 0.0, 0.25, 0.6, 1.2), 50.0, 10
FLIGHT_OBSERVATIONS, BOAT_OBSERVATIONS = 7, 4 + len(RAYS)


@kernel
def judge_aircraft(aircraft: Records, trials: Trials) -> None:
    for i in range(len(aircraft)):
        craft, seen = aircraft[i], trials.observations[i]
        rise = _pursue(craft, trials, i, (FLIGHT_UNIT, _FLIGHT_ARRIVAL, 1.0), craft.impact != 0)
        seen[2], seen[3], seen[4] = rise / HEIGHT_UNIT, craft.airspeed / AIRSPEED_UNIT, craft.vy / SPEED_UNIT
        seen[5], seen[6] = craft.pitch, craft.roll


@kernel
def judge_boats(boats: Records, trials: Trials, ground: Ground) -> None:
    for i in range(len(boats)):
        boat, seen = boats[i], trials.observations[i]
        _pursue(boat, trials, i, (BOAT_UNIT, max(_BOAT_ARRIVAL, boat.spec.length), 0.0), boat.grounded)
        seen[2], seen[3] = boat.headway / SPEED_UNIT, boat.yaw_rate
        for ray in range(len(RAYS)):
            (x, z), clear = to_frame(boat.heading + RAYS[ray], RAY_LENGTH / _RAY_STEPS, 0.0), 0
            while clear < _RAY_STEPS:
                if water_at(ground, boat.x + x * (clear + 1), boat.z + z * (clear + 1))[0] != WATER:
                    break
                clear += 1
            seen[4 + ray] = clear / _RAY_STEPS


@kernel
def _pursue(
    state: Record, trials: Trials, i: int, rules: tuple[float, float, float], is_wrecked: bool
) -> float:
    """Coming a unit nearer earns 1, as does a waypoint, and failing costs 1. Returns the waypoint's rise.

    `rules` are the unit, the distance of an arrival, and the weight of height in a distance.
    """
    progress, (unit, arrival, weight) = trials.progress[i], rules
    points = trials.points[progress.course, : trials.lengths[progress.course]]
    progress.place = max(progress.place, 1)
    distance = _distance(state, points[progress.place], weight)
    leg = points[progress.place].along - points[progress.place - 1].along
    earned = (leg - distance - progress.covered) / unit
    has_failed, has_arrived = is_wrecked or distance > leg + _LOST * unit, distance < arrival
    is_done = has_arrived and progress.place == len(points) - 1
    if has_arrived and not is_done:
        progress.place += 1
        distance = _distance(state, points[progress.place], weight)
        leg = points[progress.place].along - points[progress.place - 1].along
    trials.rewards[i], progress.covered = -1.0 if has_failed else earned + has_arrived, leg - distance
    progress.outcome = FAILED if has_failed else SUCCEEDED if is_done else GOING
    goal = points[progress.place]
    ahead, right = to_body(state.heading, goal.x - state.x, goal.z - state.z)
    trials.observations[i, 0], trials.observations[i, 1] = math.atan2(right, ahead), distance / unit
    return float(goal.y - state.y)


@kernel
def _distance(state: Record, point: Record, weight: float) -> float:
    return math.sqrt(
        (point.x - state.x) ** 2 + (point.z - state.z) ** 2 + (weight * (point.y - state.y)) ** 2
    )
