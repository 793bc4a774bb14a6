"""What tile builders and samplers agree on."""

from typing import Final

# Physics reads tiles of this zoom only, so results never depend on what the page has streamed in.
PHYSICS_ZOOM: Final = 15
# Cells along a tile's side: 19 m each at the equator, 9 m in the Faroes.
CELL_BITS: Final = 6
CELLS: Final = 1 << CELL_BITS
# Where the Web-Mercator quadtree ends.
MAX_LATITUDE: Final = 85.0511287798

# Currents are stored in steps of this many m/s.
CURRENT_STEP: Final = 0.02

# What lies at a point.
TERRAIN: Final = 0
ROAD: Final = 1
RUNWAY: Final = 2
WATER: Final = 3
BRIDGE: Final = 4
TUNNEL: Final = 5
SURFACE_NAMES: Final = ("terrain", "road", "runway", "water", "bridge", "tunnel")
# Beyond the place's data. Unlike LOADING, waiting does not help.
OUTSIDE: Final = -1
LOADING: Final = -2
# A cell that an outline runs through: its triangles are listed one by one.
CUT: Final = -3
