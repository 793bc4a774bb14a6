"""From named shapes to one entry for each real thing, though a street is mapped in many pieces."""

import math
import sys
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from earth_view.search.kinds import PATH, POND, SETTLEMENTS, STREET, TERRITORIES, Category
from earth_view.search.reader import NamedShape, StreetAddress
from earth_view.search.results import SearchResult
from earth_view.search.settlements import METRES_PER_DEGREE, Settlements
from earth_view.search.spelling import fold, spellings
from terrain.arrays import Geometry

Bounds = tuple[float, float, float, float]

# In metres. Pieces of one name are one thing across a gap such as a roundabout, a square or a bridge.
_GAP = 250.0
# In metres. Many fountains and pools are mapped just as lakes are.
_SMALLEST_LAKE = 100.0
# How closely the middle of an area is found, as a share of its size.
_MIDDLE_TOLERANCE = 0.02


class NameEntry(NamedTuple):
    result: SearchResult
    forms: frozenset[str]
    prominence: float
    around: tuple[str, ...] = ()
    """The settlements that people might say it is in, the likeliest first."""
    houses: tuple[tuple[str, float, float], ...] = ()
    """The number, latitude and longitude of each. An entry that has any stands only for their addresses."""


class _NamePiece(NamedTuple):
    """What is kept of a shape, since all the shapes of a country would fill the memory."""

    name: str
    forms: tuple[str, ...]
    kind: Category
    point: tuple[float, float]
    box: Bounds


class _Row(NamedTuple):
    """Houses whose addresses differ only by the number. A country has millions, so they are kept small."""

    numbers: list[str]
    points: "array[float]"


def entries_of(things: Iterable[NamedShape | StreetAddress], bounds: Bounds) -> Iterator[NameEntry]:
    """Of what lies within the bounds, each with the settlement that it is nearest to."""
    area = _area_of(bounds)
    namesakes: dict[tuple[str, str], list[_NamePiece]] = defaultdict(list)
    rows: dict[StreetAddress, _Row] = defaultdict(lambda: _Row([], array("d")))
    for thing in things:
        if isinstance(thing, StreetAddress):
            row = rows[StreetAddress(thing.street, "", thing.towns, thing.areas, (0.0, 0.0))]
            row.numbers.append(sys.intern(thing.number))
            row.points.extend(thing.point)
        elif not (part := _within(thing.shape, area)).is_empty:
            piece = _NamePiece(thing.name, tuple(thing.forms), thing.kind, _middle(part), part.bounds)
            namesakes[fold(thing.name), _family(thing.kind)].append(piece)
    groups = [group for pieces in namesakes.values() for group in _groups(pieces)]
    settlements = Settlements([_entry(group).result for group in groups if _kind(group).label in SETTLEMENTS])
    for group in groups:
        entry = _entry(group)
        result = entry.result
        around = settlements.around(result, [piece.point for piece in group])
        near = around[0] if around and around[0] != result.name else None
        yield entry._replace(result=result.model_copy(update={"near": near}), around=around)
    for address, row in rows.items():
        yield from _address_entries(address, row, area, settlements)


def _address_entries(
    address: StreetAddress, row: _Row, area: Geometry, settlements: Settlements
) -> Iterator[NameEntry]:
    """One for each settlement that the houses are nearest to, since few maps give each its town."""
    points = np.reshape(row.points, (-1, 2)).round(7)
    inside = np.flatnonzero(shapely.intersects_xy(area, points)).tolist()
    by_town: dict[str | None, list[tuple[str, float, float]]] = defaultdict(list)
    for i, town in zip(inside, settlements.of_each(points[inside]), strict=True):
        by_town[town].append((row.numbers[i], float(points[i, 1]), float(points[i, 0])))
    for town, houses in by_town.items():
        towns, (_, latitude, longitude) = (*address.towns, *filter(None, [town])), houses[0]
        result = SearchResult(
            name=address.street,
            latitude=latitude,
            longitude=longitude,
            kind="address",
            near=next(iter(towns), None),
        )
        around = tuple(dict.fromkeys((*address.towns, *address.areas, *towns)))
        yield NameEntry(result, frozenset(spellings(address.street)), 0.0, around, tuple(houses))


