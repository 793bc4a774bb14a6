"""The digits and letters of road signs, as strokes."""

import numpy as np

from terrain.arrays import Floats, leftward, quads, unit

# Each is some lines through points "xy" of a grid 4 wide and 8 high.
_GLYPHS = {
    "0": "10 30 42 46 38 18 06 02 10 30",
    "1": "16 38 30",
    "2": "06 18 38 46 45 00 40",
    "3": "07 18 38 47 45 24 43 41 30 10 01",
    "4": "28 02 42, 35 30",
    "5": "48 08 04 15 35 44 41 30 10 01",
    "6": "38 16 03 01 10 30 41 44 35 15",
    "7": "08 48 10",
    "8": "14 05 07 18 38 47 45 34 14 03 01 10 30 41 43 34",
    "9": "10 32 45 47 38 18 07 04 13 33",
    "S": "47 38 18 07 05 43 41 30 10 01",
    "T": "08 48, 28 20",
    "O": "10 30 41 47 38 18 07 01 10 30",
    "P": "00 08 38 47 45 34 04",
}
# In steps of that grid.
_HEIGHT, _WIDTH, _ADVANCE, _STROKE = 8.0, 4.0, 6.1, 1.3


def lettering(text: str, height: float, widest: float) -> Floats:
    """Return triangles in a plane, about the origin. Text that would be too wide is set narrower."""
    strokes = [
        np.array([(int(point[0]) + place * _ADVANCE, int(point[1])) for point in line.split()])
        for place, glyph in enumerate(text)
        for line in _GLYPHS[glyph].split(",")
    ]
    width, step = (len(text) - 1) * _ADVANCE + _WIDTH, height / (_HEIGHT + _STROKE)
    triangles = np.concatenate([_outlined(points) for points in strokes]) - (width / 2, _HEIGHT / 2)
    return np.asarray(triangles * (min(step, widest / (width + _STROKE)), step))


def _outlined(points: Floats) -> Floats:
    along = unit(np.diff(points, axis=0))
    before, after = np.vstack([along[0], along]), np.vstack([along, along[-1]])
    halfway = unit(before + after)
    mitres = leftward(halfway) * _STROKE / 2 / np.maximum((halfway * after).sum(axis=1), 0.6)[:, None]
    # Square ends, so that all glyphs are equally high.
    points = points + np.vstack([-along[0], np.zeros((len(points) - 2, 2)), along[-1]]) * _STROKE / 3
    return quads((points - mitres)[:-1], (points - mitres)[1:], (points + mitres)[1:], (points + mitres)[:-1])
