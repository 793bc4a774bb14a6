"""Which country a point lies in, by the borders of @rapideditor/country-coder."""

import json
from functools import cache, lru_cache
from typing import NamedTuple

import mercantile
import numpy as np
import shapely

from terrain.arrays import Floats, Geometry
from terrain.data_files import DATA
from terrain.geodesy.mercator import TileGrid, to_degrees
from terrain.layout import PHYSICS_ZOOM

# In map units: the side of the squares whose country is remembered.
_SQUARE = 1000.0


class Country(NamedTuple):
    code: str = ""
    """Of ISO 3166, such as `AT`, or for a part with borders of its own `GB-WLS`. Empty on the high seas."""
    keeps_left: bool = False
    uses_mph: bool = False


@cache
def _countries() -> tuple[list[Country], Geometry]:
    countries = [Country(**fields) for fields in json.loads((DATA / "countries.json").read_bytes())]
    borders = shapely.get_parts(shapely.from_geojson((DATA / "borders.json").read_bytes()))
    return countries, shapely.STRtree(borders)


def country_at(point: Floats) -> Country:
    """At a map point."""
    x, y = point.tolist()
    if country := _country_of_square(x // _SQUARE, y // _SQUARE):
        return country
    countries, borders = _countries()
    found = borders.query(shapely.points(to_degrees(point)), "intersects")
    return countries[found.min()] if len(found) else Country()


@lru_cache(1024)
def _country_of_square(column: float, row: float) -> Country | None:
    """None where a border runs through it. Every road asks, and most are far from one."""
    countries, borders = _countries()
    (west, south), (east, north) = to_degrees(np.add((column, row), [(-0.01,), (1.01,)]) * _SQUARE)
    square = shapely.box(west, south, east, north)
    if not len(found := borders.query(square, "intersects")):
        return None
    return countries[found.min()] if borders.geometries[found.min()].contains(square) else None


def keeps_left_at(*, latitude: float, longitude: float) -> bool:
    """By the middle of the ground tile there, so that the page can tell its cars' side by the tile."""
    return _tile_keeps_left(mercantile.tile(longitude, latitude, PHYSICS_ZOOM, truncate=True))


@lru_cache(1024)
def _tile_keeps_left(tile: mercantile.Tile) -> bool:
    return country_at(TileGrid(tile).centre).keeps_left


@cache
def uses_mph(code: str) -> bool:
    """Whether the country of a two-letter code signs its speed limits in miles per hour."""
    return any(country.uses_mph for country in _countries()[0] if country.code[:2] == code)
