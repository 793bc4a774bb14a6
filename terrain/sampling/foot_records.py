"""A traffic tile's network for pedestrians: straight edges along sidewalks and paths, and across roads."""

import numpy as np

# An edge's `rule`. All but the first lead from kerb to kerb. People have the right of way on a `ZEBRA`, and
# at `LIGHTS` while the cars have red. Elsewhere they wait for a `GAP`.
FOOTPATH, GAP, ZEBRA, LIGHTS = range(4)
# In metres: the unit of an edge's room, and the longest edge.
ROOM_UNIT, LONGEST_CROSSING = 0.05, 32.0
# The unit of an edge's `tilt` and `bulge`.
SHAPE_UNIT = 0.01
# An edge's key is its number, plus this times that of its tile.
EDGES_EACH = 2**20

# `x` and `y` are on the map. One that `leads_out` of its tile goes on at the nearest such node of the next.
FOOT_NODE = np.dtype([("x", "f8"), ("y", "f8"), ("height", "f4"), ("leads_out", "?")])
# `demand` is 1 on a town centre's sidewalk. Nothing is in the way up to `left` and `right` of the edge, and
# no lane within `verge`. People usually walk within `spread` of it. The ground rises to the right by `tilt`,
# and its middle is `bulge` metres above the straight line. At `LIGHTS`, the cars' red begins `red_from`
# seconds after the world's time 0, lasts `red_for`, and comes again every `cycle`.
FOOT_EDGE = np.dtype(
    [
        ("key", "i8"),
        *((name, "i4") for name in ("start", "end")),
        ("demand", "f4"),
        *((name, "u2") for name in ("cycle", "red_from", "red_for")),
        *((name, "i1") for name in ("tilt", "bulge")),
        *((name, "u1") for name in ("left", "right", "verge", "spread", "rule")),
    ]
)
