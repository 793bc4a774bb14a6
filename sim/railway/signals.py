"""The traffic lights that a tram obeys: those of the lanes that it runs in or beside."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from sim.convoys import HEADING, X, Y, Z
from sim.railway.path import STEP, Path
from terrain.arrays import Records
from terrain.sampling.stop_lines import TIMING

# In metres: how far from a lane's middle and its level a tram still is in it, and how far short it stops.
_BESIDE, _ABOVE, _SHORT = 3.5, 2.5, 1.0
# The cosine of the angle within which it goes the lane's way.
_SAME_WAY = 0.85


class TramSignals(NamedTuple):
    noses: list[float]
    """Where its nose is at each line, in order."""
    timings: list[tuple[float, float, float, float]]

    @classmethod
    def along(cls, path: Path, holds: Records) -> "TramSignals":
        """`holds` are the nodes of the traffic's lanes that have lights."""
        lines = np.column_stack(
            [holds["x"] + holds["to_line"] * holds["sin"], holds["z"] - holds["to_line"] * holds["cos"]]
        )
        gaps, nearest = cKDTree(path.sweep[:, [X, Z]]).query(lines)
        poses = path.sweep[nearest]
        is_own = (gaps < _BESIDE) & (np.cos(poses[:, HEADING] - holds["heading"]) > _SAME_WAY)
        is_own &= np.abs(poses[:, Y] - holds["bottom"]) < _ABOVE
        own = np.flatnonzero(is_own)[np.argsort(nearest[is_own], kind="stable")]
        noses = STEP * nearest[own] - path.stock.size[0] / 2 - STEP / 2 - _SHORT
        return cls(noses.tolist(), holds[list(TIMING)][own].tolist())

    def room(self, nose: float, braking_distance: float, time: float) -> float:
        """The metres to the next line that is not green, of those at which it can still stop."""
        for number in range(bisect_right(self.noses, nose + braking_distance - _SHORT), len(self.noses)):
            cycle, offset, green, _ = self.timings[number]
            if (time - offset) % cycle >= green:
                return self.noses[number] - nose
        return np.inf
