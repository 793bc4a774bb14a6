"""Lines and stroke lettering, flat across Z, to be read from behind: right on the page is -X."""

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.lofting import points, unit
from ..geometry.mesh import Mesh, join
from ..materials import Material

# Each word is a pen stroke through points written as two digits: across 0 to 4, and up 0 to 6.
GLYPHS = {
    "0": "100105163645413010",
    "1": "152620",
    "2": "05163645440040",
    "3": "05163645443323 334241301001",
    "4": "30360242",
    "5": "460604344341301001",
    "6": "36160501103041423303",
    "7": "064610",
    "8": "13040516364544331302011030414233",
    "9": "10304145361605041343",
    "/": "1036",
    "A": "002640 1232",
    "B": "00063645443303 3342413000",
    "C": "4536160501103041",
    "E": "46060040 0333",
    "H": "0006 4046 0343",
    "K": "0006 460340",
    "L": "060040",
    "M": "0006224640",
    "N": "00064046",
    "P": "00063645443303",
    "R": "00063645443303 2340",
    "S": "453616050413334241301001",
    "T": "0646 2620",
    "W": "0610243046",
}
GLYPH_WIDTH, GLYPH_HEIGHT, ADVANCE = 4, 6, 5.6
# The pen's width as a share of the letters' height.
WEIGHT = 0.15


def stroke(path: ArrayLike, width: float, material: Material) -> Mesh:
    """A line through points (right, up), its segments overlapping a little to fill the corners."""
    corners = np.asarray(path, dtype=float)
    along = unit(np.diff(corners, axis=0)) * width / 2
    start, end, across = corners[:-1] - along / 2, corners[1:] + along / 2, along[:, ::-1] * (-1, 1)
    a, b, c, d = start - across, end - across, end + across, start + across
    right, up = np.stack([a, b, c, a, c, d], axis=1).reshape(-1, 2).T
    faces = np.hstack([points(-right, up, 0), points(np.zeros_like(up), 0, -1)])
    return Mesh({material: faces.reshape(-1, 3, 6)})


def text(words: str, height: float, material: Material) -> Mesh:
    """Letters centred on the origin."""
    middle = np.array([ADVANCE * (len(words) - 1) + GLYPH_WIDTH, GLYPH_HEIGHT]) / 2
    paths = [
        np.array(list(digits), dtype=float).reshape(-1, 2) + np.array([place * ADVANCE, 0]) - middle
        for place, letter in enumerate(words)
        for digits in GLYPHS[letter].split()
    ]
    return join(*(stroke(path * height / GLYPH_HEIGHT, WEIGHT * height, material) for path in paths))
