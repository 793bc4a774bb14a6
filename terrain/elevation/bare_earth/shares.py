"""How much of the mapped buildings and forests a DEM holds.

A roof or a wood's edge is a step in a surface model, and none in a terrain model. So the DEM's curvature is
regressed on that of the clutter. Curvature leaves out the hills that towns and woods stand on.
"""

import math
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from terrain.arrays import Floats, smoothstep
from terrain.elevation.bare_earth.blurring import blur
from terrain.elevation.bare_earth.clutter import Clutter

# For tagged heights, guessed heights and forest, whose share is in metres: the mean and the spread among
# surface models. A terrain model has a little too, since people build and plant on some landforms.
_USUAL, _SURFACE_SPREAD = np.array([0.6, 0.8, 10.0]), np.array([0.4, 0.6, 5.0])
_TERRAIN_SPREAD = np.array([0.03, 0.06, 0.8])
_MOST = np.array([1.2, 2.5, 40.0])
# The log of the odds for a surface model, from where it is first believed to where it is sure.
_ODDS = (5.0, 9.0)
# Forest alone gives at most these odds, to which those of the buildings add so many times.
_MOST_FOREST_ODDS, _ROOF_SAY = 11.0, 2.0
# A wood may have the outline of its knoll. That is so many times as blurred as any DEM, and about so high.
_LANDFORM_BLUR, _LANDFORM_SPREAD = 1.5, 20.0
# What a pixel of so many metres adds to the odds. Nearly all such coarse DEMs are made by radar.
_COARSE_PIXELS, _COARSE_ODDS = (40.0, 70.0), (0.0, 3.5)
# The least, the likely and the greatest blur of a DEM: as a share of its pixel, and in cells on top of that,
# since it may have been resampled from a coarser one.
_PIXEL_BLURS, _CELL_BLURS = np.array([0.2, 0.45, 0.55]), np.array([0.0, 0.5, 1.3])
_ROUNDS = 3
# In cells: the least blur before curvature is taken, and how far around its scatter is measured.
_FINEST, _SCATTER_REACH = 0.7, 3.0
# In metres. No DEM is taken to be smoother.
_LEAST_SCATTER = 0.1
# Shares vary from one street or stand to the next. This is over how many cells, and by what part.
_LOCAL_REACH, _LOCAL_SPREAD = 6.0, 0.3
_SECOND_DIFFERENCE = np.array([1, -2, 1])


class Held(NamedTuple):
    """Rasters in metres."""

    buildings: Floats
    forest: Floats


def held_clutter(heights: Floats, clutter: Clutter, is_own: Floats, pixel: float, cell: float) -> Held | None:
    """Return the clutter as a DEM shows it, or None if nothing says that it does. Sizes are in metres."""
    head_start, pixel = np.interp(pixel, _COARSE_PIXELS, _COARSE_ODDS), pixel / cell
    planes, scale = np.stack(clutter[:3]) * is_own, max(_FINEST, pixel / 2)
    # A shore is a true step, and often a wood's edge too.
    usable = smoothstep(0.9, 1.0, blur(is_own * (1 - clutter.water), scale + 1))
    if not (usable * blur(planes.sum(axis=0), scale) > 0.01).any():
        return None
    # Cells within this area tell the same.
    usable /= 2 * math.pi * scale**2
    observed, sharp = _curvature(heights, scale), _curvature(planes, scale)
    least, variance, most = (_PIXEL_BLURS * pixel) ** 2 + _CELL_BLURS**2
    misses = observed
    for rounds_left in reversed(range(_ROUNDS)):
        terms, weights = _diffused(sharp, variance), usable / _scatter(misses, scale)
        shares, odds = _fit(*_normal_equations(observed, terms, weights))
        if odds < 0:
            return None
        fitted = np.tensordot(shares, terms, 1)
        misses = observed - fitted
        if rounds_left:
            variance = float(np.clip(variance + _more_variance(observed, fitted, weights), least, most))
    landform = blur(sharp[2:], _LANDFORM_BLUR * math.sqrt(most))
    odds = _fit(*_apart_from_landform(*_normal_equations(observed, np.vstack([terms, landform]), weights)))[1]
    if not (belief := float(smoothstep(*_ODDS, np.array(odds + head_start)))):
        return None
    groups = shares * [[1, 1, 0], [0, 0, 1]]
    terms, parts = np.tensordot(groups, terms, 1), _diffused(np.tensordot(groups, planes, 1), variance)
    sums = blur(np.stack([terms * misses, terms**2]) * weights, _LOCAL_REACH) * 4 * math.pi * _LOCAL_REACH**2
    return Held(*(belief * parts * np.clip(1 + sums[0] / (sums[1] + _LOCAL_SPREAD**-2), 0.0, 2.0)))


