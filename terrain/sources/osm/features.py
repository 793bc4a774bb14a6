"""Map features, and which OpenStreetMap tags make one."""

import math
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple, TypeAlias

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, Geometry
from terrain.sources.osm.measures import parse_count, parse_length

Tags: TypeAlias = Mapping[str, str]


class FeatureKind(StrEnum):
    ROAD = "road"
    PATH = "path"
    UNDERPASS = "underpass"
    """A path in a tunnel or through a building. It is not drawn, and routes on foot take it."""
    STREET_NAME = "street_name"
    """A named line along a street, from vector tiles whose roads have no names of their own."""
    FERRY = "ferry"
    PAVING = "paving"
    PIER = "pier"
    WATER = "water"
    ISLET = "islet"
    WATERWAY = "waterway"
    COURSE = "course"
    """Waterways joined end to end."""
    SEA = "sea"
    COASTLINE = "coastline"
    CLIFF = "cliff"
    BUILDING = "building"
    COVER = "cover"
    BARRIER = "barrier"
    """Always a line, also around an area."""
    GATE = "gate"
    """A node that stops cars, such as a bollard or a locked gate. Its id is the node's."""
    SPOT_HEIGHT = "spot_height"
    """A node whose `ele` is that of the ground."""
    BUILDING_PART = "building_part"
    RAIL = "rail"
    STATION = "station"
    """A node at or near which trains or trams stop."""
    TRAFFIC_CONTROL = "traffic_control"
    """A node of signals, a stop or give-way sign, a crossing or a level crossing. Its id is the node's."""
    LANDMARK = "landmark"
    """A node of something that stands by itself, such as a tree, a lamp, a pylon or a buoy."""
    TREE_ROW = "tree_row"
    POWER_LINE = "power_line"
    AERIALWAY = "aerialway"
    MARINA = "marina"


class Feature(NamedTuple):
    kind: FeatureKind
    id: int
    """The way's or the relation's id."""
    tags: Tags
    shape: Geometry
    """In map units."""
    nodes: tuple[int, ...] = ()
    """For a line, the node id of each vertex."""
    clip: Bounds | None = None
    """The vector tile that it came from. It may go on in the next."""

    @property
    def resolution(self) -> float:
        """In map units: no finer detail of the DEM belongs to it."""
        return (self.clip[2] - self.clip[0]) / 256 if self.clip else 0.0

    @property
    def size(self) -> float:
        """How large it counts as when coarse tiles leave small things out, in map units."""
        return self.prominence or math.sqrt(self.shape.area)

    @property
    def prominence(self) -> float:
        """The size of a line or a landmark, which its tags settle. Zero for an area."""
        if self.kind == FeatureKind.LANDMARK:
            return 0.0 if "natural" in self.tags or "highway" in self.tags else LANDMARK_PROMINENCE
        if self.kind == FeatureKind.ROAD:
            return ROAD_PROMINENCE[road_class(self.tags) or "road"]
        if self.kind == FeatureKind.RAIL:
            return ROAD_PROMINENCE["service" if "service" in self.tags else "tertiary"]
        if self.kind in (FeatureKind.WATERWAY, FeatureKind.COURSE):
            return WATERWAY_PROMINENCE * waterway_width(self.tags)
        return PATH_PROMINENCE if self.kind == FeatureKind.PATH else 0.0


ROAD_PROMINENCE = {
    **dict.fromkeys(("motorway", "trunk", "runway"), 800.0),
    **dict.fromkeys(("primary", "secondary"), 400.0),
    **dict.fromkeys(("tertiary", "motorway_link", "trunk_link", "taxiway"), 200.0),
    **dict.fromkeys(("unclassified", "residential", "road", "primary_link", "secondary_link"), 100.0),
    **dict.fromkeys(("tertiary_link", "living_street", "service", "track", "busway", "raceway"), 40.0),
}
PATH_PROMINENCE = 20.0
# It sets the few towers and buoys apart from the many trees, lamps and stops.
LANDMARK_PROMINENCE = 100.0
# A waterway shows from as far off as a pond this many times its width across.
WATERWAY_PROMINENCE = 20.0
_PATHS = {"footway", "path", "cycleway", "bridleway", "steps", "pedestrian"}

# Widths in metres of what is mapped only as a line.
_WATERWAY_WIDTHS = {"river": 10.0, "canal": 8.0, "stream": 2.0, "ditch": 1.2, "drain": 1.2}
_PIER_WIDTHS = {"pier": 3.0, "quay": 4.0, "breakwater": 6.0, "groyne": 3.0}

