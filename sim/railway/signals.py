"""The traffic lights that a tram obeys: those of the lanes that it runs in or beside."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from sim.convoys import HEADING, X, Y, Z
from sim.railway.path import STEP, Path
from terrain.arrays import Floats, Records
from terrain.sampling.stop_lines import aspects

# In metres: how far from a lane's middle and its level a tram still is in it, and how far short it stops.
_BESIDE, _ABOVE, _SHORT = 3.5, 2.5, 1.0
# The cosine of the angle within which it goes the lane's way.
_SAME_WAY = 0.85


class TramSignals(NamedTuple):
    noses: Floats
    """Where its nose is at each line."""
    holds: Records

    @classmethod
    def along(cls, path: Path, nodes: Records) -> "TramSignals":
        """`nodes` are those of the traffic's lanes."""
        holds = nodes[nodes["cycle"] > 0]
        lines = np.column_stack(
            [holds["x"] + holds["to_line"] * holds["sin"], holds["z"] - holds["to_line"] * holds["cos"]]
        )
        gaps, nearest = cKDTree(path.sweep[:, [X, Z]]).query(lines)
        poses = path.sweep[nearest]
        is_own = (gaps < _BESIDE) & (np.cos(poses[:, HEADING] - holds["heading"]) > _SAME_WAY)
        is_own &= np.abs(poses[:, Y] - holds["bottom"]) < _ABOVE
        return cls((STEP * nearest - path.stock.size[0] / 2 - STEP / 2 - _SHORT)[is_own], holds[is_own])

    def room(self, nose: float, braking_distance: float, time: float) -> float:
        """The metres to the next line that is not green, of those at which it can still stop."""
        if not len(self.noses):
            return np.inf
        gaps = self.noses - nose
        return float(
            gaps[(gaps > braking_distance - _SHORT) & (aspects(self.holds, time) > 0)].min(initial=np.inf)
        )
