"""The boxes about stamps that vehicles and people meet."""

import numpy as np

from earth_view.stamps.models import Stamp
from sim.vehicle_types import VehicleType
from terrain.arrays import Records
from terrain.geodesy.frame import FRAME_RADIUS, Frame
from terrain.sampling.boxes import SLAB
from terrain.sampling.colliders import StaticColliders

_SIZES = "half_length", "half_width", "bottom", "top"
SOLID = np.dtype([(name, "f8") for name in ("latitude", "longitude", "heading", "right", "ahead", *_SIZES)])


def colliders_of(rows: Records, frame: Frame) -> StaticColliders:
    """Of `Stamps.solids`, as far as a frame reaches."""
    x, z = frame.to_locals(rows["latitude"].copy(), rows["longitude"].copy())
    is_near = np.hypot(x, z) < FRAME_RADIUS
    rows, x, z, boxes = rows[is_near], x[is_near], z[is_near], np.zeros(is_near.sum(), SLAB)
    if len(rows):
        heading = rows["heading"] - frame.north_offsets(x, z)
        boxes["sin"], boxes["cos"] = sin, cos = np.sin(heading), np.cos(heading)
        boxes["x"] = x + rows["ahead"] * sin + rows["right"] * cos
        boxes["z"] = z + rows["right"] * sin - rows["ahead"] * cos
        for name in _SIZES:
            boxes[name] = rows[name]
    return StaticColliders.of(boxes)


def solid_rows(stamp: Stamp, design: VehicleType) -> Records:
    """Its collision boxes, each reaching down to the ground."""
    pose = stamp.latitude, stamp.longitude, stamp.heading
    outline = np.multiply(design.spec.outline, stamp.scale)
    rows = [
        (*pose, right, ahead, length / 2, width / 2, stamp.altitude, stamp.altitude + top)
        for right, ahead, length, width, top in outline.tolist()
    ]
    return np.array(rows, SOLID)
