"""Where the seas are, to within a few kilometres, by Natural Earth."""

from functools import cache

import numpy as np
import shapely

from terrain.arrays import Bools, Floats, Geometry, bounds_of
from terrain.data_files import DATA
from terrain.geodesy.mercator import from_degrees, to_degrees
from terrain.shapes import contains

# In degrees: about how far the true coast may lie from the generalised one, narrow inlets aside.
COAST_ERROR = 0.08


def _read(name: str) -> Geometry:
    return shapely.from_geojson((DATA / f"{name}.json").read_bytes())


@cache
def enclosed_seas() -> list[Geometry]:
    """Those with no strait to the ocean, which is the Caspian, in map units."""
    return list(shapely.transform(shapely.get_parts(_read("enclosed-seas")), from_degrees))


@cache
def _land() -> Geometry:
    """In degrees. A continent that crosses the antimeridian runs on past -180."""
    return shapely.difference(shapely.make_valid(shapely.get_parts(_read("land"))), _read("enclosed-seas"))


def may_be_sea(points: Floats, margin: float = COAST_ERROR) -> Bools:
    """Whether map points lie at sea, or within so many degrees of it. Under zero, they lie as far out."""
    is_inland, reach = np.zeros(len(points), bool), 2 * max(abs(margin), COAST_ERROR)
    for turn in (-360, 0, 360) if len(points) else ():
        degrees = to_degrees(points) + np.array([turn, 0])
        pieces = shapely.make_valid(shapely.clip_by_rect(_land(), *bounds_of(degrees, reach)))
        for piece in pieces[shapely.area(pieces) > max(margin, 0) ** 2]:
            is_inland |= contains(piece.buffer(-margin, 1), degrees)
    return ~is_inland
