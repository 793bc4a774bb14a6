"""OpenStreetMap tags from the attributes of the OpenMapTiles, Shortbread and Protomaps schemas.

A layer's name and its attributes tell the schemas apart, so none has to be named.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from terrain.sources.osm.features import AERIALWAYS, NODE_TAGS, RAILWAYS, ROAD_PROMINENCE, FeatureKind

Attributes: TypeAlias = Mapping[str, Any]
Translated: TypeAlias = dict[str, str]

SEA = {"natural": "sea"}
STREET_NAME = "addr:street"
_PATHS = {"path", "footway", "cycleway", "bridleway", "steps", "pedestrian"}
_ROAD_NAMES = {"minor": "residential", "alley": "service", "driveway": "service", "parking_aisle": "service"}
_WATERWAYS = {"river", "canal", "stream", "ditch", "drain"}
# These name a part of the sea, or are too small or too dry for a boat. So is a basin that is not also water.
_NOT_WATER = {"swimming_pool", "fountain", "glacier", "bay", "strait", "fjord", "playa", "reef"}
_TRUE = (1, "1", "yes", "true")
_COVER_NAMES = {
    "marsh": "wetland",
    "swamp": "wetland",
    "bog": "wetland",
    "ice": "glacier",
    "rock": "bare_rock",
}
_AIRSIDE = {"runway", "taxiway", "apron", "helipad"}
_POINT_KEYS = {
    **dict.fromkeys(("traffic_signals", "give_way", "crossing", "street_lamp", "bus_stop"), "highway"),
    **dict.fromkeys(("station", "halt", "tram_stop", "level_crossing"), "railway"),
    "tree": "natural",
    "lighthouse": "man_made",
}
POINT_LAYERS = ("poi", "pois", "public_transport")
# OpenMapTiles gives this height to a building that has none.
_UNKNOWN_HEIGHT = 5


def _kinds(attributes: Attributes) -> list[str]:
    """From the most specific to the most general."""
    keys = ("subclass", "kind_detail", "pmap:kind_detail", "class", "kind", "pmap:kind")
    return [str(attributes[key]) for key in keys if attributes.get(key)]


def _level(attributes: Attributes) -> Translated:
    tags = {}
    for key, sign in (("bridge", 1), ("tunnel", -1)):
        is_named = attributes.get("brunnel") == key or attributes.get(key) or attributes.get(f"is_{key}")
        if is_named or attributes.get("pmap:level") == sign:
            tags[key] = "yes"
    return tags | {key: str(attributes[key]) for key in ("layer", "name") if attributes.get(key)}


def _road(attributes: Attributes, is_area: bool) -> Translated:
    kinds = [_ROAD_NAMES.get(kind, kind) for kind in _kinds(attributes)]
    if "pier" in kinds:
        return {"man_made": "pier"}
    if "ferry" in kinds and not is_area:
        return {"route": "ferry", **_level(attributes)}
    if not is_area and (track := _track(attributes, kinds)):
        return track
    if airside := next((kind for kind in kinds if kind in _AIRSIDE), None):
        return {"aeroway": airside, **({"area": "yes"} if is_area else _level(attributes))}
    kind = next((kind for kind in kinds if kind in ROAD_PROMINENCE or kind in _PATHS), None)
    if kind is None or is_area or attributes.get("indoor"):
        return {}
    is_link = any(attributes.get(key) for key in ("ramp", "link", "is_link", "pmap:link"))
    tags = {"highway": f"{kind}_link" if is_link and f"{kind}_link" in ROAD_PROMINENCE else kind}
    if attributes.get("oneway"):
        is_reversed = attributes.get("oneway_reverse") or str(attributes["oneway"]) == "-1"
        tags["oneway"] = "-1" if is_reversed else str(attributes["oneway"]).lower()
    if kind in _PATHS and kinds[0] in ("crossing", "sidewalk"):
        tags["footway"] = kinds[0]
    return tags | _copied(attributes, "access", "motorcar", "surface") | _level(attributes)


def _track(attributes: Attributes, kinds: list[str]) -> Translated:
    """Only its most specific kind counts, since a disused line is of the class `rail` too."""
    if kinds and kinds[0] in RAILWAYS:
        return {"railway": kinds[0], **_copied(attributes, "service"), **_level(attributes)}
    return {"aerialway": kinds[0]} if kinds and kinds[0] in AERIALWAYS else {}


def _copied(attributes: Attributes, *keys: str) -> Translated:
    return {key: str(attributes[key]) for key in keys if attributes.get(key)}


def _point(attributes: Attributes, is_area: bool) -> Translated:
    """Shortbread keeps OpenStreetMap's keys, and the other two name only the value."""
    kind = next(iter(_kinds(attributes)), "")
    if kind == "aerialway_station" or (kind == "station" and attributes.get("class") == "aerialway"):
        return {"aerialway": "station"}
    named = {_POINT_KEYS[kind]: kind} if kind in _POINT_KEYS else {}
    return named | _copied(attributes, "man_made", "tower:type")