def _diffused(rasters: Floats, variance: float) -> Floats:
    """A blur of just that variance in cells, which a sampled Gaussian lacks when it is narrow."""
    steps = math.ceil(2 * variance)
    kernel = reduce(np.convolve, [np.array([0, 1, 0]) + variance / steps / 2 * _SECOND_DIFFERENCE] * steps)
    for axis in (-2, -1):
        rasters = ndimage.correlate1d(rasters, kernel, axis)
    return rasters


def _more_variance(observed: Floats, fitted: Floats, weights: Floats) -> float:
    """Blurring adds half the Laplacian for each unit of variance, so that is one more term of the fit."""
    normal, load = _normal_equations(observed, np.stack([fitted, _laplacian(fitted) / 2]), weights)
    gain, more = np.linalg.solve(normal + np.eye(2), load + np.array([1, 0]))
    return float(more / max(gain, 0.5))


def _laplacian(rasters: Floats) -> Floats:
    return np.asarray(sum(ndimage.correlate1d(rasters, _SECOND_DIFFERENCE, axis) for axis in (-2, -1)))


def _curvature(rasters: Floats, scale: float) -> Floats:
    """Zero along the rim, where it would show the slope."""
    smooth, rim = blur(rasters, scale), math.ceil(2 * scale) + 1
    bends = _laplacian(smooth) * scale**2
    inner = np.zeros(smooth.shape[-2:], np.float32)
    inner[rim:-rim, rim:-rim] = 1
    return np.asarray(bends * inner)


def _scatter(misses: Floats, scale: float) -> Floats:
    return blur(misses**2, _SCATTER_REACH * scale) + _LEAST_SCATTER**2


def _normal_equations(observed: Floats, terms: Floats, weights: Floats) -> tuple[Floats, Floats]:
    rows = terms.reshape(len(terms), -1).astype(float)
    weighted = rows * weights.ravel()
    return weighted @ rows.T, weighted @ observed.ravel()


def _apart_from_landform(normal: Floats, load: Floats) -> tuple[Floats, Floats]:
    """Either kind of model may have the last term, so it is eliminated."""
    coupling = normal[:-1, -1] / (normal[-1, -1] + _LANDFORM_SPREAD**-2)
    return normal[:-1, :-1] - np.outer(coupling, normal[-1, :-1]), load[:-1] - coupling * load[-1]


def _fit(normal: Floats, load: Floats) -> tuple[Floats, float]:
    """The likeliest shares in a surface model, and the log of its Bayes factor against a terrain model."""

    def posterior(mean: Floats, spread: Floats) -> tuple[Floats, float]:
        precision, pull = normal + np.diag(spread**-2), load + mean / spread**2
        shares = np.linalg.solve(precision, pull)
        evidence = shares @ pull - ((mean / spread) ** 2).sum() - np.linalg.slogdet(precision * spread**2)[1]
        return shares, float(evidence) / 2

    shares, surface = posterior(_USUAL, _SURFACE_SPREAD)
    terrain = posterior(0 * _USUAL, _TERRAIN_SPREAD)[1]
    # A wooded terrace looks just like trees. Buildings that have no roofs tell that it is not.
    is_forest = np.array([False, False, True])
    roofs = surface - posterior(_USUAL * is_forest, np.where(is_forest, _SURFACE_SPREAD, _TERRAIN_SPREAD))[1]
    # Ground that is lower under them, as a wooded gully is, speaks for neither.
    shares = np.clip(shares, 0.0, _MOST)
    gain = float(shares @ load - shares @ normal @ shares / 2)
    return shares, min(surface - terrain, gain, _MOST_FOREST_ODDS + _ROOF_SAY * roofs)
