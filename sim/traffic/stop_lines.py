"""What any driver makes of a stop line. `hold` is a record with the `HOLD_FIELDS`.

A car claims its way across a signal only when it is sure to get over in time: the light is green for long
enough, and nobody has to pass first on the way to the line. So it never has a claim on a junction while it
waits at red. If something holds it up all the same, it stops at the line and keeps its claims.
"""

from terrain.arrays import Record
from terrain.kernels.jit import kernel

# A line is its own only to a stop within this many metres. From farther off, the wait cannot be foreseen.
NEAR_LINE = 14.0
# A car stops this many metres short of a line.
SHORT_OF_LINE = 0.3
# It stands for this many seconds at a stop sign. Where it has had to do that far back, it crosses at this
# many m/s.
HALT, ROLLING = 1.0, 2.5
# It counts on this many seconds of amber, and leaves so many before red unused.
_AMBER_USED, _AMBER_SPARED = 1.0, 0.5
# In m/s: what one that sets off averages over its first metres.
_SETTING_OFF = 1.5


@kernel
def green_left(hold: Record, time: float) -> float:
    """In seconds. It is negative from amber on."""
    return float(hold.green - (time - hold.offset) % hold.cycle)


@kernel
def has_time(hold: Record, gap: float, speed: float, time: float) -> bool:
    """Whether a car whose front is some metres from a line may set out to cross it."""
    left = green_left(hold, time)
    return left > 0 and gap / max(speed, 2 * _SETTING_OFF) < left + _AMBER_USED


@kernel
def is_too_late(hold: Record, gap: float, speed: float, time: float) -> bool:
    """Whether it would get there at red."""
    return bool(gap / max(speed, _SETTING_OFF) > green_left(hold, time) + hold.amber - _AMBER_SPARED)
