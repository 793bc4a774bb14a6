"""A tile of the lanes and turns that an autopilot follows. Its spots are the traffic's, on all roads."""

from typing import NamedTuple

import numpy as np

from terrain.arrays import Bools, Records
from terrain.caching.packing import pack, unpack
from terrain.sampling.stop_lines import HOLD

# Where a car `can_stop` it blocks no other path, and where it `can_wait` at least no junction.
LANE_SPOT = np.dtype(
    [
        ("key", "i8"),
        *((name, "f8") for name in ("x", "y")),
        *((name, "f4") for name in ("height", "heading", "speed")),
        *((name, "?") for name in ("can_stop", "can_wait", "gives_way")),
    ]
)
# A turn goes by its `first_key`. It `leaves` one lane after the spot of that number, and `joins`
# the next at another. One that `is_into_minor` leads from a road with traffic into one without.
TURN = np.dtype([("key", "i8"), ("leaves", "i4"), ("joins", "i4"), ("is_into_minor", "?")])


class LaneTile(NamedTuple):
    spots: Records
    """Those in the tile, by key."""
    turns: Records
    """Those near it."""
    keeps_left: Bools
    """As one value."""
    holds: Records

    @classmethod
    def empty(cls) -> "LaneTile":
        return cls(np.zeros(0, LANE_SPOT), np.zeros(0, TURN), np.zeros(1, bool), np.zeros(0, HOLD))

    @classmethod
    def from_bytes(cls, data: bytes) -> "LaneTile":
        return cls(*unpack(data))

    def to_bytes(self) -> bytes:
        return pack(self)
