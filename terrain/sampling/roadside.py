"""What a ground tile says besides its surface: bays, moorings, stop lines, and roads' names and limits."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from terrain.arrays import Floats, Ints, Records
from terrain.geodesy.mercator import HALF_WORLD, ground_scale
from terrain.kernels.jit import kernel
from terrain.sampling.stop_lines import STOP_LINE

# A bay's id is its position on the map, in steps of 0.6 units. Its pose is that of a car that stands in it.
_ID_BITS = 26
BAY = np.dtype(
    [("id", "i8"), *((x, "f8") for x in ["latitude", "longitude", "height", "heading", "pitch", "roll"])]
)
# A berth that holds a boat, with the greatest length and beam that fit. A shorter boat lies at its stern end.
MOORING = np.dtype([*BAY.descr, ("length", "f8"), ("beam", "f8")])
# A piece of a road from (x, y) on the map, along (east, north) in map units. `name` is an index. Limits and
# whether they were inferred are for the two directions, the way's own first. It has no padding, whose stray
# bytes would make equal tiles differ.
SIGN = np.dtype(
    [
        *((name, "f8") for name in ("x", "y")),
        *((name, "f4") for name in ("east", "north", "height", "half_width")),
        ("limits", "f4", (2,)),
        ("name", "i4"),
        ("inferred", "u1", (2,)),
    ]
)
# In metres: how far beside or above a road counts as on it, and what crossing it rather than following adds.
_BESIDE, _ABOVE, _CROSSING = 4.0, 2.5, 3.0


class Street(NamedTuple):
    name: str | None
    speed_limit: float
    is_inferred: bool


class Roadside(NamedTuple):
    bays: Records
    signs: Records
    names: NDArray[np.str_]
    stop_lines: Records = np.zeros(0, STOP_LINE)
    """Those in the tile and near it."""
    moorings: Records = np.zeros(0, MOORING)

    def street_at(self, point: Floats, height: float, heading: float) -> Street | None:
        return self.street_of_piece(*self.piece_at(point, height, heading))

    def piece_at(self, point: Floats, height: float, heading: float) -> tuple[int, int]:
        """The number of a sign, or -1, and 1 if the heading runs against it."""
        x, y = point.tolist()
        return _nearest_sign(self.signs, (x, y), height, heading, ground_scale(y))

    def street_of_piece(self, piece: int, way: int) -> Street | None:
        if piece < 0:
            return None
        sign = self.signs[piece]
        limit = round(float(sign["limits"][way]), 3)
        return Street(str(self.names[sign["name"]]) or None, limit, bool(sign["inferred"][way]))


def bay_ids(points: Floats) -> Ints:
    x, y = np.floor((points + HALF_WORLD) * (2**_ID_BITS / (2 * HALF_WORLD))).astype(np.int64).T
    ids: Ints = x << _ID_BITS | y
    return ids


def bay_point(bay_id: int) -> Floats:
    """On the map, to within a step."""
    steps = np.array(divmod(bay_id, 2**_ID_BITS)) + 0.5
    return np.asarray(steps * (2 * HALF_WORLD / 2**_ID_BITS) - HALF_WORLD)


@kernel
def _nearest_sign(
    signs: Records, point: tuple[float, float], height: float, heading: float, scale: float
) -> tuple[int, int]:
    best, found = math.inf, (-1, 0)
    for i in range(len(signs)):
        sign = signs[i]
        x, y = point[0] - sign.x, point[1] - sign.y
        if abs(sign.height - height) >= _ABOVE:
            continue
        square = sign.east**2 + sign.north**2 + 1e-9
        share = min(max((x * sign.east + y * sign.north) / square, 0.0), 1.0)
        gap = (
            math.sqrt((x - share * sign.east) ** 2 + (y - share * sign.north) ** 2) * scale - sign.half_width
        )
        if gap < _BESIDE:
            along = (math.sin(heading) * sign.east + math.cos(heading) * sign.north) / math.sqrt(square)
            score = gap + _CROSSING * (1.0 - abs(along))
            if score < best:
                best, found = score, (i, int(along < 0))
    return found
