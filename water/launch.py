"""Where a boat can be put in."""

import math
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, Geometry, lengths
from terrain.geodesy.mercator import around, ground_scale, true_heading
from terrain.shapes import area_of, contains, polygons_of

_FIRST_SEARCH = 300.0
# Open water around the hull, in metres. The second is a last resort, as on a canal.
_SHORE_CLEARANCES = 4.0, 1.0
# Water that leaves a boat less room than this many hull lengths across is a pond, and is passed over.
_ROOM_TO_TURN = 6.0
_LOOK_AHEAD = 600.0
_HEADINGS = 32


class Launch(NamedTuple):
    point: Floats
    heading: float


def find_launch(
    waters: Callable[[Bounds], list[Geometry]],
    obstacles: Callable[[Bounds], list[Geometry]],
    footprint: Geometry,
    point: Floats,
    length: float,
    reach: float,
) -> Launch | None:
    """The nearest spot within `reach` metres where a hull fits at any heading, facing open water."""
    scale, here = ground_scale(point[1]), shapely.points(point)
    radii = [min(_FIRST_SEARCH, reach)]
    while radii[-1] < reach:
        radii.append(min(4 * radii[-1], reach))
    for clearance, radius in product(_SHORE_CLEARANCES, radii):
        water = area_of(
            shapely.union_all(waters(around(point, radius + _LOOK_AHEAD))).intersection(footprint)
        )
        if not water.is_empty:
            shapely.prepare(water)
            in_the_way = [x for x in obstacles(water.bounds) if water.intersects(x)]
            water = area_of(water.difference(shapely.union_all(in_the_way)))
        room = polygons_of(water.buffer(-(length / 2 + clearance) / scale))
        room = room[shapely.area(room) > (_ROOM_TO_TURN * length / scale) ** 2]
        paths = shapely.shortest_line(room, here)
        if len(room) and shapely.length(paths).min() * scale <= radius:
            spot = shapely.get_coordinates(paths[shapely.length(paths).argmin()])[0]
            return Launch(spot, _towards_open_water(water, spot, scale))
    return None


def _towards_open_water(water: Geometry, spot: Floats, scale: float) -> float:
    angles = np.linspace(0, math.tau, _HEADINGS, endpoint=False)
    directions = np.column_stack([np.sin(angles), np.cos(angles)])
    steps = np.linspace(0, _LOOK_AHEAD / scale, 200)[1:]
    clear = np.cumprod(contains(water, spot + directions[:, None] * steps[:, None]), axis=1).sum(axis=1)
    # Counting the neighbours prefers the middle of an opening to its edge.
    spread = np.clip(1.5 - lengths(directions[:, None] - directions), 0.0, None) ** 2
    return true_heading(spot, directions[(clear * (spread @ clear)).argmax()])
