"""How tall a building is, by its tags or else by a guess."""

from terrain.sources.osm.features import Tags
from terrain.sources.osm.measures import parse_length

STOREY = 3.0
_STOREYS_BY_TYPE = {
    **dict.fromkeys(("garage", "garages", "shed", "hut", "carport", "boathouse", "greenhouse"), 0.9),
    **dict.fromkeys(("bungalow", "cabin", "kiosk", "service"), 1.0),
    **dict.fromkeys(("industrial", "warehouse", "hangar", "school", "commercial", "public"), 3.0),
    **dict.fromkeys(("apartments", "office", "hotel", "hospital", "church", "cathedral"), 4.0),
    "roof": 1.9,
}
# An untyped building is given one storey under this area in m², two over it, and three over ten times it.
_HOUSE_AREA = 55.0


def building_height(tags: Tags, area: float) -> float:
    """Metres, for a footprint of `area` square metres."""
    return tagged_height(tags) or usual_height(tags, area)


def tagged_height(tags: Tags) -> float | None:
    if "height" in tags and (height := parse_length(tags["height"], 1, 1000)):
        return height
    storeys = "building:levels" in tags and parse_length(tags["building:levels"], 0.5, 200)
    return STOREY * storeys if storeys else None


def usual_height(tags: Tags, area: float) -> float:
    by_size = 1 + (area > _HOUSE_AREA) + (area > 10 * _HOUSE_AREA)
    return STOREY * _STOREYS_BY_TYPE.get(tags.get("building", ""), by_size)