def _street_name(attributes: Attributes, is_area: bool) -> Translated:
    name = attributes.get("name") or attributes.get("ref")
    return {STREET_NAME: str(name)} if name and not is_area else {}


def _water(attributes: Attributes, is_area: bool) -> Translated:
    kinds = _kinds(attributes)
    tags = _level(attributes) | ({"intermittent": "yes"} if attributes.get("intermittent") in _TRUE else {})
    if not is_area:
        kind = next((kind for kind in kinds if kind in _WATERWAYS), None)
        return {"waterway": kind, **tags} if kind else {}
    # The older Protomaps schema tells the ocean only by its lack of OpenStreetMap's own keys.
    is_bare = attributes.get("pmap:kind") == "water" and attributes.keys().isdisjoint(
        {"natural", "landuse", "waterway"}
    )
    if is_bare or {"ocean", "sea"} & set(kinds):
        return SEA
    if _NOT_WATER & set(kinds) or kinds[-1:] == ["basin"]:
        return {}
    kind = next(filter(None, (attributes.get("water"), attributes.get("waterway"), *kinds)), "water")
    # OpenMapTiles calls a lake whatever has no type, and the other two call it water.
    is_untyped = kind == "water" or attributes.get("class") == "lake"
    is_flowing = {*_WATERWAYS, "riverbank"} & {*kinds, kind}
    typed = {"water": "river"} if is_flowing else {} if is_untyped else {"water": "lake"}
    return {"natural": "water", **typed, **tags}


def _building(attributes: Attributes, is_area: bool) -> Translated:
    kinds = _kinds(attributes)
    if not is_area:
        return {}
    if attributes.get("hide_3d"):
        # The outline of a building whose parts are listed too. Its height is that of the highest.
        return {"building": "yes"}
    rendered = attributes.get("render_height")
    values = {
        "height": attributes.get("height") or (rendered != _UNKNOWN_HEIGHT and rendered),
        "min_height": attributes.get("min_height") or attributes.get("render_min_height"),
        "layer": attributes.get("layer"),
        "building:colour": attributes.get("colour"),
    }
    key = "building:part" if "building_part" in kinds else "building"
    return {key: "roof" if "roof" in kinds else "yes", **{k: str(v) for k, v in values.items() if v}}


def _land(attributes: Attributes, is_area: bool) -> Translated:
    kinds = [_COVER_NAMES.get(kind, kind) for kind in _kinds(attributes)]
    if not (is_area and kinds):
        return {}
    if "parking" in kinds:
        return {"amenity": "parking"}
    if "pier" in kinds or _AIRSIDE & set(kinds):
        return _road(attributes, is_area)
    return {"natural": kinds[0], "landuse": kinds[-1], "leisure": kinds[0]}


_TRANSLATORS: dict[str, Callable[[Attributes, bool], Translated]] = {
    **dict.fromkeys(
        (
            "transportation",
            "streets",
            "roads",
            "aeroway",
            "transit",
            "street_polygons",
            "ferries",
            "aerialways",
        ),
        _road,
    ),
    **dict.fromkeys(POINT_LAYERS, _point),
    **dict.fromkeys(("pier_lines", "pier_polygons"), lambda *_: {"man_made": "pier"}),
    **dict.fromkeys(("water", "waterway", "water_polygons", "water_lines", "physical_line"), _water),
    **dict.fromkeys(("transportation_name", "street_labels"), _street_name),
    "ocean": lambda *_: SEA,
    **dict.fromkeys(("building", "buildings"), _building),
    **dict.fromkeys(("landcover", "landuse", "land", "sites", "natural"), _land),
}
# Points alone make no map.
KNOWN_LAYERS = frozenset(_TRANSLATORS).difference(POINT_LAYERS)

_GROUPS: dict[object, tuple[FeatureKind, ...]] = {
    _road: tuple(
        map(FeatureKind, ("road", "path", "underpass", "pier", "paving", "ferry", "rail", "aerialway"))
    ),
    _point: tuple(NODE_TAGS),
    _street_name: (FeatureKind.STREET_NAME,),
    _water: (FeatureKind.WATER, FeatureKind.SEA, FeatureKind.WATERWAY),
    _building: (FeatureKind.BUILDING, FeatureKind.BUILDING_PART),
    _land: (FeatureKind.COVER, FeatureKind.PAVING, FeatureKind.PIER, FeatureKind.MARINA),
}


def layers_with(kind: FeatureKind) -> list[str]:
    """So that the rest need not be decoded."""
    return [
        name
        for name, translate in _TRANSLATORS.items()
        if kind in _GROUPS.get(translate, (FeatureKind.PIER, FeatureKind.SEA))
    ]


def tags_of(layer: str, attributes: Attributes, is_area: bool) -> Translated:
    return _TRANSLATORS[layer](attributes, is_area)
