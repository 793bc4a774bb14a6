"""Which country a point lies in, by the borders of @rapideditor/country-coder."""

import json
from functools import cache
from typing import NamedTuple

import shapely

from terrain.arrays import Floats, Geometry
from terrain.data_files import DATA
from terrain.geodesy.mercator import to_degrees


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


@cache
def uses_mph(code: str) -> bool:
    """Whether the country of a two-letter code signs its speed limits in miles per hour."""
    return any(country.uses_mph for country in _countries()[0] if country.code[:2] == code)
