"""Ordinary buildings, lined up along the streets wherever there is room."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import shapely
from shapely import Point, Polygon
from shapely.geometry.base import BaseGeometry

from . import grid, layout
from .grid import Points, Raster
from .osm import Feature, Tags
from .roads import HALF_WIDTHS, half_width


class Kind(NamedTuple):
    """A type of building. Lengths are in metres, and each pair is the least and the most."""

    tag: str
    frontage: tuple[float, float]
    depth: tuple[float, float]
    setback: tuple[float, float]
    gap: tuple[float, float]
    levels: tuple[int, int]


APARTMENTS = Kind("apartments", (15, 27), (12, 16), (3.5, 3.5), (0.5, 2), (3, 6))
TERRACE = Kind("terrace", (16, 30), (9, 10.5), (4, 4), (1, 3), (2, 3))
HOUSE = Kind("house", (9, 13), (7.5, 10), (5, 9), (7, 17), (1, 2))
BARN = Kind("barn", (16, 26), (9, 12), (9, 20), (8, 20), (1, 1))

TOWN_CENTRE = layout.town_point(88, 120)
APARTMENT_REACH, TERRACE_REACH = 270.0, 420.0
HAMLET_REACH = 260.0
FARM_SPACING, FARM_REACH = 850.0, 26.0
# Clear ground between a building and a road or water.
CLEARANCE = 2.5
RETRY_STEP = 4.0
STEEPEST_PLOT = 0.22
WING_SHARE, MEASURED_SHARE = 0.35, 0.12
STOREY_HEIGHT = 3.1
LOOKUP_CELL = 50.0


class _Plots:
    """The ground that is already taken."""

    def __init__(self, reserved: BaseGeometry, height: Raster) -> None:
        self._reserved = reserved.buffer(CLEARANCE, quad_segs=2)
        shapely.prepare(self._reserved)
        self._height = height
        self._built: dict[tuple[int, int], list[Polygon]] = defaultdict(list)

    def claim(self, corners: Points) -> Polygon | None:
        """The footprint, now taken, or None where it does not fit."""
        footprint = Polygon(corners)
        if self._reserved.intersects(footprint):
            return None
        column, row = (corners.mean(axis=0) // LOOKUP_CELL).astype(int).tolist()
        cells = product(range(column - 1, column + 2), range(row - 1, row + 2))
        neighbours = [other for cell in cells for other in self._built[cell]]
        if neighbours and shapely.dwithin(footprint, neighbours, 0.4).any():
            return None
        ground = grid.sample(self._height, corners)
        if ground.min() < 1 or np.ptp(ground) > STEEPEST_PLOT * np.sqrt(footprint.area):
            return None
        self._built[column, row].append(footprint)
        return footprint


def raise_buildings(
    roads: list[Feature], reserved: BaseGeometry, height: Raster, rng: np.random.Generator
) -> list[Feature]:
    plots = _Plots(reserved, height)
    farms = _farms(roads)
    buildings: list[Feature] = []
    for road in roads:
        if road.tags["highway"] in HALF_WIDTHS and not {"bridge", "tunnel", "junction"} & road.tags.keys():
            points = shapely.get_coordinates(road.shape)
            kerb = half_width(road)
            for side in (points, points[::-1]):
                buildings += _line_street(side, kerb, plots, lambda spot: _kind_at(spot, farms, rng), rng)
    return buildings


def _farms(roads: list[Feature]) -> BaseGeometry:
    """Farmyards, spaced along the roads that are long enough to leave town."""
    lines = [road.shape for road in roads if road.shape.length > 2 * FARM_SPACING]
    yards = [
        line.interpolate(at) for line in lines for at in np.arange(FARM_SPACING, line.length, FARM_SPACING)
    ]
    return shapely.multipoints(yards).buffer(FARM_REACH) & layout.LOWLAND


def _kind_at(spot: Points, farms: BaseGeometry, rng: np.random.Generator) -> Kind | None:
    if shapely.contains_xy(layout.TOWN, *spot):
        distance = np.hypot(*(spot - TOWN_CENTRE)) + rng.normal(0, 45)
        return APARTMENTS if distance < APARTMENT_REACH else TERRACE if distance < TERRACE_REACH else HOUSE
    if layout.HAMLET.distance(Point(spot)) < HAMLET_REACH:
        return HOUSE if rng.random() < 0.85 else BARN
    if shapely.contains_xy(farms, *spot):
        return HOUSE if rng.random() < 0.4 else BARN
    return None


def _line_street(
    points: Points,
    kerb: float,
    plots: _Plots,
    kind_at: Callable[[Points], Kind | None],
    rng: np.random.Generator,
) -> Iterator[Feature]:
    """Buildings along the left of a street."""
    along, line = grid.stations(points), points[:, 0] + 1j * points[:, 1]
    station = 0.0
    while station < along[-1]:
        start = complex(np.interp(station, along, line))
        kind = kind_at(np.array([start.real, start.imag]))
        if kind is None:
            station += 5 * RETRY_STEP
            continue
        frontage = rng.uniform(*kind.frontage)
        ahead = complex(np.interp(station + frontage, along, line)) - start
        outline = _outline(kind, frontage, rng) + 1j * (kerb + rng.uniform(*kind.setback))
        corners = start + outline * np.exp(1j * np.angle(ahead))
        footprint = plots.claim(np.column_stack([corners.real, corners.imag]))
        if footprint is None:
            station += RETRY_STEP
        else:
            yield Feature(footprint, _tags(kind, rng))
            station += frontage + rng.uniform(*kind.gap)


def _outline(kind: Kind, frontage: float, rng: np.random.Generator) -> Points:
    """Corners as complex numbers: along the street, and back from it."""
    back = 1j * rng.uniform(*kind.depth)
    if kind is HOUSE and rng.random() < WING_SHARE:
        wing, middle = back + 1j * rng.uniform(3, 5), frontage / 2
        return np.array([0, frontage, frontage + back, middle + back, middle + wing, wing])
    return np.array([0, frontage, frontage + back, back])


def _tags(kind: Kind, rng: np.random.Generator) -> Tags:
    levels = rng.integers(*kind.levels, endpoint=True)
    tags = {"building": kind.tag, "building:levels": str(levels)}
    if kind is not APARTMENTS:
        tags["roof:shape"] = "hipped" if kind is HOUSE and rng.random() < 0.3 else "gabled"
    elif rng.random() < MEASURED_SHARE:
        tags["height"] = f"{levels * STOREY_HEIGHT + 1.5:.1f}"
    return tags
