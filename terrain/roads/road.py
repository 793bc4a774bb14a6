"""One way of the road network, as geometry."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, Geometry, Ints, leftward, lengths, unit
from terrain.geodesy.mercator import ground_scale
from terrain.layout import BRIDGE, ROAD, RUNWAY, TUNNEL
from terrain.roads.kerbside import parking_beside
from terrain.roads.lanes import CrossSection, Lane, cross_section
from terrain.roads.tapers import Taper, insets, may_taper, taper_to, traffic_edges
from terrain.sources.countries import Country, country_at
from terrain.sources.osm.features import Feature, Tags, is_set, road_class
from terrain.sources.osm.measures import parse_count

# Metres between the stations at which a road's height is settled.
STATION_SPACING = 6.0
SHORTEST_EDGE = 0.2
# Paving beyond the outer lanes, in metres.
SHOULDER = 0.35
_UNPAVED = {"unpaved", "gravel", "fine_gravel", "compacted", "dirt", "ground", "earth", "grass", "sand"}
# These pass through or under something without leaving the ground, unless their layer is under it.
_COVERED_WAYS = {"no", "building_passage", "avalanche_protector", "covered"}
# An offset corner moves out by at most this many times the offset.
_MITRE_LIMIT = 1.5
# In metres. A lane would fold back on the inside of a bend, if it had another point this near.
_CLEAR_OF_BEND = 3.0
# The cosine of the sharpest bend at which one road still goes on as another.
_ONWARD = 0.5


class Stations(NamedTuple):
    points: Floats
    chainage: Floats
    """Metres along the way."""
    vertices: Ints
    """Which stations are the way's own nodes."""