# The values of `parking` that mean in the open and on the ground.
_OPEN_AIR_PARKING = {
    "surface",
    "street_side",
    "lane",
    "layby",
    "lay_by",
    "on_kerb",
    "half_on_kerb",
    "shoulder",
}
RAILWAYS = {"rail", "narrow_gauge", "light_rail", "tram", "subway", "funicular", "preserved"}
AERIALWAYS = {"cable_car", "gondola", "mixed_lift", "chair_lift", "drag_lift", "t-bar", "j-bar", "platter"}
# These may share their way with another feature, as a tram does with its street.
_LINE_TAGS = {
    FeatureKind.RAIL: {"railway": RAILWAYS},
    FeatureKind.TREE_ROW: {"natural": {"tree_row"}},
    FeatureKind.POWER_LINE: {"power": {"line", "minor_line"}},
    FeatureKind.AERIALWAY: {"aerialway": AERIALWAYS},
}
_BUOYS = ("lateral", "cardinal", "isolated_danger", "safe_water", "special_purpose")
NODE_TAGS = {
    FeatureKind.STATION: {"railway": {"station", "halt", "stop", "tram_stop"}},
    FeatureKind.TRAFFIC_CONTROL: {
        "highway": {"traffic_signals", "stop", "give_way", "crossing"},
        "railway": {"level_crossing"},
    },
    FeatureKind.LANDMARK: {
        "natural": {"tree"},
        "highway": {"street_lamp", "bus_stop"},
        "power": {"tower", "pole", "generator"},
        "man_made": {"mast", "tower", "communications_tower", "lighthouse"},
        "aerialway": {"pylon", "station"},
        "seamark:type": {"light_major", "light_minor", "mooring", *(f"buoy_{x}" for x in _BUOYS)},
    },
}
_BARRIERS = {"wall", "city_wall", "retaining_wall", "fence", "hedge", "guard_rail", "jersey_barrier"}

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

AREA_KEYS = (
    "building",
    "building:part",
    "natural",
    "landuse",
    "leisure",
    "waterway",
    "amenity",
    "aeroway",
    "man_made",
    "place",
    "barrier",
)
LINE_KEYS = (
    "highway",
    "aeroway",
    "natural",
    "waterway",
    "man_made",
    "route",
    "railway",
    "power",
    "aerialway",
)
NODE_KEYS = ("aeroway", "barrier", "ele", *sorted({key for tags in NODE_TAGS.values() for key in tags}))


def sizes_of(features: Sequence[Feature]) -> Floats:
    """The `size` of each."""
    prominences = np.array([feature.prominence for feature in features])
    return np.where(prominences, prominences, np.sqrt(shapely.area([feature.shape for feature in features])))


def is_set(tags: Tags, key: str) -> bool:
    return tags.get(key, "no") not in ("no", "false", "0")


def road_class(tags: Tags) -> str | None:
    if (value := tags.get("aeroway")) in ROAD_PROMINENCE or (value := tags.get("highway")) in ROAD_PROMINENCE:
        return value
    return None


def is_runway(tags: Tags) -> bool:
    return road_class(tags) == "runway"


def cover_of(tags: Tags) -> str | None:
    values = (tags.get(key, "") for key in ("natural", "landuse", "leisure", "aeroway"))
    return next((_COVER_OF_VALUE[value] for value in values if value in _COVER_OF_VALUE), None)


def waterway_width(tags: Tags) -> float:
    return parse_length(tags.get("width"), 0.5, 500) or _WATERWAY_WIDTHS[tags["waterway"]]


def pier_width(tags: Tags) -> float:
    return parse_length(tags.get("width"), 0.5, 100) or _PIER_WIDTHS[tags["man_made"]]


def is_in_the_open(tags: Tags) -> bool:
    is_covered = is_set(tags, "covered") or is_set(tags, "tunnel") or is_set(tags, "culvert")
    return not (is_covered or _is_underground(tags))


def is_dry(tags: Tags) -> bool:
    """For most of the time, as a salt flat, a wadi or a basin for storm water is."""
    if "intermittent" in tags:
        return is_set(tags, "intermittent")
    is_basin = tags.get("basin") in ("detention", "infiltration")
    is_seasonal = is_set(tags, "seasonal") and len(tags["seasonal"].split(";")) < 3
    return is_basin or is_seasonal or "wadi" in (tags.get("water"), tags.get("waterway"))


def is_water(tags: Tags) -> bool:
    is_outline = (
        tags.get("natural") == "water"
        or tags.get("waterway") in ("riverbank", "dock")
        or tags.get("landuse") == "reservoir"
    )
    return is_outline and is_in_the_open(tags) and not is_dry(tags)


