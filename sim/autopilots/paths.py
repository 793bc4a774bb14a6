"""A planned path, and where a vehicle is on it. Aircraft and boats follow such paths.

Its points are in the cells of the map, so it holds whatever frame the world moves to. Lengths and speeds
along it are those of the vehicle at full size, and heights are the world's.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from sim.physics.body import clamp
from sim.schema import FAR, FLAG, HEIGHT, Schema
from terrain.arrays import Floats, Record, Records
from terrain.geodesy.frame import frame_to_cells
from terrain.kernels.jit import kernel
from terrain.layout import CELLS
from terrain.sampling.resident_tiles import TILES_ACROSS

MOST_POINTS = 200_000
NO_TRIP = -1
# `along` is the distance from its start, and `turned` the sum of its turns to the right. An aircraft is safe
# down to `lowest`, and a boat has so much `room` to either side. That, the `stage`, and the `leg`, which is
# the number of the waypoint that is being made for, hold until the next point.
POINT = np.dtype(
    [
        *((name, "f8") for name in ("u", "v", "y", "lowest", "room", "along", "turned", "speed")),
        *((name, "i4") for name in ("stage", "leg")),
    ],
    align=True,
)
POINT_SCHEMA = Schema(
    {"u v along turned room": FAR, "y lowest": HEIGHT, "speed": (0.0, 2000.0), "stage leg": (0, 10_000)}
)
TRIP_SCHEMA = Schema({"index": (0, MOST_POINTS), "along goal left": FAR, "has_arrived": FLAG})

_WORLD = CELLS * TILES_ACROSS
# So many points at most are passed at a time, so that one that is far off its path does not skip a loop.
_MOST_PASSED = 4


def trip_type(numbers: str, counts: str, flags: str) -> np.dtype[Any]:
    """Return the record of one vehicle's trip.

    Its path is `count` points from `first` on, in a table of all paths. It has passed the point `index`, and
    has come `along` so far of the way to the `goal`. If the path only waits, so much is `left` beyond that.
    """
    kinds = {
        "f8": f"along goal left {numbers}",
        "i8": f"first count index {counts}",
        "?": f"has_arrived {flags}",
    }
    return np.dtype([(name, kind) for kind, names in kinds.items() for name in names.split()], align=True)


class Lens(NamedTuple):
    """The map as it is seen from a vehicle: its cell, and the metres in the frame that a cell spans."""

    u: float
    v: float
    x_by_u: float
    x_by_v: float
    z_by_u: float
    z_by_v: float


class Fix(NamedTuple):
    """Where a vehicle is: `right` of a path that runs along `course`, a heading in the frame."""

    right: float
    course: float


@kernel
def lens_at(fit: Floats, x: float, z: float, scale: float) -> Lens:
    """With metres at full size, for a model of that `scale`."""
    u, v = frame_to_cells(fit, x, z)
    east, south = frame_to_cells(fit, x + 1.0, z), frame_to_cells(fit, x, z + 1.0)
    a, b, c, d = east[0] - u, south[0] - u, east[1] - v, south[1] - v
    area = (a * d - b * c) * scale
    return Lens(u, v, d / area, -b / area, -c / area, a / area)


@kernel
def offset_of(lens: Lens, point: Record) -> tuple[float, float]:
    """(x, z) of a point of a path that is near, from the vehicle."""
    u, v = point.u - lens.u, point.v - lens.v
    u -= math.floor(u / _WORLD + 0.5) * _WORLD
    return lens.x_by_u * u + lens.x_by_v * v, lens.z_by_u * u + lens.z_by_v * v


@kernel
def locate(trip: Record, path: Records, lens: Lens) -> Fix:
    """Move a trip on to where its vehicle is. Between two points, the path is an arc."""
    ahead, right, course = on_chord(path, trip.index, lens)
    for _ in range(_MOST_PASSED):
        if ahead < 1.0 or trip.index >= len(path) - 2:
            break
        trip.index += 1
        ahead, right, course = on_chord(path, trip.index, lens)
    start, end = path[trip.index], path[trip.index + 1]
    length, turn, share = end.along - start.along, end.turned - start.turned, clamp(ahead, 0.0, 1.0)
    trip.along = start.along + ahead * length
    return Fix(right + turn * length * share * (1.0 - share) / 2, course + turn * (share - 0.5))


@kernel
def on_chord(path: Records, index: int, lens: Lens) -> tuple[float, float, float]:
    """The share of a chord that is behind the vehicle, the metres to its right, and its heading."""
    (x, z), end = offset_of(lens, path[index]), offset_of(lens, path[index + 1])
    east, south = end[0] - x, end[1] - z
    length = max(math.hypot(east, south), 1e-6)
    return -(x * east + z * south) / length**2, (x * south - z * east) / length, math.atan2(east, -south)


class PathSample(NamedTuple):
    y: float
    turned: float
    speed: float


@kernel
def sample(trip: Record, path: Records, ahead: float) -> PathSample:
    """The path so many metres ahead of a vehicle, or at its end."""
    index, along = trip.index, trip.along + ahead
    while index < len(path) - 2 and path[index + 1].along < along:
        index += 1
    start, end = path[index], path[index + 1]
    share = clamp((along - start.along) / max(end.along - start.along, 1e-6), 0.0, 1.0)
    return PathSample(
        start.y + (end.y - start.y) * share,
        start.turned + (end.turned - start.turned) * share,
        math.sqrt(start.speed**2 + (end.speed**2 - start.speed**2) * share),
    )


@kernel
def closing_speed(distance: float, braking: float, gain: float) -> float:
    """That with which to close on a point: `gain` times the distance when near, and never braking harder."""
    knee = braking / gain
    return math.copysign(math.sqrt(2 * braking * abs(distance) + knee**2) - knee, distance)
