"""Moored boats from afar, where a coarse tile draws each as a hull and a cabin."""

import numpy as np

from terrain.arrays import Floats, quads
from terrain.landmarks.assembly import GLASS, WHITE
from terrain.scenery.parts import Part, merge, solid
from terrain.scenery.props import fan, placed

# In the length of a berth.
_DECK = np.array([(-0.11, -0.48), (0.11, -0.48), (0.12, 0.15), (0.0, 0.48), (-0.12, 0.15)])
_CABIN = np.array([(-0.08, -0.25), (0.08, -0.25), (0.08, 0.12), (-0.08, 0.12)])


def hull_part(feet: Floats, headings: Floats, lengths: Floats, scale: float) -> Part:
    pieces = []
    for plan, heights, colour in ((_DECK, (-0.02, 0.08), WHITE), (_CABIN, (0.08, 0.15), GLASS)):
        low, high = (np.column_stack([plan, np.full(len(plan), z)]) for z in heights)
        walls = quads(low, np.roll(low, -1, axis=0), np.roll(high, -1, axis=0), high)
        pieces += [solid(walls, colour), solid(fan(high), WHITE)]
    return placed(merge(pieces), feet, headings, scale, lengths)
