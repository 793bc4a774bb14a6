"""The line that a driver takes through a turn that is too tight for the lane: wide, and on the paving."""

import math
from itertools import product

import numpy as np

from terrain.arrays import Bools, Floats, distances_along, lattice, leftward, lengths, unit
from terrain.kernels.jit import kernel
from terrain.layout import TERRAIN, WATER
from terrain.sampling.sampler import Ground, ground_height
from terrain.sampling.solids import is_solid

# In metres: the sedan's turning radius at full lock, with a little to spare.
_RADIUS = 4.7
# Half its track, and the same with more and less room on the inside of a turn, which a car tends to cut.
_HALF_TRACK, _INSIDES = 0.78, (1.9, 1.2)
# Half its length and width, with room for the driver's errors.
_HALF_SIZE = (2.6, 1.3)
# In metres: how far the road may be from a lane's height. Off the lane it may have this grade.
_OFF_LEVEL, _STEEPEST = 1.5, 0.25
# The driver leaves the lane so many metres before the tightest point, and is back as far after it.
_LEADS = (8.0, 14.0, 22.0)
# An apex is looked for this many metres around that point, and at these angles to the lane.
_APEXES = lattice(*[np.arange(-6.0, 6.5)] * 2)
_ANGLES = (-0.4, 0.0, 0.4)
# A bend is measured over this many metres.
_CHORD = 4.0
_SAMPLES = np.linspace(0.0, 1.0, 32)


