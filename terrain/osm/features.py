"""Map features, and which OpenStreetMap tags make one."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from terrain.arrays import Geometry

Tags: TypeAlias = Mapping[str, str]


class Kind(StrEnum):
    ROAD = "road"
    PATH = "path"
    PAVING = "paving"
    WATER = "water"
    SEA = "sea"
    COASTLINE = "coastline"
    BUILDING = "building"
    COVER = "cover"


class Feature(NamedTuple):
    kind: Kind
    id: int
    """The way's or the relation's id."""
    tags: Tags
    shape: Geometry
    """In map units."""
    nodes: tuple[int, ...] = ()
    """For a line, the node id of each vertex."""


# How large a road counts as when coarse tiles leave small things out, in map units.
ROAD_PROMINENCE = {
    **dict.fromkeys(("motorway", "trunk", "runway"), 800.0),
    **dict.fromkeys(("primary", "secondary"), 400.0),
    **dict.fromkeys(("tertiary", "motorway_link", "trunk_link", "taxiway"), 200.0),
    **dict.fromkeys(("unclassified", "residential", "road", "primary_link", "secondary_link"), 100.0),
    **dict.fromkeys(("tertiary_link", "living_street", "service", "track", "busway", "raceway"), 40.0),
}
PATH_PROMINENCE = 20.0
_PATHS = {"footway", "path", "cycleway", "bridleway", "steps", "pedestrian"}

_COVERS = {
    "forest": ("forest", "wood"),
    "scrub": ("scrub", "orchard", "vineyard"),
    "heath": ("heath", "moor", "fell"),
    "grass": ("grass", "meadow", "grassland", "village_green", "recreation_ground", "aerodrome"),
    "park": ("park", "garden", "golf_course", "pitch", "cemetery", "allotments"),
    "farmland": ("farmland", "farm"),
    "wetland": ("wetland", "mud"),
    "sand": ("beach", "sand", "dune"),
    "rock": ("bare_rock", "scree", "shingle", "quarry"),
    "ice": ("glacier",),
    "residential": ("residential", "farmyard"),
    "industrial": ("industrial", "commercial", "retail", "railway", "port", "harbour", "construction"),
}
_COVER_OF_VALUE = {value: cover for cover, values in _COVERS.items() for value in values}

AREA_KEYS = ("building", "natural", "landuse", "leisure", "waterway", "amenity", "aeroway")
LINE_KEYS = ("highway", "aeroway", "natural")


def is_set(tags: Tags, key: str) -> bool:
    return tags.get(key, "no") not in ("no", "false", "0")


def road_class(tags: Tags) -> str | None:
    return next((tags[key] for key in ("aeroway", "highway") if tags.get(key) in ROAD_PROMINENCE), None)


def cover_of(tags: Tags) -> str | None:
    values = (tags.get(key, "") for key in ("natural", "landuse", "leisure", "aeroway"))
    return next((_COVER_OF_VALUE[value] for value in values if value in _COVER_OF_VALUE), None)


def is_water(tags: Tags) -> bool:
    return (
        tags.get("natural") == "water"
        or tags.get("waterway") in ("riverbank", "dock")
        or tags.get("landuse") == "reservoir"
    ) and not (_is_underground(tags) or is_set(tags, "covered") or is_set(tags, "tunnel"))


def line_kind(tags: Tags) -> Kind | None:
    if tags.get("natural") == "coastline":
        return Kind.COASTLINE
    if is_set(tags, "area"):
        return None
    if road_class(tags):
        return Kind.ROAD
    return Kind.PATH if tags.get("highway") in _PATHS and not is_set(tags, "tunnel") else None


def area_kind(tags: Tags) -> Kind | None:
    if _is_underground(tags):
        return None
    if is_set(tags, "building"):
        return Kind.BUILDING
    if is_water(tags):
        return Kind.WATER
    is_car_park = tags.get("amenity") == "parking" and tags.get("parking", "surface") == "surface"
    is_airside = tags.get("aeroway") in ("runway", "taxiway") and is_set(tags, "area")
    if is_car_park or is_airside or tags.get("aeroway") in ("apron", "helipad"):
        return Kind.PAVING
    return Kind.COVER if cover_of(tags) else None


def _is_underground(tags: Tags) -> bool:
    return tags.get("location") == "underground"
