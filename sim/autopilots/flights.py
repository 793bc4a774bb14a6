"""The record of an aircraft's trip, and what the pilots of airplanes and helicopters share."""

import math

from sim.autopilots.paths import MOST_POINTS, TRIP_SCHEMA, trip_type
from sim.kinds.aircraft.engines import is_running
from sim.schema import FLAG, HEIGHT, USUAL
from terrain.arrays import Record
from terrain.kernels.jit import kernel

# The stages of a path, in their order. A helicopter's is all cruise.
TAXI, TAKE_OFF, CRUISE, HOLD, APPROACH, FINAL, ROLLOUT = range(7)
# Why it needs a new plan. From `OCCUPIED` on, they are reasons to go round.
NO_ALARM, CHANGED, STRAYED, OCCUPIED, UNSTABLE, TOO_LONG = range(6)
NO_HEIGHT = HEIGHT[0]

# It was planned for a true wind and so many sound `engines`. A hold leads from `loop_from` back to `loop_to`.
# An airplane aims at the point `aim`, and stops at `braking` m/s². A helicopter that `lands` does so on a pad
# at the height `pad`, and has the power for its `best_climb` or to fly its `fastest`.
# To keep clear of other aircraft it stays `over` a height. One that `is_halted` stays on
# the ground, and one that `is_obstructed` has something in its way there.
FLIGHT = trip_type(
    "wind_east wind_south braking pad over best_climb fastest",
    "engines loop_from loop_to aim alarm",
    "lands has_touched is_halted is_obstructed",
)
FLIGHT_SCHEMA = TRIP_SCHEMA.plus(
    {
        "wind_east wind_south braking best_climb fastest": USUAL,
        "pad over": HEIGHT,
        "engines loop_from loop_to aim": (0, MOST_POINTS),
        "alarm": (NO_ALARM, TOO_LONG),
        "lands has_touched is_halted is_obstructed": FLAG,
    }
)


@kernel
def running_engines(craft: Record) -> int:
    count = 0
    for i in range(craft.engine_count):
        count += is_running(craft, craft.engines[i])
    return count


@kernel
def radio_height(craft: Record) -> float:
    """In metres at full size. Beyond the data it is infinite."""
    return math.inf if math.isnan(craft.floor) else float((craft.y - craft.floor) / craft.scale)


@kernel
def attitude_gain(spec: Record) -> float:
    """Per second. With a rate that lags, 1 / 3τ is well damped."""
    return min(1.0 / (3 * spec.control_lag), 2.0)
