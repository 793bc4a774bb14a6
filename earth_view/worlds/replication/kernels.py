"""Which poses a client has to be told, and how poses and states are packed. docs/http.md has the layouts."""

import math
from typing import Any

import numpy as np

from sim.physics.body import clamp, wrap_angle
from terrain.arrays import Floats, Ints, Records
from terrain.geodesy.frame import frame_to_cells, metre_cells, turn_clockwise
from terrain.kernels.jit import compile_for, kernel
from terrain.layout import CELLS, PHYSICS_ZOOM

# The columns of a table of poses. The first nine are as all records begin. A free slot's serial is zero.
X, Y, Z, VX, VY, VZ, HEADING, PITCH, ROLL, SERIAL, RANK, IS_BUSY, TIME = range(13)
POSE_COLUMNS, COLUMNS = 9, 13
AMBIENT, VEHICLE, PLAYER, PEDESTRIAN = range(4)

PACKED_POSE = np.dtype(
    [
        ("slot", "<u2"),
        *((name, "<i4") for name in ("latitude", "longitude")),
        ("altitude", "<f4"),
        *((name, "<i2") for name in ("heading", "pitch", "roll", "east", "up", "south")),
    ]
)
_PER_DEGREE, _PER_RADIAN, _PER_SPEED, _MOST = 1e7, 2**15 / math.pi, 32.0, 2**15 - 1.0
_CELLS_ACROSS = CELLS * 2**PHYSICS_ZOOM

# A guess may be off by the first in metres, and by the second in radians as it is seen: about two pixels.
_SLACK, _SLACK_ANGLE = 0.01, 0.002
# An error of velocity counts for these seconds, and one of attitude at this many metres from the middle.
_LOOKAHEAD, _ARM = 0.25, 2.0
# What moves is told again after the first in seconds at the latest. A body, whose wheels and rudders show,
# is after the second at arm's length, and a second later for each so many metres.
_LONGEST_SILENCE, _SHORTEST_SILENCE, _METRES_PER_SECOND = 2.0, 0.05, 150.0
# Another player matters this many times as much as the rest.
_PLAYER_WEIGHT = 2.0
# Pedestrians are many, and nobody aims at them. Their errors count for this share, and a turn at these
# metres.
_PEDESTRIAN_WEIGHT, _SHOULDER = 0.35, 0.5
# In m/s: how far off a velocity may be once it is packed.
_ROUNDING = 1 / _PER_SPEED / 2
# What a client knows stays until it is this many times as far as what it is told of.
_LINGERING = 1.1

_DIGIT_0, _DIGIT_9, _QUOTE, _BACKSLASH, _MINUS, _PLUS, _POINT, _E, _F, _T = b'09"\\-+.eft'
_POINT_SYMBOL, _MINUS_SYMBOL, _E_SYMBOL, _END_SYMBOL, _TRUE_SYMBOL, _FALSE_SYMBOL = range(10, 16)


@kernel
def find_due(
    table: Floats,
    known: Floats,
    eye: tuple[float, float, float],
    reaches: tuple[float, float, float, float],
    followed: int,
    found: Ints,
    urgencies: Floats,
) -> tuple[int, int]:
    """Dead reckoning: a pose is due when the client's guess from the last one would be seen to be wrong.

    The first row of `found` gets the slots that are due, and the second those whose occupant is new to the
    client, or as `~slot` has gone. It returns their counts. `reaches` are in metres, by rank. Where that
    is NaN, nobody comes or goes this time.
    """
    due = changed = 0
    for slot in range(len(table)):
        now, old = table[slot], known[slot]
        metres = math.sqrt((now[X] - eye[0]) ** 2 + (now[Z] - eye[2]) ** 2)
        is_known = now[SERIAL] == old[SERIAL]
        reach = reaches[int(now[RANK])]
        if math.isnan(reach) and not (is_known and now[SERIAL]):
            continue
        if not now[SERIAL] or metres > reach * (_LINGERING if is_known else 1.0):
            if old[SERIAL]:
                old[SERIAL], found[1, changed], changed = 0.0, ~slot, changed + 1
            continue
        urgency = math.inf
        if not is_known:
            found[1, changed], changed = slot, changed + 1
        elif slot != followed or now[TIME] == old[TIME]:
            urgency = _urgency(now, old, math.sqrt(metres**2 + (now[Y] - eye[1]) ** 2))
        if urgency >= 1:
            found[0, due], urgencies[due], due = slot, urgency, due + 1
    return due, changed


@kernel
def _urgency(now: Floats, old: Floats, metres: float) -> float:
    age, miss, drift, turn = now[TIME] - old[TIME], 0.0, 0.0, 0.0
    for axis in range(3):
        miss += (old[X + axis] + old[VX + axis] * age - now[X + axis]) ** 2
        drift += (old[VX + axis] - now[VX + axis]) ** 2
        turn += abs(wrap_angle(old[HEADING + axis] - now[HEADING + axis]))
    error, slack = math.sqrt(miss) + _LOOKAHEAD * math.sqrt(drift), _SLACK + _SLACK_ANGLE * metres
    if now[RANK] == PEDESTRIAN:
        error += _SHOULDER * turn + (_ROUNDING * age if now[VX] or now[VZ] else 0.0)
        return float(error / slack * _PEDESTRIAN_WEIGHT)
    silence = _LONGEST_SILENCE
    if now[RANK] != AMBIENT:
        silence = min(silence, _SHORTEST_SILENCE + metres / _METRES_PER_SECOND)
    seen = (error + _ARM * turn) / slack * (_PLAYER_WEIGHT if now[RANK] == PLAYER else 1.0)
    return float(seen + (age / silence if now[IS_BUSY] or old[IS_BUSY] else 0.0))


