"""Lines of sight between positions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earth_view.runtime.callers import check_still_wanted
from earth_view.stamps.faces import stamp_faces
from earth_view.tiles.face_feed import TILES_PER_TURN
from earth_view.tiles.feed import FOR_A_BATCH, NEEDED_NOW
from earth_view.worlds.world import Setting
from sim.fleet.arguments import numbers, within
from terrain.arrays import Floats, Ints, Records
from terrain.errors import InvalidInputError
from terrain.sampling.rays.sight import CLEAR, LONGEST_LINE, SIGHT, TOO_LONG, follow_lines
from terrain.sampling.rays.tiles import THING_NAMES
from terrain.sampling.resident_tiles import NO_TILE

# So many lines are followed together. Those that wait for a tile are tried again after each turn.
_BATCH = 2**14
# Lines are sorted by blocks of about 100 m, and within those by steps of about 7 m.
_STEPS_PER_DEGREE, _BLOCK_BITS = 2**14, 4
_BLOCK = 1 << _BLOCK_BITS
_LIMITS = {"latitude": (-90.0, 90.0), "longitude": (-180.0, 180.0), "altitude": (-500.0, 15_000.0)}


@dataclass(frozen=True)
class SightHit:
    """Where lines first meet something. For a clear line the numbers are NaN, and `what` is empty.

    Attributes:
        distance: The metres from the line's start.
        what: `terrain`, `road`, `runway`, `water`, `bridge`, `tunnel`, `building`, `obstacle` or `stamp`.
    """

    latitude: Any
    longitude: Any
    altitude: Any
    distance: Any
    what: Any


@dataclass(frozen=True)
class LineOfSight:
    """Fields are plain values for one line, and arrays for many.

    Attributes:
        visible: Whether nothing is in the way.
        leaves_data: Whether it has passed outside the place's data, where nothing is known that could be.
    """

    visible: Any
    hit: SightHit
    leaves_data: Any


def line_of_sight(setting: Setting, start: ArrayLike, end: ArrayLike, refraction: float) -> LineOfSight:
    checked = _positions("start", start), _positions("end", end)
    try:
        starts, ends = np.broadcast_arrays(*checked)
    except ValueError:
        raise InvalidInputError("start and end: their shapes do not match") from None
    shape, starts, ends = starts.shape[:-1], starts.reshape(-1, 3), ends.reshape(-1, 3)
    order, places = _by_neighbourhood(starts), np.empty(len(starts), np.int64)
    places[order] = np.arange(len(order))
    sights = follow(setting, starts.take(order, axis=0), ends.take(order, axis=0), refraction)
    sights = sights.take(places).reshape(shape)
    what = np.array([*THING_NAMES, ""])[sights["what"]]
    columns = *(sights[name] for name in (*_LIMITS, "distance")), what, sights["what"] == CLEAR
    *hit, visible, leaves_data = (x if x.ndim else x.item() for x in (*columns, sights["leaves_data"]))
    return LineOfSight(visible, SightHit(*hit), leaves_data)


def follow(
    setting: Setting,
    starts: Floats,
    ends: Floats,
    refraction: float,
    are_over_top: tuple[bool, bool] = (False, False),
) -> Records:
    """Return a `SIGHT` for each line. Only the tiles that a line gets as far as are built."""
    feed, stamps, sights = setting.place_data.faces, stamp_faces(setting.stamps), np.zeros(len(starts), SIGHT)
    for first in range(0, len(sights), _BATCH):
        own, pool = sights[first : first + _BATCH], feed.pool("rays")
        both = tuple(np.array(x[first : first + _BATCH], order="C") for x in (starts, ends))
        rows, progress = np.arange(len(own)), 0
        while len(rows):
            check_still_wanted()
            follow_lines(pool.arrays, stamps, (both[0], both[1]), are_over_top, refraction, rows, own)
            if (own["what"] == TOO_LONG).any():
                raise InvalidInputError(f"a line of sight may be at most {LONGEST_LINE / 1000:g} km long")
            if len(rows := rows[own["missing"][rows] != NO_TILE]):
                # Tiles are dropped only when a line has got further, or it might wait for ever.
                if progress < (progress := int(own["piece"].sum()) + len(own) - len(rows)):
                    pool = feed.pool("rays")
                keys, firsts = np.unique(own["missing"][rows], return_index=True)
                priority = NEEDED_NOW if len(sights) == 1 else FOR_A_BATCH
                feed.fill("rays", pool, keys[np.argsort(firsts)[:TILES_PER_TURN]].tolist(), priority)
    return sights


def _by_neighbourhood(positions: Floats) -> Ints:
    """An order in which lines that start near each other go together, and so find their faces cached."""
    rows, columns = (((positions[:, axis] + 180) * _STEPS_PER_DEGREE).astype(np.int64) for axis in (0, 1))
    blocks = rows >> _BLOCK_BITS << 20 | columns >> _BLOCK_BITS
    within_block = (rows & _BLOCK - 1) << _BLOCK_BITS | columns & _BLOCK - 1
    return np.argsort(blocks << 2 * _BLOCK_BITS | within_block)


def _positions(name: str, given: ArrayLike) -> Floats:
    positions = numbers(name, given)
    if positions.shape[-1:] != (3,):
        raise InvalidInputError(f"{name}: should be (latitude, longitude, altitude), or an array of those")
    for column, (field, limits) in enumerate(_LIMITS.items()):
        within(f"{name}.{field}", positions[..., column], *limits)
    return positions
