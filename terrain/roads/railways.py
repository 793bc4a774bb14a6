"""Railway tracks. Each is a road without lanes, and so is graded, bridged and tunnelled as roads are."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import bounds_of
from terrain.layout import TUNNEL
from terrain.roads.lanes import CrossSection
from terrain.roads.road import Road, surface_of
from terrain.sources.osm.features import Feature, FeatureKind, is_set
from terrain.sources.osm.measures import parse_count


class RailStandard(NamedTuple):
    """What one kind of line is built to. Lengths are in metres."""

    gauge: float
    formation: float
    """The width of one track's bed. Those of a double track overlap, and so become one."""
    usual_grade: float
    steepest_grade: float
    """Vector tiles do not say which narrow-gauge line has a rack, so those may be as steep as one."""
    stiffness: float
    """Bumps shorter than about 2π times this are smoothed away."""


RAIL_STANDARDS = {
    "rail": RailStandard(1.435, 4.8, 0.02, 0.045, 60.0),
    "subway": RailStandard(1.435, 4.2, 0.04, 0.06, 35.0),
    "light_rail": RailStandard(1.435, 4.2, 0.04, 0.1, 30.0),
    "narrow_gauge": RailStandard(1.0, 3.8, 0.05, 0.25, 30.0),
    "tram": RailStandard(1.435, 3.2, 0.1, 0.16, 14.0),
    "rack": RailStandard(1.0, 3.8, 0.25, 0.5, 20.0),
    "funicular": RailStandard(1.0, 3.2, 0.8, 1.2, 14.0),
}
# In millimetres: from a park railway to Brunel's.
_GAUGES = (381, 2140)
# A tram line is paved if most of it runs within this many metres of a street's kerb.
_STREET_REACH = 8.0
_WIDEST_STREET = 30.0


class RailTrack(Road):
    """One pair of rails. Its `neighbours` are the roads about it."""

    is_railway = True

    @cached_property
    def key(self) -> tuple[int, int]:
        """A street and its tram line may be one way."""
        return self.feature.id, ~self.feature.nodes[0]

    @cached_property
    def kind(self) -> str:
        tags = self.feature.tags
        if is_set(tags, "rack") and tags["railway"] != "funicular":
            return "rack"
        return tags["railway"] if tags["railway"] in RAIL_STANDARDS else "rail"

    @property
    def standard(self) -> RailStandard:
        return RAIL_STANDARDS[self.kind]

    @cached_property
    def gauge(self) -> float:
        millimetres = parse_count(self.feature.tags.get("gauge", "").partition(";")[0], *_GAUGES)
        return millimetres / 1000 if millimetres else self.standard.gauge

    @cached_property
    def section(self) -> CrossSection:
        return CrossSection(self.standard.formation, (), True)

    @cached_property
    def half_width(self) -> float:
        return self.standard.formation / 2

    @cached_property
    def is_paved(self) -> bool:
        """Whether its rails lie in paving, and not on sleepers."""
        if "embedded" in self.feature.tags:
            return is_set(self.feature.tags, "embedded")
        if self.kind != "tram" or not self.neighbours:
            return False
        streets = self.neighbours(bounds_of(self.points, _WIDEST_STREET / self.scale))
        reaches = np.array([(x.half_width + _STREET_REACH) / x.scale for x in streets])
        stations = shapely.STRtree(shapely.points(self.stations.points))
        near = stations.query(np.array([x.line for x in streets], object), "dwithin", reaches)[1]
        return 2 * len(np.unique(near)) > len(self.stations.points)


def is_built(rail: Feature) -> bool:
    """A metro's tunnels are left out. They join up under a whole city, and no one could see them."""
    is_underground = surface_of(rail.tags) == TUNNEL and rail.tags["railway"] == "subway"
    is_untunnelled = rail.tags.get("location") == "underground" and surface_of(rail.tags) != TUNNEL
    return len(rail.nodes) > 1 and not (is_underground or is_untunnelled)


def way_of(feature: Feature) -> Road:
    return RailTrack(feature) if feature.kind == FeatureKind.RAIL else Road(feature)
