"""A tile of traffic paths: spots a step apart along each lane and turn, and which lead on to which."""

import hashlib
from typing import NamedTuple

import numpy as np

from terrain.arrays import Ints, Records
from terrain.caching.packing import pack, unpack_like
from terrain.sampling.foot_records import FOOT_EDGE, FOOT_NODE
from terrain.sampling.rail_records import BOOM, RAIL_EDGE
from terrain.sampling.stop_lines import HOLD

# The largest car that the paths leave room for, in metres.
LONGEST_CAR, WIDEST_CAR = 5.1, 2.0
# Spots this close in height are on one level.
LEVEL_HEIGHT = 2.5
HALF_LENGTH = LONGEST_CAR / 2 + 0.3
# The metres between the spots of a lane, and how many keys one lane or turn has.
LANE_STEP, KEYS_EACH = 2.0, 2**16

# `x` and `y` are on the map. `half_width` covers a car on its way to the spots before and after.
# `speed` is the limit, or less in a bend. `demand` is how busy the road is, and `step` the metres to the
# next spot. Where `berth` is set, a car can stop without blocking another path. Baked places store that name.
# One is `blocked` where something solid or a parking bay lies across it.
SPOT = np.dtype(
    [
        ("key", "i8"),
        ("x", "f8"),
        ("y", "f8"),
        *(
            (name, "f4")
            for name in ["height", "heading", "pitch", "roll", "half_width", "speed", "demand", "step"]
        ),
        ("berth", "?"),
        ("gives_way", "?"),
        ("blocked", "?"),
    ]
)
# The chance of taking a step is its share of the weights of those that leave the same spot.
STEP = np.dtype([("start", "i8"), ("end", "i8"), ("weight", "f4")])
# The nearest spots of the lanes to a spot's left and right, whichever way those run, or -1.
BESIDE = np.dtype([("key", "i8"), ("left", "i8"), ("right", "i8")])


def first_key(name: str) -> int:
    """Of the spots of a link, by its id, or of a turn, by the ids of its two links with `>` between them."""
    return (int.from_bytes(hashlib.blake2b(name.encode(), digest_size=6).digest()) >> 1) * KEYS_EACH


class TrafficTile(NamedTuple):
    """A spot has the same key in every tile, and is listed by the one that holds it, with its steps."""

    spots: Records
    steps: Records
    holds: Records
    beside: Records
    rails: Records = np.zeros(0, RAIL_EDGE)
    booms: Records = np.zeros(0, BOOM)
    foot_nodes: Records = np.zeros(0, FOOT_NODE)
    foot_edges: Records = np.zeros(0, FOOT_EDGE)
    tunnels: Ints = np.zeros(0, np.int64)
    """Which of the `rails` are in one."""

    @classmethod
    def empty(cls) -> "TrafficTile":
        return cls(np.zeros(0, SPOT), np.zeros(0, STEP), np.zeros(0, HOLD), np.zeros(0, BESIDE))

    @classmethod
    def from_bytes(cls, data: bytes) -> "TrafficTile":
        return cls(*unpack_like(data, cls.empty()))

    def to_bytes(self) -> bytes:
        return pack(self)
