"""Straight lines between positions on the Earth, and what is in their way."""

import math

import numpy as np

from terrain.arrays import Floats, Ints, Record, Records
from terrain.geodesy.mercator import ECCENTRICITY_SQUARED, RADIUS
from terrain.kernels.jit import kernel
from terrain.layout import CELLS, WATER
from terrain.sampling.rays.cast import NO_FACE, PIECE, Triple, cast, has_faces, missing_key
from terrain.sampling.rays.tiles import FLOOR, FaceArrays
from terrain.sampling.resident_tiles import NO_TILE, TILES_ACROSS

LONGEST_LINE = 200_000.0
# In place of what a line hits: nothing, or it is too long, or an end has no surface to be measured from.
CLEAR, TOO_LONG, NO_SURFACE = -1, -2, -3
# A line that lacks a tile says which is `missing`, and later goes on with its `piece`. The pieces count from
# 1, once the heights of its ends are settled. One that `leaves_data` has passed over what the place lacks.
SIGHT = np.dtype(
    [
        *((name, "f8") for name in ("latitude", "longitude", "altitude", "distance", "first", "last")),
        *(("missing", "i8"), ("piece", "i4"), ("what", "i1"), ("leaves_data", "?")),
    ],
    align=True,
)

_WORLD = CELLS * TILES_ACROSS
# An end within these metres of a surface stands on it, and is raised so far over it. Else rounding would
# settle whether one point of the ground can see another.
_SKIN = 0.02
# In metres: all that is solid lies within this of sea level.
_SKY = 20_000.0
# The map has no finite point for a pole.
_STEEPEST_SINE = 1.0 - 1e-12
_POLAR_RADIUS = RADIUS * math.sqrt(1.0 - ECCENTRICITY_SQUARED)


@kernel
def follow_lines(
    ground: FaceArrays,
    stamps: FaceArrays,
    ends: tuple[Floats, Floats],
    are_over_top: tuple[bool, bool],
    refraction: float,
    rows: Ints,
    sights: Records,
) -> None:
    """Fill in some rows of the sights, which start as zeros. Each end is rows of latitude, longitude, height.

    The heights of an end that is `over_top` count from the highest surface there, and else from sea level.
    """
    starts, goals = ends
    for row in rows:
        sight = sights[row]
        start, start_up = _place(starts[row, 0], starts[row, 1], starts[row, 2])
        goal, goal_up = _place(goals[row, 0], goals[row, 1], goals[row, 2])
        sight.missing, sight.what = NO_TILE, CLEAR
        sight.latitude = sight.longitude = sight.altitude = sight.distance = math.nan
        if _distance(_in_space(start_up, start[2]), _in_space(goal_up, goal[2])) > LONGEST_LINE:
            sight.what = TOO_LONG
        elif sight.piece or _settle_ends(ground, sight, start, goal, are_over_top):
            start, goal = (start[0], start[1], sight.first), (goal[0], goal[1], sight.last)
            space = _in_space(start_up, sight.first), _in_space(goal_up, sight.last)
            _follow(ground, stamps, sight, (start, goal), space, refraction)


@kernel
def _settle_ends(
    ground: FaceArrays, sight: Record, start: Triple, goal: Triple, are_over_top: tuple[bool, bool]
) -> bool:
    """Whether the line is now to be followed."""
    sight.first, cover = _stand(ground, start, are_over_top[0], _SKY)
    sight.last, other = _stand(ground, goal, are_over_top[1], 2 * _SKIN)
    if min(cover, other) < NO_FACE:
        sight.missing = missing_key(cover if cover < NO_FACE else other)
    elif math.isnan(sight.first + sight.last):
        sight.what = NO_SURFACE
    elif cover != NO_FACE:
        _note_hit(sight, start, 0.0, ground.faces[cover].what)
    else:
        sight.piece, sight.leaves_data = 1, not has_faces(ground, start[0], start[1])
    return bool(sight.piece)


@kernel
def _stand(ground: FaceArrays, end: Triple, is_over_top: bool, depth: float) -> tuple[float, int]:
    """The height of an end, and the land or the water that it is under by up to a depth."""
    u, v, height = end
    if is_over_top:
        share, face = cast(ground, (u, v, _SKY), (0.0, 0.0, -1.0), 2 * _SKY)
        return (_SKY - share + max(height, _SKIN), NO_FACE) if face > NO_FACE else (math.nan, face)
    share, face = cast(ground, (u, v, height - _SKIN), (0.0, 0.0, 1.0), depth)
    if face <= NO_FACE:
        return height, face
    above = ground.faces[face]
    if above.form == FLOOR and share <= 2 * _SKIN:
        return height + share, NO_FACE
    return height, face if above.form == FLOOR and above.what <= WATER else NO_FACE


