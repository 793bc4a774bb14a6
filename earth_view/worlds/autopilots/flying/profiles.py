"""What the heights along an airplane's track and a helicopter's have in common."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from earth_view.worlds.autopilots.flying.briefing import FlightLeg
from earth_view.worlds.autopilots.ground_tracks import summed
from terrain.arrays import Floats, Ints

# A height above the ground is above all that lies within this share of it to each side, up to so many metres.
_WIDTH_SHARE, _WIDEST = 0.5, 80.0
# Changes of slope are spread over so many times the lag of the controls, and at least these seconds.
_LAGS, _ROUNDING, _TICK = 30.0, 6.0, 0.5


def column(legs: Sequence[FlightLeg], name: str, numbers: Ints) -> Floats:
    """A field of the leg of each point."""
    return np.array([getattr(leg, name) for leg in legs], float)[numbers]


def corridor(height: Floats, breadth: float) -> Floats:
    """The metres to each side of a track that have to be clear."""
    return np.asarray(np.maximum((_WIDTH_SHARE * height).clip(max=_WIDEST), 1.5 * breadth))


def reaches(along: Floats) -> Floats:
    """The metres before and after each point that it stands for, and some more for the outside of a turn."""
    gaps = np.diff(along)
    return np.asarray(0.55 * np.maximum(np.append(gaps, 0.0), np.append(0.0, gaps)))


def rounded(heights: Floats, along: Floats, speeds: Floats, lag: float) -> Floats:
    """With its corners rounded off, and nowhere lower."""
    times = summed(1 / speeds, along)
    ticks, size = np.arange(0.0, times[-1] + _TICK, _TICK), round(max(_LAGS * lag, _ROUNDING) / _TICK) | 1
    sharp = np.interp(ticks, times, heights)
    smooth = uniform_filter1d(sharp, size, mode="nearest")
    smooth += uniform_filter1d(maximum_filter1d(sharp - smooth, size).clip(0), size, mode="nearest")
    return np.asarray(np.maximum(np.interp(times, ticks, smooth), heights))
