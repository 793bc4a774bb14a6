"""What the tags of a signal, a sign or a crossing mean."""

from typing import Literal, NamedTuple

from terrain.roads.graph import Arm
from terrain.roads.road import Road
from terrain.sources.osm.features import Feature, Tags

_FOR_PEOPLE = {"pedestrian_crossing", "pedestrian", "crossing", "cyclist_crossing"}
_LINES = {"lines", "dashes", "dots"}
# Here a crossing with lights has two dotted lines, since stripes would give people the right of way.
_NO_STRIPES_AT_LIGHTS = {"DE", "GB", "IE", "NL", "AU", "NZ"}
_MARKED = {"zebra", "marked", "uncontrolled"}

CrossingPaint = Literal["stripes", "lines"]


class MappedControl(NamedTuple):
    """A node of signals, a sign or a crossing, on one of the roads through it."""

    feature: Feature
    road: Road
    chainage: float

    @property
    def kind(self) -> str:
        return self.feature.tags.get("highway", "")

    @property
    def is_signal(self) -> bool:
        return self.kind == "traffic_signals" or (self.kind == "crossing" and _has_lights(self.feature.tags))

    @property
    def is_for_people(self) -> bool:
        """Whether it is a signal at a crossing."""
        tags = self.feature.tags
        return self.is_signal and (_has_lights(tags) or tags.get("traffic_signals") in _FOR_PEOPLE)

    @property
    def paint(self) -> CrossingPaint | None:
        """How the road is marked for people to cross it here."""
        tags, country = self.feature.tags, self.road.country.code[:2]
        markings, kind = tags.get("crossing:markings", "").split(":")[0], tags.get("crossing")
        if not (self.kind == "crossing" or self.is_for_people or kind in _MARKED) or markings == "no":
            return None
        if markings in _LINES:
            return "lines"
        if markings == "zebra" or tags.get("crossing_ref") == "zebra":
            return "stripes"
        if self.is_signal:
            return "lines" if country in _NO_STRIPES_AT_LIGHTS else "stripes"
        # In the British Isles most crossings are no more than a dropped kerb.
        is_usual = kind in _MARKED or (kind is None and country not in ("GB", "IE"))
        return "stripes" if is_usual or markings else None

    def governs(self, step: int) -> bool | None:
        """Whether it is for the traffic along its way (1) or against it (-1). None if that is unknown."""
        if not Arm(self.road, 0, step).lanes:
            return False
        if not Arm(self.road, 0, -step).lanes:
            return True
        tags = {} if self.kind == "crossing" else self.feature.tags
        direction = tags.get(f"{self.kind}:direction") or tags.get("direction")
        if direction in ("forward", "backward"):
            return (direction == "forward") == (step > 0)
        return True if direction == "both" else None


def _has_lights(tags: Tags) -> bool:
    if "crossing:signals" in tags:
        return tags["crossing:signals"] == "yes"
    return tags.get("crossing") in ("traffic_signals", "pelican", "toucan")
