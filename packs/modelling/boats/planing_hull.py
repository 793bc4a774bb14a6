"""A hard-chined hull and its deck, from their dimensions. The origin is on the waterline."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..geometry.lofting import both_sides, faired, loft, points
from ..geometry.mesh import Mesh, join
from ..geometry.regions import Floats
from ..materials import Material

# Each line is a function of the share of the length from transom to stem.
# Half-breadth at the sheer as a share of the greatest, and at the chine as a share of the sheer's.
BREADTHS = (
    (0, 0.92, 0.92),
    (0.35, 1.0, 0.87),
    (0.6, 0.94, 0.8),
    (0.8, 0.68, 0.67),
    (0.93, 0.32, 0.5),
    (1, 0, 0.4),
)
# Height of the keel and of the chine, as shares of the depth from the lowest point to the sheer.
HEIGHTS = (
    (0, 0.08, 0.46),
    (0.45, 0, 0.45),
    (0.7, 0.06, 0.52),
    (0.85, 0.28, 0.63),
    (0.94, 0.64, 0.79),
    (1, 1, 1),
)
# Stations crowd towards the bow, where the lines curve most.
STATIONS = 1 - np.linspace(1, 0, 20) ** 1.5
# The tallest flat strip of topside, as a share of its height, that still reads as a curve.
FLARE_STEP = 0.25


@dataclass(frozen=True)
class HullShape:
    """A hull's dimensions in metres."""

    transom: float  # z
    stem: float  # z
    beam: float
    draft: float
    stern_freeboard: float
    bow_freeboard: float
    camber: float  # rise of the deck from sheer to centre line where it is widest

    def sheer(self, along: ArrayLike) -> Floats:
        """Points on the left deck edge, at shares of the length from the transom."""
        share = np.asarray(along, dtype=float)
        rise = (self.bow_freeboard - self.stern_freeboard) * np.sin(share * np.pi / 2)
        x = faired(BREADTHS, share)[0] * self.beam / 2
        return points(x, self.stern_freeboard + rise, self.transom + share * (self.stem - self.transom))

    def on_deck(self, x: ArrayLike, z: ArrayLike) -> Floats:
        """Points on the cambered deck."""
        along = (np.asarray(z) - self.transom) / (self.stem - self.transom)
        edge, height, _ = self.sheer(along).T
        return points(x, height + self.camber * (edge**2 - np.square(x)) / (self.beam / 2) ** 2, z)


def hull(shape: HullShape, bottom: Material, bands: list[tuple[float, Material]]) -> Mesh:
    """Bottom, topsides and transom. Each band runs up to its share of the height from chine to sheer."""
    keel, chine, sheer = _lines(shape)
    strips = [([keel, chine], bottom)]
    low = 0.0
    for high, material in bands:
        shares = np.linspace(low, high, 2 + int((high - low) / FLARE_STEP))
        strips.append(([_topside(chine, sheer, share) for share in shares], material))
        low = high
    return join(*(_strip(np.array(lines), material) for lines, material in strips)).paired()


def deck(shape: HullShape, material: Material) -> Mesh:
    """The left half of the deck, with the arc that it adds to the transom."""
    x, _, z = shape.sheer(STATIONS).T
    lines = shape.on_deck(np.linspace(1, 0, 7)[:, None] * x, z)
    arc = both_sides(lines[:, 0])
    end = loft([arc, points(arc[:, 0], shape.stern_freeboard, shape.transom)], material, closed=False)
    return join(loft(lines, material, closed=False), end.left_half())


def _lines(shape: HullShape) -> tuple[Floats, Floats, Floats]:
    sheer = shape.sheer(STATIONS)
    x, y, z = sheer.T
    keel, chine = faired(HEIGHTS, STATIONS) * (y + shape.draft) - shape.draft
    return points(0, keel, z), points(x * faired(BREADTHS, STATIONS)[1], chine, z), sheer


def _topside(chine: Floats, sheer: Floats, share: float) -> Floats:
    """A line between chine and sheer. Breadth lags height, which hollows the side into a flare."""
    return chine + (sheer - chine) * (share**1.4, share, share)


def _strip(lines: Floats, material: Material) -> Mesh:
    """The skin over fore-and-aft lines, carried across the transom to the centre line."""
    aft = lines[:, 0]
    return join(loft(lines, material, closed=False), loft([aft, aft * (0, 1, 1)], material, closed=False))
