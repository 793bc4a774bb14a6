"""How high a body of water lies. Each level comes from the whole body, so its tiles all agree."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import shapely
from scipy import ndimage
from scipy.optimize import isotonic_regression
from scipy.spatial import cKDTree

from terrain.arrays import Floats, Geometry, closest_on_segments, distances_along, lattice, lengths
from terrain.elevation.dem import Dem
from terrain.shapes import contains
from terrain.sources.osm.features import Feature
from terrain.sources.osm.measures import parse_length

Levels: TypeAlias = Callable[[Floats], Floats]

# In metres: how far flowing water lies under the ground.
FREEBOARD = 0.4
_LAKE_SAMPLES_ACROSS = 60
# A DEM that lies this many metres under even the low parts of a lake's shore shows its bed.
_BED_DEPTH = 4.0
# An `ele` tag is believed within this many metres of what the DEM allows.
_ELE_TOLERANCE = 6.0
# Banks and trees only ever add to a DEM's height over a river, so what lies above the fit counts less.
_WEIGHT_ABOVE = 0.15
# A river's fall is smoothed over the length in which it drops this many metres, within these lengths.
_SMOOTHED_DROP = 1.5
_SMOOTHED_LENGTHS = (12.0, 600.0)
_PIN_ROUNDS = 30


def flat(level: float) -> Levels:
    return lambda points: np.full(len(points), level)


def lake_level(lake: Feature, dem: Dem) -> float:
    """The median of the DEM over the lake, which shores and stray pixels do not move, or its `ele` tag."""
    shape = lake.shape
    west, south, east, north = shape.bounds
    spacing = math.sqrt((east - west) * (north - south)) / _LAKE_SAMPLES_ACROSS
    points = lattice(np.arange(west, east, spacing), np.arange(south, north, spacing))
    points = np.vstack([points[contains(shape, points)], shapely.get_coordinates(shape.point_on_surface())])
    rim = shapely.get_coordinates(shape.segmentize(spacing))
    inside, shore = (_measured(dem, samples, max(spacing / 4, lake.resolution)) for samples in (points, rim))
    level, low_shore = float(np.median(inside)), float(np.percentile(shore, 10))
    level = low_shore if level < low_shore - _BED_DEPTH else level
    plausible = min(level, low_shore) - _ELE_TOLERANCE, max(level, low_shore) + _ELE_TOLERANCE
    tagged = parse_length(lake.tags.get("ele"), *plausible)
    return round(level if tagged is None else tagged, 2)


def _measured(dem: Dem, points: Floats, spacing: float) -> Floats:
    within = contains(dem.footprint, points)
    return dem.heights(points[within] if within.any() else points, spacing, smooth=False)


def falling_levels(ground: Floats, spacing: float) -> Floats:
    """The smooth profile that best fits evenly spaced ground heights and never rises."""
    weights = np.ones(len(ground))
    for _ in range(4):
        levels = isotonic_regression(ground, weights=weights, increasing=False).x
        weights = np.where(ground > levels, _WEIGHT_ABOVE, 1.0)
    slope = max(levels[0] - levels[-1], 1e-6) / (spacing * len(levels))
    fine = _smoothed(levels, _SMOOTHED_LENGTHS[0] / spacing)
    broad = _smoothed(levels, np.clip(_SMOOTHED_DROP / slope, *_SMOOTHED_LENGTHS) / spacing)
    # Where a gentle river has a steep reach, the broad smoothing would lift it out of its bed.
    return np.clip(broad, fine - _SMOOTHED_DROP, fine + _SMOOTHED_DROP)


def _smoothed(levels: Floats, samples: float) -> Floats:
    width = min(samples, len(levels) / 4)
    pad = math.ceil(4 * width) + 1
    padded = np.pad(levels, pad, "reflect", reflect_type="odd")
    return np.asarray(ndimage.gaussian_filter1d(padded, width)[pad:-pad])


def pinned(levels: Floats, pins: Floats) -> Floats:
    """A falling profile, eased to pass through the pins that are not NaN."""
    is_pinned = ~np.isnan(pins)
    if not is_pinned.any():
        return levels
    ceiling, floor = np.fmin.accumulate(pins), np.fmax.accumulate(pins[::-1])[::-1]
    levels = np.fmin(np.fmax(levels, floor), ceiling)
    is_near = ndimage.maximum_filter1d(is_pinned, 2 * math.isqrt(_PIN_ROUNDS) + 1)
    for _ in range(_PIN_ROUNDS):
        levels = np.where(is_pinned, pins, levels)
        levels = np.where(is_near, ndimage.uniform_filter1d(levels, 3, mode="nearest"), levels)
    return np.where(is_pinned, pins, levels)


def along_lines(lines: Sequence[Sequence[Floats]]) -> Levels:
    """Level across: each point takes the level at the nearest spot of some (points, levels)."""
    starts, ends = (
        np.concatenate([np.column_stack(x[:2])[part] for x in lines]) for part in (np.s_[:-1], np.s_[1:])
    )
    tree = cKDTree((starts + ends)[:, :2] / 2)

    def levels(points: Floats) -> Floats:
        found = tree.query(points, k=range(1, min(3, tree.n) + 1))[1]
        spots = closest_on_segments(points[:, None], starts[found, :2], ends[found, :2])
        best = np.arange(len(points)), lengths(spots - points[:, None]).argmin(axis=1)
        start, end = starts[found[best]], ends[found[best]]
        share = lengths(spots[best] - start[:, :2]) / np.maximum(lengths(end - start), 1e-9)
        return np.asarray(start[:, 2] + (end[:, 2] - start[:, 2]) * share)

    return levels


def evenly_along(line: Geometry, spacing: float) -> Floats:
    points = shapely.get_coordinates(line)
    along = distances_along(points)
    wanted = np.linspace(0.0, along[-1], max(math.ceil(along[-1] / spacing), 2) + 1)
    return np.column_stack([np.interp(wanted, along, values) for values in points.T])