def _area_of(bounds: Bounds) -> Geometry:
    west, south, east, north = bounds
    spans = [(west, east)] if west <= east else [(west, 180.0), (-180.0, east)]
    area = shapely.union_all([shapely.box(start, south, end, north) for start, end in spans])
    shapely.prepare(area)
    return area


def _within(shape: Geometry, area: Geometry) -> Geometry:
    return shape if area.covers(shape) else shapely.make_valid(shape).intersection(area)


def _middle(shape: Geometry) -> tuple[float, float]:
    """On the thing itself: on a winding street, and in a lake but not on its island."""
    if isinstance(shape, shapely.Point):
        return shape.x, shape.y
    largest = max(shapely.get_parts(shape), key=lambda part: (part.area, part.length))
    if largest.area:
        # A degree of longitude is the shorter, and a circle in degrees would slide along a square lake.
        squeeze = math.cos(math.radians(largest.centroid.y))
        true = shapely.transform(largest, lambda points: points * (squeeze, 1))
        circle = shapely.maximum_inscribed_circle(true, _MIDDLE_TOLERANCE * math.sqrt(true.area))
        centre = shapely.get_point(circle, 0)
        return centre.x / squeeze, centre.y
    point = largest.interpolate(0.5, normalized=True) if largest.length else largest
    return point.x, point.y


def _family(kind: Category) -> str:
    """A street may go on as a path, and a town's point lies in a district of its name."""
    if kind.is_site:
        return "site"
    if kind.label == PATH.label:
        return STREET.label
    return "settlement" if kind.label in (*SETTLEMENTS, *TERRITORIES) else kind.label


def _groups(pieces: list[_NamePiece]) -> list[list[_NamePiece]]:
    if len(pieces) == 1:
        return [pieces]
    west, south, east, north = np.transpose([piece.box for piece in pieces])
    up = _GAP / 2 / METRES_PER_DEGREE
    across = up / np.cos(np.radians(south))
    boxes = shapely.box(west - across, south - up, east + across, north + up)
    pairs = shapely.STRtree(boxes).query(boxes)
    count, labels = connected_components(coo_array((np.ones(pairs.shape[1]), tuple(pairs))), directed=False)
    groups: list[list[_NamePiece]] = [[] for _ in range(count)]
    for piece, label in zip(pieces, labels, strict=True):
        groups[label].append(piece)
    return groups


def _kind(pieces: list[_NamePiece]) -> Category:
    return max((piece.kind for piece in pieces), key=lambda kind: kind.prominence)


def _entry(pieces: list[_NamePiece]) -> NameEntry:
    kind = _kind(pieces)
    leading = [piece for piece in pieces if piece.kind == kind]
    corners = np.reshape([piece.box for piece in leading], (-1, 2))
    low, high = corners.min(axis=0), corners.max(axis=0)
    scale = METRES_PER_DEGREE * np.array([math.cos(math.radians(low[1])), 1.0])
    central = min(leading, key=lambda piece: math.hypot(*((piece.point - (low + high) / 2) * scale)))
    longitude, latitude = central.point
    span = math.hypot(*((high - low) * scale))
    if kind.label == "lake" and 0 < span < _SMALLEST_LAKE:
        kind = POND
    result = SearchResult(
        name=central.name,
        latitude=round(latitude, 7),
        longitude=round(longitude, 7),
        kind=kind.label,
        span=round(span) or kind.span or None,
        elevation=kind.elevation,
    )
    return NameEntry(result, frozenset(form for piece in pieces for form in piece.forms), kind.prominence)