@dataclass(frozen=True, eq=False)
class Road:
    feature: Feature
    neighbours: "Callable[[Bounds], list[Road]] | None" = None
    """Finds the roads that it may go on as. Without that, it has no tapers."""
    is_railway: ClassVar[bool] = False

    @cached_property
    def key(self) -> tuple[int, int]:
        """Unique also among the pieces of a way that lacks some nodes."""
        return self.feature.id, self.feature.nodes[0]

    @property
    def line(self) -> Geometry:
        return self.feature.shape

    @cached_property
    def points(self) -> Floats:
        points: Floats = shapely.get_coordinates(self.line)
        return points

    @cached_property
    def scale(self) -> float:
        return ground_scale(self.points[len(self.points) // 2, 1])

    @cached_property
    def kind(self) -> str:
        return road_class(self.feature.tags) or "road"

    @cached_property
    def country(self) -> Country:
        return country_at(self.points[len(self.points) // 2])

    @cached_property
    def keep_left(self) -> bool:
        side = self.feature.tags.get("driving_side")
        return side == "left" if side in ("left", "right") else self.country.keeps_left

    @cached_property
    def section(self) -> CrossSection:
        return cross_section(self.feature.tags, keep_left=self.keep_left)

    @cached_property
    def half_width(self) -> float:
        """Of the paving, in metres."""
        return self.section.width / 2 + SHOULDER

    @cached_property
    def surface(self) -> int:
        return surface_of(self.feature.tags)

    @cached_property
    def is_on_ground(self) -> bool:
        return self.surface not in (BRIDGE, TUNNEL)

    @property
    def is_paved(self) -> bool:
        return self.feature.tags.get("surface", "dirt" if self.kind == "track" else "") not in _UNPAVED

    @cached_property
    def level(self) -> tuple[int, int]:
        """Sorts crossing roads from the bottom up: tunnels by layer, the ground, then bridges by layer."""
        side = {BRIDGE: 1, TUNNEL: -1}.get(self.surface, 0)
        return side, side and (parse_count(self.feature.tags.get("layer"), -9, 9) or side)

    @property
    def is_open(self) -> bool:
        return any(lane.for_cars for lane in self.section.lanes)

    @property
    def is_single_track(self) -> bool:
        return all(lane.direction == "both" for lane in self.section.lanes if lane.for_cars)

    @cached_property
    def stations(self) -> Stations:
        # A block has thousands of roads, so this keeps to the NumPy calls that cost least.
        nodes = self.points
        spans = nodes[1:] - nodes[:-1]
        metres = lengths(spans) * self.scale
        counts = np.ceil(metres / STATION_SPACING).astype(int)
        span, vertices = np.arange(len(spans)).repeat(counts), np.zeros(len(nodes), int)
        counts.cumsum(out=vertices[1:])
        shares = (np.arange(len(span)) - vertices[span]) / counts[span]
        points, chainage = np.empty((len(span) + 1, 2)), np.zeros(len(span) + 1)
        points[:-1], points[-1] = nodes[span] + spans[span] * shares[:, None], nodes[-1]
        (metres / counts)[span].cumsum(out=chainage[1:])
        return Stations(points, chainage, vertices)

    def at(self, chainage: Floats) -> Floats:
        """Map points of the centre line."""
        return np.column_stack(
            [np.interp(chainage, self.stations.chainage, c) for c in self.stations.points.T]
        )

    def beside(self, chainage: Floats, metres: float) -> Floats:
        """Map points to the left of the centre line."""
        spans = np.diff(self.points, axis=0)
        span = np.searchsorted(self.stations.chainage[self.stations.vertices[1:-1]], chainage)
        return self.at(chainage) + leftward(unit(spans[span])) * (metres / self.scale)

    @cached_property
    def tapers(self) -> list[Taper]:
        """At each end where it goes on as one narrower road. Lanes that end at a junction are for turning."""
        found, length = [], self.stations.chainage[-1] if may_taper(self.section) else 0.0
        for end in (0, -1) if length else ():
            if onward := self._onward(end):
                parks = [bool(parking_beside(self.feature.tags, side)) for side in ("left", "right")]
                other, vertex = onward
                span = length / 2, -end * length
                found.append(taper_to(self.section, other.section, vertex == end, parks, span))
        return [taper for taper in found if taper]

    @cached_property
    def spine(self) -> Stations:
        """Its nodes, and the points between them at which tapers begin."""
        nodes = self.stations.chainage[self.stations.vertices]
        more = {x.wide for x in self.tapers if np.abs(nodes - x.wide).min() > _CLEAR_OF_BEND}
        rows, added = np.searchsorted(nodes, sorted(more)), np.array(sorted(more))
        chainage = np.insert(nodes, rows, added)
        points = np.insert(self.points, rows, self.at(added), axis=0)
        return Stations(points, chainage, np.arange(len(nodes)) + np.searchsorted(added, nodes))

    def outline(self, margin: float = 0.0, *, cap: str = "round") -> Geometry:
        reach = (self.half_width + margin) / self.scale
        return shapely.buffer(self.line, reach, quad_segs=4, cap_style=cap)

    def offset(self, points: Floats, metres: Floats | float) -> Floats:
        """Points of the centre line, in order, moved to its left."""
        moved: Floats = points + mitres(points) * (np.reshape(metres, (-1, 1)) / self.scale)
        return moved

    def lane_offsets(self, lane: Lane, chainage: Floats) -> Floats | float:
        """Return the metres by which a lane lies to the left of the way."""
        if not self.tapers:
            return lane.offset
        left, right = np.array(traffic_edges(self.section))[:, None] - insets(self.tapers, chainage)
        offsets: Floats = np.clip(lane.offset, lane.width / 2 - right, left - lane.width / 2)
        return offsets

    def lane_points(self, lane: Lane) -> Floats:
        """The lane's centre line, in its direction of travel."""
        if self.tapers:
            points = self.offset(self.spine.points, self.lane_offsets(lane, self.spine.chainage))
        else:
            points = self.offset(self.points, lane.offset)
        return points[::-1] if lane.direction == "backward" else points

    def _onward(self, end: int) -> "tuple[Road, int] | None":
        """The one road that carries on from an end, with its own end there. Driveways do not count."""
        (x, y), node = self.points[end], self.feature.nodes[end]
        met = [
            other
            for other in (self.neighbours((x, y, x, y)) if self.neighbours else ())
            if other.key != self.key and node in other.feature.nodes
        ]
        streets = [other for other in met if other.kind not in ("service", "track")] or met
        if len(streets) != 1 or node not in (nodes := streets[0].feature.nodes)[:: len(nodes) - 1]:
            return None
        other, vertex = streets[0], 0 if nodes[0] == node else -1
        own, its = (
            unit(road.points[1 if at == 0 else -2] - (x, y)) for road, at in ((self, end), (other, vertex))
        )
        return (other, vertex) if own @ its < -_ONWARD else None


def surface_of(tags: Tags) -> int:
    if is_set(tags, "bridge"):
        return BRIDGE
    if is_set(tags, "tunnel") or is_set(tags, "covered"):
        is_sunk = parse_count(tags.get("layer"), -9, -1) is not None
        if is_sunk or tags.get("tunnel", "no") not in _COVERED_WAYS:
            return TUNNEL
    return RUNWAY if road_class(tags) in ("runway", "taxiway") else ROAD


def mitres(points: Floats) -> Floats:
    """At each vertex of a line, the vector to the parallel one unit to its left."""
    normals = leftward(unit(np.diff(points, axis=0)))
    is_ring = len(points) > 2 and bool((points[0] == points[-1]).all())
    before = np.vstack([normals[-1 if is_ring else 0], normals])
    after = np.vstack([normals, normals[0 if is_ring else -1]])
    halfway = unit(before + after)
    result: Floats = halfway / np.maximum((halfway * after).sum(axis=1), 1 / _MITRE_LIMIT)[:, None]
    return result
