"""A round-bilged hull with its bulwark and deck, from a table of offsets."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.lofting import faired, loft, points, superellipse
from ..geometry.mesh import Mesh, join
from ..geometry.regions import Floats
from ..geometry.solids import tube
from ..materials import Material
from .finishes import ANTIFOULING, IVORY

STATIONS_PER_ROW = 4
BILGE_ANGLES = np.linspace(np.pi / 2, 0, 6)


@dataclass(frozen=True)
class Hull:
    """A hull's lines in metres, and its colours."""

    # From aft: z, half-breadth at the rail and at the waterline, depth, height of the deck and of the rail.
    offsets: tuple[tuple[float, float, float, float, float, float], ...]
    overhangs: tuple[float, float]  # of the stern and of the bow, beyond the waterline
    squareness: float  # of the bilge: 2 is an ellipse
    stripe: float  # height of the boot-top, and of the band under the rail
    paint: Material
    boot_top: Material
    band: Material
    deck: Material
    plating: float = 0.12  # thickness of the bulwark

    def stations(self) -> Floats:
        """The z of each section, crowded where the table's rows are."""
        rows = np.array(self.offsets)[:, 0]
        steps = np.arange((len(rows) - 1) * STATIONS_PER_ROW + 1) / STATIONS_PER_ROW
        return np.asarray(np.interp(steps, np.arange(len(rows)), rows))

    def deck_height(self, z: float) -> float:
        """The height of the deck, which is level from side to side."""
        return float(faired(self.offsets, z)[3])

    def rail(self, z: ArrayLike) -> Floats:
        """Points on the top of the left side."""
        return self.side(z, faired(self.offsets, z)[4])

    def side(self, z: ArrayLike, y: ArrayLike) -> Floats:
        """Points on the left side above the water, on the sections that meet the rail at `z`."""
        top, waterline, _, _, rail = faired(self.offsets, z)
        share = np.asarray(y) / rail
        end = np.asarray(z) / self.offsets[-1][0]
        rake = np.where(end < 0, *self.overhangs) * end**3 * (1 - share)
        return points(waterline + (top - waterline) * share**1.3, y, np.asarray(z) - rake)


def shell(hull: Hull) -> Mesh:
    """The left half of the bottom, the topsides, the bulwark and the deck."""
    z = hull.stations()
    _, _, depth, deck, rail = faired(hull.offsets, z)
    x, _, along = hull.side(z, 0).T
    bilge = [
        points(x * out, -depth * down, along) for out, down in superellipse(BILGE_ANGLES, hull.squareness)
    ]
    boot = [hull.side(z, height) for height in (0, hull.stripe)]
    sides = [hull.side(z, height) for height in np.linspace(hull.stripe, rail - hull.stripe, 4)]
    cap, foot = (_inset(hull.side(z, height), hull.plating) for height in (rail, deck))
    strips = [(bilge, ANTIFOULING), (boot, hull.boot_top), (sides, hull.paint), ([cap, foot], IVORY)]
    strips += [(list(pair), hull.band) for pair in pairwise([sides[-1], hull.rail(z), cap])]
    skin = [loft([_to_centre(row) for row in rows], finish, closed=False) for rows, finish in strips]
    return join(*skin, loft([foot, foot * (0, 1, 1)], hull.deck, closed=False))


def fender(hull: Hull, radius: float, material: Material) -> Mesh:
    """The left half of a round fender on the rail, which adds its radius to each side and each end."""
    path = hull.rail(hull.stations())
    path = path if path[0, 0] == 0 else np.vstack([path[0] * (0, 1, 1), path])
    # One point past the centre line at each end makes the fender cross it squarely.
    past = path * (-1, 1, 1)
    return tube(np.vstack([past[1], path, past[-2]]), radius, material, 8).left_half()


def _inset(row: Floats, by: float) -> Floats:
    x, y, z = row.T
    return points(np.maximum(x - by, 0), y, z * (1 - by / z[-1]))


def _to_centre(row: Floats) -> Floats:
    """A fore-and-aft line, carried across a blunt stern and bow."""
    return np.vstack([row[0] * (0, 1, 1), row, row[-1] * (0, 1, 1)])
