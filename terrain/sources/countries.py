"""Which country a point lies in, by the borders of @rapideditor/country-coder."""

import json
from functools import cache, lru_cache
from typing import NamedTuple

import mercantile
import shapely

from terrain.arrays import Floats, Geometry
from terrain.data_files import DATA
from terrain.geodesy.mercator import TileGrid, to_degrees
from terrain.layout import PHYSICS_ZOOM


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
    countries, borders = _countries()
    found = borders.query(shapely.points(to_degrees(point)), "intersects")
    return countries[found.min()] if len(found) else Country()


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
