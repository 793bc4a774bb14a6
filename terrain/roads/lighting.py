"""Which ways have street lamps, and where along them those fall. Maps have few of the lamps themselves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bools, Floats, Geometry, Ints, leftward, repeat_ranges, unit
from terrain.geodesy.mercator import ground_scales
from terrain.layout import RUNWAY, TUNNEL
from terrain.roads.road import Road
from terrain.sources.osm.features import Feature, Tags, is_set

# A lantern's metres over a main road, a street and a footway.
MAIN_HEIGHT, STREET_HEIGHT, PATH_HEIGHT = 9.0, 7.0, 5.0
# Lamps stand about four times their height apart.
_SPACING = 4.0
_MAIN_CLASSES = ("motorway", "trunk", "primary", "secondary")
# These are lit only where the map says so.
_UNLIT_CLASSES = ("motorway", "motorway_link", "service", "track", "raceway")
_DARK = ("no", "false", "0", "disused")
# In metres. A wider road has lamps on its two sides by turns.
_WIDE = 9.0
# Half the width in metres that is assumed of a pedestrian street, and of any other path.
_PRECINCT_EDGE, _PATH_EDGE = 2.5, 0.9


class LitWay(NamedTuple):
    line: Geometry
    edge: float
    """Metres from the line to the edge of the paving."""
    height: float
    side: int
    """Of its lamps: 1 for the left, -1 for the right, and 0 for both by turns."""
    needs_town: bool
    """Whether it is lit only where it runs through a town."""
    road: Road | None = None


class LampSites(NamedTuple):
    """Spots on the middle lines of ways, beside which lamps belong."""

    ways: Ints
    lines: Geometry
    distances: Floats
    """Along those, in map units."""
    sides: Floats

    def only(self, chosen: Bools | Ints) -> "LampSites":
        return LampSites(self.ways[chosen], self.lines[chosen], self.distances[chosen], self.sides[chosen])

    def points(self, ahead: Floats | float = 0.0) -> Floats:
        """Map points, some map units farther along."""
        found = shapely.line_interpolate_point(self.lines, np.maximum(self.distances + ahead, 0.0))
        points: Floats = shapely.get_coordinates(found)
        return points

    def lefts(self, ahead: Floats | float = 0.0) -> Floats:
        """Unit vectors across the ways."""
        return leftward(unit(self.points(ahead + 0.5) - self.points(ahead - 0.5)))


def lit_ways(roads: Sequence[Road], paths: Sequence[Feature] = ()) -> list[LitWay]:
    """Those that have lamps, or that have them in a town."""
    found = [
        LitWay(road.line, road.half_width, lamp_height(road), _side(road), "lit" not in tags, road)
        for road in roads
        if _may_be_lit(tags := road.feature.tags, road.kind not in _UNLIT_CLASSES and road.is_paved)
        and road.surface not in (RUNWAY, TUNNEL)
        and road.section.lanes
    ]
    for path in paths:
        is_precinct = path.tags["highway"] == "pedestrian"
        is_sidewalk = path.tags.get("footway") in ("sidewalk", "crossing")
        if _may_be_lit(path.tags, is_precinct) and not (is_sidewalk or is_set(path.tags, "bridge")):
            edge = _PRECINCT_EDGE if is_precinct else _PATH_EDGE
            found.append(
                LitWay(path.shape, edge, PATH_HEIGHT, 0 if is_precinct else -1, not is_set(path.tags, "lit"))
            )
    return found


def lamp_height(road: Road) -> float:
    return MAIN_HEIGHT if road.kind.startswith(_MAIN_CLASSES) else STREET_HEIGHT


def lamp_sites(ways: Sequence[LitWay]) -> LampSites:
    """Spread evenly over each whole way, so that every tile finds the same."""
    lines = np.array([way.line for way in ways], object)
    heights, sides = np.reshape([(way.height, way.side) for way in ways], (-1, 2)).T
    spans, scales = shapely.length(lines), ground_scales(shapely.bounds(lines).reshape(-1, 4)[:, :2])
    counts = np.rint(spans * scales / (_SPACING * heights)).astype(int)
    way, rank = repeat_ranges(counts)
    sides = np.where(sides[way] == 0, 1 - 2 * (rank % 2), sides[way])
    return LampSites(way, lines[way], (rank + 0.5) * spans[way] / counts[way], sides)


def _may_be_lit(tags: Tags, is_usual: bool) -> bool:
    return tags["lit"].strip().lower() not in _DARK if "lit" in tags else is_usual


def _side(road: Road) -> int:
    """That of its one sidewalk, or else of the kerb that its traffic keeps to."""
    left, right = road.section.sidewalks
    if road.section.width > _WIDE:
        return 0
    return 1 if (left > right or (left == right and road.keep_left)) else -1