def within_lock(path: Floats, spacing: float, ground: Ground) -> Floats:
    """`path` has evenly spaced rows of x, y, height and more. Where there is no room, it is left as it is."""
    half, reach = round(_CHORD / spacing / 2), round(_LEADS[-1] / spacing)
    ahead = unit(np.gradient(path[:, :2], axis=0))
    headings = np.unwrap(np.arctan2(ahead[:, 1], ahead[:, 0]))
    bends = np.pad(np.abs(headings[2 * half :] - headings[: -2 * half]), half) / _CHORD
    aside = np.pad(_INSIDES[-1] * leftward(ahead), ((0, 0), (0, 1)))
    has_room = is_paved(ground, path[:, :3] + aside) & is_paved(ground, path[:, :3] - aside)
    is_wrong = (bends > 1.15 / _RADIUS) | ~has_room
    poses, pieces, done = np.column_stack([path[:, :2], headings]), [], 0
    for first in np.flatnonzero(is_wrong[: -round(_LEADS[0] / spacing) - 1]):
        tightest = first + bends[first : first + reach // 2].argmax()
        if first <= done or is_wrong[first - 1]:
            continue
        steps = [round(lead / spacing) for lead in _LEADS]
        starts = sorted({max(tightest - step, done) for step in steps})
        ends = sorted({min(tightest + step, len(path) - 1) for step in steps})
        swings = (_swing(poses, path[:, 2], tightest, (starts, ends), ground, x) for x in _INSIDES)
        if swing := next(filter(None, swings), None):
            start, end, points = swing
            along = distances_along(points)
            rows = start + (end - start) * along / along[-1]
            others = [np.interp(rows, np.arange(len(path)), values) for values in path[:, 2:].T]
            pieces += [path[done:start], np.column_stack([points, *others])[:-1]]
            done = end
    return np.concatenate([*pieces, path[done:]])


def is_paved(ground: Ground, path: Floats) -> Bools:
    """Whether the middle of the car is on a road at each row."""
    found = np.empty(len(path), bool)
    _find_paving(ground, np.ascontiguousarray(path[:, :3]), found)
    return found


@kernel
def _find_paving(ground: Ground, points: Floats, found: Bools) -> None:
    for i in range(len(points)):
        found[i] = not math.isnan(_road_height(ground, points[i, 0], points[i, 1], points[i, 2], _OFF_LEVEL))


@kernel
def _road_height(ground: Ground, x: float, z: float, near: float, slack: float) -> float:
    surface, height = ground_height(ground, x, z, near + slack)
    return height if surface > TERRAIN and surface != WATER and abs(height - near) < slack else math.nan


@kernel
def _find_room(ground: Ground, lines: Floats, heights: Floats, inside: float, fits: Bools) -> None:
    """Whether the wheels keep to the paving along each line, with no step and nothing solid in the way."""
    for i in range(len(lines)):
        height, slack, fits[i] = heights[i], _OFF_LEVEL, True
        for j in range(1, lines.shape[1]):
            x, z = lines[i, j, 0], lines[i, j, 1]
            dx, dz = x - lines[i, j - 1, 0], z - lines[i, j - 1, 1]
            step = max(math.hypot(dx, dz), 1e-9)
            before = lines[i, max(j - 2, 0)]
            turn = ((lines[i, j - 1, 0] - before[0]) * dz - (lines[i, j - 1, 1] - before[1]) * dx) / step**3
            to_left, to_right = inside if turn < -0.1 else _HALF_TRACK, inside if turn > 0.1 else _HALF_TRACK
            left = _road_height(ground, x + to_left * dz / step, z - to_left * dx / step, height, slack)
            right = _road_height(ground, x - to_right * dz / step, z + to_right * dx / step, height, slack)
            height, slack = (left + right) / 2, _STEEPEST * (step + inside)
            if math.isnan(height) or is_solid(
                ground, (x, z), math.atan2(dx, -dz), _HALF_SIZE, (height + 0.4, height + 1.4)
            ):
                fits[i] = False
                break


def _swing(
    poses: Floats,
    heights: Floats,
    tightest: int,
    rows: tuple[list[int], list[int]],
    ground: Ground,
    inside: float,
) -> tuple[int, int, Floats] | None:
    """The line over the apex that strays least from the lane, and the rows at which it leaves and returns."""
    apexes = np.concatenate(
        [poses[tightest] + np.column_stack([_APEXES, np.full(len(_APEXES), x)]) for x in _ANGLES]
    )
    starts, ends = rows
    lane, legs = poses[starts[0] : ends[-1] + 1, :2], []
    for own, turn in ((starts, 0.0), (ends, np.pi)):
        # The way out is the way in, backwards.
        flip = np.array([0.0, 0.0, turn])
        lines = np.concatenate([_arc_line_arc(poses[row] + flip, apexes + flip) for row in own])
        origins = np.repeat(own, len(lines) // len(own))
        costs = np.full(lines.shape[:2], np.inf)
        way, apex = np.nonzero(~np.isnan(lines[..., 0, 0]))
        points = lines[way, apex]
        fits = np.empty(len(points), bool)
        _find_room(ground, points, heights[origins[way]], inside, fits)
        strays = lengths(points[fits, ::5, None] - lane[::3]).min(axis=2)
        costs[way[fits], apex[fits]] = (strays**2).sum(axis=1)
        legs.append((costs, lines, origins))
    totals = np.sum([costs.min(axis=0) for costs, *_ in legs], axis=0)
    if np.isinf(totals).all():
        return None
    best = totals.argmin()
    (start, entry), (end, leaving) = (
        (origins[taken := costs[:, best].argmin()], lines[taken, best]) for costs, lines, origins in legs
    )
    return start, end, np.vstack([entry, leaving[-2::-1]])


def _arc_line_arc(start: Floats, ends: Floats) -> Floats:
    """Dubins's four such paths to each pose, as points, or NaN where an arc is over a half turn."""
    paths = []
    for first, last in product((1, -1), repeat=2):
        centre, centres = start[:2] + first * _radial(start[2]), ends[:, :2] + last * _radial(ends[:, 2])
        span = centres - centre
        with np.errstate(invalid="ignore", divide="ignore"):
            heading = np.arctan2(span[:, 1], span[:, 0]) + np.arcsin((first - last) * _RADIUS / lengths(span))
        arcs = (np.stack([first * (heading - start[2]), last * (ends[:, 2] - heading)]) % (2 * np.pi))[
            ..., None
        ]
        arcs[:, (arcs > np.pi).any(axis=0)] = np.nan
        line = (centres - last * _radial(heading) - centre + first * _radial(heading))[:, None]
        along = _SAMPLES * (_RADIUS * arcs.sum(axis=0) + lengths(line))
        before = start[2] + first * np.minimum(along / _RADIUS, arcs[0])
        share = np.clip((along - _RADIUS * arcs[0]) / np.maximum(lengths(line), 1e-9), 0.0, 1.0)
        after = heading[:, None] + last * np.maximum((along - lengths(line)) / _RADIUS - arcs[0], 0.0)
        bend = last * (_radial(heading)[:, None] - _radial(after))
        paths.append(centre - first * _radial(before) + share[..., None] * line + bend)
    return np.stack(paths)


def _radial(headings: Floats) -> Floats:
    """From a car to the centre of its circle to the left."""
    return np.asarray(_RADIUS * np.stack([-np.sin(headings), np.cos(headings)], axis=-1))