@kernel
def pack_poses(table: Floats, known: Floats, slots: Ints, fit: Floats, packed: Records) -> None:
    """In geodetic terms. They count as known from then on."""
    for i in range(len(slots)):
        now, row = table[slots[i]], packed[i]
        for column in range(COLUMNS):
            known[slots[i], column] = now[column]
        u, v = frame_to_cells(fit, now[X], now[Z])
        latitude = math.degrees(math.atan(math.sinh(math.pi * (1 - 2 * v / _CELLS_ACROSS))))
        row.slot, row.latitude, row.altitude = slots[i], round(latitude * _PER_DEGREE), now[Y]
        row.longitude = round((u / _CELLS_ACROSS % 1 - 0.5) * 360 * _PER_DEGREE)
        # True east is the way in which the map's first coordinate rises fastest.
        along_x, along_z = (
            frame_to_cells(fit, now[X] + 1, now[Z])[0],
            frame_to_cells(fit, now[X], now[Z] + 1)[0],
        )
        north = math.atan2(u - along_z, along_x - u)
        east, south = turn_clockwise(now[VX], now[VZ], north)
        row.heading = _whole(wrap_angle(now[HEADING] + north) * _PER_RADIAN)
        row.pitch = _whole(wrap_angle(now[PITCH]) * _PER_RADIAN)
        row.roll = _whole(wrap_angle(now[ROLL]) * _PER_RADIAN)
        row.east, row.south = _whole(east * _PER_SPEED), _whole(south * _PER_SPEED)
        row.up = _whole(now[VY] * _PER_SPEED)


@kernel
def _whole(value: float) -> int:
    return round(clamp(value, -_MOST, _MOST))


@kernel
def pack_changes(old: Ints, new: Ints, packed: Ints) -> int:
    """Write the numbers and flags of a JSON text that differ from those of the last, two symbols to a byte.

    It returns the bytes that it took, or -1 if the texts differ in anything else.
    """
    i = j = count = 0
    is_text = is_escaped = False
    while i < len(old) and j < len(new):
        length = 0 if is_text else _value_length(new, j)
        if not length:
            if old[i] != new[j]:
                return -1
            is_text ^= new[j] == _QUOTE and not is_escaped
            is_escaped = new[j] == _BACKSLASH and not is_escaped
            i, j = i + 1, j + 1
            continue
        old_length = _value_length(old, i)
        if not old_length:
            return -1
        is_same = length == old_length
        for k in range(length if is_same else 0):
            is_same &= old[i + k] == new[j + k]
        for k in range(0 if is_same else 1 if new[j] > _E else length):
            if new[j + k] != _PLUS:
                count = _put(packed, count, _symbol(new[j + k]))
        i, j, count = i + old_length, j + length, _put(packed, count, _END_SYMBOL)
    if count % 2:
        count = _put(packed, count, _END_SYMBOL)
    return count // 2 if i == len(old) and j == len(new) else -1


@kernel
def _value_length(text: Ints, start: int) -> int:
    """Of the number or the flag that begins there, or zero."""
    if text[start] == _T or text[start] == _F:
        return 4 if text[start] == _T else 5
    end = start
    while end < len(text) and (_symbol(text[end]) < _END_SYMBOL or text[end] == _PLUS):
        end += 1
    return end - start


@kernel
def _symbol(byte: int) -> int:
    if _DIGIT_0 <= byte <= _DIGIT_9:
        return byte - _DIGIT_0
    if byte == _POINT:
        return _POINT_SYMBOL
    if byte == _MINUS:
        return _MINUS_SYMBOL
    if byte == _E:
        return _E_SYMBOL
    return _TRUE_SYMBOL if byte == _T else _FALSE_SYMBOL if byte == _F else _END_SYMBOL


@kernel
def _put(packed: Ints, count: int, symbol: int) -> int:
    packed[count // 2] = packed[count // 2] | symbol if count % 2 else symbol << 4
    return count + 1


def compile_kernels(_: Any = None) -> None:
    """With the types that `Replica` and `StatePacker` call them with."""
    table, found, text = np.zeros((2, COLUMNS)), np.zeros((2, 2), np.int64), np.frombuffer(b"{}", np.uint8)
    compile_for(find_due, table, table, (0.0,) * 3, (0.0,) * 4, 0, found, np.zeros(2))
    compile_for(pack_poses, table, table, found[0], metre_cells(), np.zeros(2, PACKED_POSE))
    compile_for(pack_changes, text, text, np.zeros(2, np.uint8))
