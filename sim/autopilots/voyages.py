"""The record of a boat's trip, and the figures of its handling."""

from sim.autopilots.paths import TRIP_SCHEMA, trip_type
from sim.schema import ANY, FAR, FLAG, SIGNED, USUAL
from terrain.arrays import Record
from terrain.kernels.jit import kernel

# What has kept it from going on.
NO_TROUBLE, AGROUND, CURRENT, BOAT_AHEAD, NO_WAY = range(5)

# To pass others it keeps `aside` of its route, gets there `within` so many metres, and keeps under its speed
# `limit`. It `is_crowded_out` if they lie about its goal. It has been no farther along than `farthest` for
# `stalled` seconds, and touching something for `held` seconds. It gets clear of that by `backing` for some
# seconds, with the throttle at `back_throttle`, and has made so many `tries`.
VOYAGE = trip_type(
    "aside within limit farthest stalled held backing back_throttle",
    "tries trouble",
    "is_pivoting is_crowded_out is_anchoring",
)
VOYAGE_SCHEMA = TRIP_SCHEMA.plus(
    {
        "aside": USUAL,
        "within limit farthest": ANY,
        "stalled held backing tries": FAR,
        "back_throttle": SIGNED,
        "trouble": (NO_TROUBLE, NO_WAY),
        "is_pivoting is_crowded_out is_anchoring": FLAG,
    }
)

# The share of its thrust astern that it counts on. Drag stands in for as much where it has none.
_BRAKE_SHARE, _LEAST_ASTERN = 0.7, 0.1


@kernel
def braking_of(spec: Record) -> float:
    """In m/s²."""
    return float(_BRAKE_SHARE * max(spec.astern_share, _LEAST_ASTERN) * spec.thrust / spec.mass)


@kernel
def steerage_of(spec: Record) -> float:
    """The speed at which it creeps, in m/s. The anchor still bites at it."""
    return float(min(0.25 * spec.top_speed, 1.2))


@kernel
def heading_gain(spec: Record) -> float:
    """Per second."""
    return float(min(0.7 / spec.turn_lag, 1.0))