@kernel
def _follow(
    ground: FaceArrays,
    stamps: FaceArrays,
    sight: Record,
    ends: tuple[Triple, Triple],
    space: tuple[Triple, Triple],
    refraction: float,
) -> None:
    length = _distance(space[0], space[1])
    count = max(math.ceil(length / PIECE), 1)
    # Bent light follows an arc whose radius is the Earth's, divided by the coefficient of refraction.
    arch = refraction * (length**2 - (ends[1][2] - ends[0][2]) ** 2) / (2 * RADIUS)
    start = ends[0] if sight.piece == 1 else _between(space, (sight.piece - 1) / count, arch)
    while sight.piece <= count:
        end = ends[1] if sight.piece == count else _between(space, sight.piece / count, arch)
        east = end[0] - start[0]
        step = east - round(east / _WORLD) * _WORLD, end[1] - start[1], end[2] - start[2]
        share, face = cast(ground, start, step, 1.0)
        if face < NO_FACE:
            sight.missing = missing_key(face)
            return
        what = CLEAR if face == NO_FACE else int(ground.faces[face].what)
        if len(stamps.tiles):
            share, face = cast(stamps, start, step, share)
            what = what if face == NO_FACE else int(stamps.faces[face].what)
        if what != CLEAR:
            hit = start[0] + share * step[0], start[1] + share * step[1], start[2] + share * step[2]
            _note_hit(sight, hit, (sight.piece - 1 + share) / count * length, what)
            return
        sight.leaves_data |= not has_faces(ground, end[0], end[1])
        start, sight.piece = end, sight.piece + 1


@kernel
def _note_hit(sight: Record, point: Triple, distance: float, what: int) -> None:
    sight.latitude = math.degrees(2 * math.atan(math.exp(math.pi - math.tau * point[1] / _WORLD))) - 90
    sight.longitude = (point[0] / _WORLD - math.floor(point[0] / _WORLD)) * 360 - 180
    sight.altitude, sight.distance, sight.what = point[2], distance, what


@kernel
def _place(latitude: float, longitude: float, height: float) -> tuple[Triple, Triple]:
    """A position in cells, and the way up from it in space."""
    phi, lam = math.radians(latitude), math.radians(longitude)
    sin, cos = math.sin(phi), math.cos(phi)
    return _in_cells(sin, lam, height), (cos * math.cos(lam), cos * math.sin(lam), sin)


@kernel
def _in_cells(sine_of_latitude: float, longitude: float, height: float) -> Triple:
    sin = min(max(sine_of_latitude, -_STEEPEST_SINE), _STEEPEST_SINE)
    north = math.log((1 + sin) / (1 - sin)) / 2
    return (0.5 + longitude / math.tau) * _WORLD, (0.5 - north / math.tau) * _WORLD, height


@kernel
def _in_space(up: Triple, height: float) -> Triple:
    """Earth-centred, over the WGS 84 ellipsoid."""
    normal = RADIUS / math.sqrt(1 - ECCENTRICITY_SQUARED * up[2] ** 2)
    outward = normal + height
    return outward * up[0], outward * up[1], (outward - normal * ECCENTRICITY_SQUARED) * up[2]


@kernel
def _distance(a: Triple, b: Triple) -> float:
    return math.sqrt((b[0] - a[0]) ** 2 + (b[1] - a[1]) ** 2 + (b[2] - a[2]) ** 2)


@kernel
def _between(space: tuple[Triple, Triple], share: float, arch: float) -> Triple:
    """A point of a line in cells, by Bowring's formula of 1976, which is exact to microns at such heights."""
    a, b = space
    x, y, z = a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share, a[2] + (b[2] - a[2]) * share
    axial = math.sqrt(x * x + y * y)
    sin, cos = _unit(z * RADIUS, axial * _POLAR_RADIUS)
    sin, cos = _unit(
        z + ECCENTRICITY_SQUARED * RADIUS**2 / _POLAR_RADIUS * sin**3,
        axial - ECCENTRICITY_SQUARED * RADIUS * cos**3,
    )
    height = axial * cos + z * sin - RADIUS * math.sqrt(1 - ECCENTRICITY_SQUARED * sin**2)
    return _in_cells(sin, math.atan2(y, x), height + arch * share * (1 - share))


@kernel
def _unit(x: float, y: float) -> tuple[float, float]:
    inverse = 1.0 / math.sqrt(x * x + y * y)
    return x * inverse, y * inverse
