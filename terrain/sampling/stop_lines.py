"""Lines across a road at which cars have to wait, and what they mean for the spots of lanes.

A line with a `cycle` is closed at certain times. It turns green `offset` seconds after the world's time 0 and
every `cycle` seconds before and after that, is `green` and then `amber` for so many seconds, and red for the
rest. Nothing else is known of it, so every part of a world, and the page, agree on its state.
"""

from typing import Literal, get_args

import numpy as np

from terrain.arrays import Floats, Ints, Records

# A line's `rule`. A `SIGNAL` settles who goes first at a junction, and a `CROSSING_SIGNAL` stops cars for
# people. Only those two have a cycle.
GIVE_WAY, STOP, SIGNAL, CROSSING_SIGNAL = range(1, 5)
Aspect = Literal["green", "amber", "red"]
ASPECTS: tuple[Aspect, ...] = get_args(Aspect)
RED = ASPECTS.index("red")
TIMING = ("cycle", "offset", "green", "amber")
# A tile knows the lines within this many metres of it.
STOP_LINE_MARGIN = 80.0

# Its middle is at `x` and `y` on the map, and it holds the traffic that comes with its true `heading`. Nobody
# waits in the `depth` metres beyond it. Two lines across one lane have to be over 3 m apart.
STOP_LINE = np.dtype(
    [
        *((name, "f8") for name in ("x", "y")),
        *((name, "f4") for name in ("height", "heading", "half_width", "depth", *TIMING)),
        ("rule", "u1"),
        ("inferred", "?"),
    ]
)
# What the last spot before a line knows of it. It lies `to_line` metres short of it. Other spots have zeros.
HOLD_FIELDS = [*((name, "f4") for name in ("to_line", *TIMING)), ("rule", "u1")]
HOLD_NAMES = [name for name, _ in HOLD_FIELDS]
HOLD = np.dtype([("key", "i8"), *HOLD_FIELDS])


def aspects(lines: Records, time: Floats | float) -> Ints:
    """Return what each line with a cycle shows at a time of the world, as an index into `ASPECTS`."""
    phases = (time - lines["offset"].astype(float)) % lines["cycle"]
    return np.asarray((phases >= lines["green"]).astype(int) + (phases >= lines["green"] + lines["amber"]))


def apply_holds(spots: Records, holds: Records) -> None:
    """Fill in the `HOLD_FIELDS` of spots, by their keys."""
    if len(holds):
        holds = holds[np.argsort(holds["key"], kind="stable")]
        rows = np.searchsorted(holds["key"], spots["key"]).clip(max=len(holds) - 1)
        found = np.flatnonzero(holds["key"][rows] == spots["key"])
        for name in HOLD_NAMES:
            spots[name][found] = holds[name][rows[found]]
