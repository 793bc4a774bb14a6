"""What one world adds to the ground, such as a practice airfield. It changes no tile."""

import math

import numpy as np

from terrain.arrays import Records
from terrain.geodesy.frame import FRAME_RADIUS, Frame, FrameShift


class Decks:
    def __init__(self, frame: Frame, slabs: Records) -> None:
        """`slabs` are of the type `SLAB`, in `frame`."""
        self._own = self._latest = frame, slabs

    def slabs_in(self, frame: Frame) -> Records:
        """Always from its own frame, so that it does not creep as a world's moves."""
        if frame is not self._latest[0]:
            own, slabs = self._own
            anchor = own.to_position(slabs["x"][0], slabs["z"][0])
            is_near = math.hypot(*frame.to_local(**anchor._asdict())) < FRAME_RADIUS
            carried = slabs.copy() if is_near else slabs[:0]
            for slab in carried:
                slab["x"], slab["z"], turn = FrameShift.between(own, frame, slab["x"], slab["z"])
                heading = np.arctan2(slab["sin"], slab["cos"]) + turn
                slab["sin"], slab["cos"] = np.sin(heading), np.cos(heading)
            self._latest = frame, carried
        return self._latest[1]