def is_aqueduct(tags: Tags) -> bool:
    """A river with a plain `bridge=yes` is mostly a slip, for the road over it."""
    is_canal = tags.get("waterway") == "canal" and is_set(tags, "bridge")
    return (is_canal or tags.get("bridge") == "aqueduct") and is_in_the_open(tags) and not is_dry(tags)


def is_car_park(tags: Tags) -> bool:
    return tags.get("amenity") == "parking" and tags.get("parking", "surface") in _OPEN_AIR_PARKING


def is_spot_height(tags: Tags) -> bool:
    """A stop or a place often has the height of its village, and a peak or a mast that of its top."""
    is_other = (
        not {"public_transport", "railway", "place"}.isdisjoint(tags) or tags.get("highway") == "bus_stop"
    )
    is_top = tags.get("natural") == "peak" or tags.get("man_made", "survey_point") != "survey_point"
    return "ele" in tags and not (is_other or is_top)


def is_barrier(tags: Tags) -> bool:
    """One on the ground. A building has its own walls, a bridge its parapets, and a road cannot be one."""
    is_other = any(is_set(tags, key) for key in ("building", "indoor", "bridge")) or line_kind(tags) in (
        FeatureKind.ROAD,
        FeatureKind.PATH,
    )
    return tags.get("barrier") in _BARRIERS and is_in_the_open(tags) and not is_other


def line_kind(tags: Tags) -> FeatureKind | None:
    if tags.get("natural") == "coastline":
        return FeatureKind.COASTLINE
    if is_set(tags, "area"):
        return None
    if road_class(tags):
        return FeatureKind.ROAD
    if tags.get("route") == "ferry":
        return FeatureKind.FERRY
    if tags.get("waterway") in _WATERWAY_WIDTHS:
        return FeatureKind.WATERWAY
    if tags.get("highway") in _PATHS:
        return FeatureKind.UNDERPASS if is_set(tags, "tunnel") else FeatureKind.PATH
    return FeatureKind.CLIFF if tags.get("natural") == "cliff" else None


def line_kinds(tags: Tags) -> list[FeatureKind]:
    kinds = [line_kind(tags), FeatureKind.BARRIER if "barrier" in tags and is_barrier(tags) else None]
    return [kind for kind in kinds if kind] + ([] if is_set(tags, "area") else _matching(tags, _LINE_TAGS))


def node_kinds(tags: Tags) -> list[FeatureKind]:
    """Of all generators, only wind turbines show."""
    if tags.get("power") == "generator" and tags.get("generator:source") != "wind":
        return []
    return _matching(tags, NODE_TAGS)


def _matching(tags: Tags, table: Mapping[FeatureKind, Mapping[str, set[str]]]) -> list[FeatureKind]:
    found = [kind for kind, own in table.items() for key in own if key in tags and tags[key] in own[key]]
    return list(dict.fromkeys(found))


def area_kind(tags: Tags) -> FeatureKind | None:
    """A pier is an area even where it is mapped as a line."""
    if _is_underground(tags):
        return None
    if is_set(tags, "building"):
        is_buried = parse_count(tags.get("layer"), -9, -1) and not (
            "height" in tags or "building:levels" in tags
        )
        return None if is_buried else FeatureKind.BUILDING
    if is_water(tags):
        return FeatureKind.WATER
    if tags.get("man_made") in _PIER_WIDTHS:
        return FeatureKind.PIER
    is_airside = tags.get("aeroway") in ("runway", "taxiway") and is_set(tags, "area")
    if is_car_park(tags) or is_airside or tags.get("aeroway") in ("apron", "helipad"):
        return FeatureKind.PAVING
    return FeatureKind.COVER if cover_of(tags) else None


def area_kinds(tags: Tags) -> list[FeatureKind]:
    """An islet may be a wood as well, and a marina water. An islet in the sea is drawn by the coastline."""
    is_islet = tags.get("place") in ("islet", "island") and tags.get("natural") != "coastline"
    others = {
        FeatureKind.ISLET: is_islet,
        FeatureKind.BUILDING_PART: is_set(tags, "building:part") and not _is_underground(tags),
        FeatureKind.PAVING: tags.get("aeroway") == "helipad" and area_kind(tags) == FeatureKind.BUILDING,
        FeatureKind.MARINA: tags.get("leisure") == "marina",
    }
    return [kind for kind in (area_kind(tags), *(kind for kind in others if others[kind])) if kind]


def _is_underground(tags: Tags) -> bool:
    return tags.get("location") == "underground"
