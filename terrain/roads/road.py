"""One way of the road network, as geometry."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry, Ints, leftward, lengths, repeat_ranges, unit
from terrain.layout import BRIDGE, ROAD, RUNWAY, TUNNEL
from terrain.mercator import ground_scale
from terrain.osm.features import Feature, is_set, road_class
from terrain.osm.measures import parse_count
from terrain.roads.lanes import CrossSection, Lane, cross_section
from terrain.world.countries import Country, country_at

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


class Stations(NamedTuple):
    points: Floats
    chainage: Floats
    """Metres along the way."""
    vertices: Ints
    """Which stations are the way's own nodes."""


@dataclass(frozen=True, eq=False)
class Road:
    feature: Feature

    @property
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

    @property
    def half_width(self) -> float:
        """Of the paving, in metres."""
        return self.section.width / 2 + SHOULDER

    @cached_property
    def surface(self) -> int:
        tags = self.feature.tags
        if is_set(tags, "bridge"):
            return BRIDGE
        is_sunk = parse_count(tags.get("layer"), -9, -1) is not None
        is_covered = is_set(tags, "tunnel") or is_set(tags, "covered")
        if is_covered and (is_sunk or tags.get("tunnel", "no") not in _COVERED_WAYS):
            return TUNNEL
        return RUNWAY if self.kind in ("runway", "taxiway") else ROAD

    @property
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
        spans = np.diff(self.points, axis=0)
        metres = lengths(spans) * self.scale
        counts = np.ceil(metres / STATION_SPACING).astype(int)
        span, rank = repeat_ranges(counts)
        points = self.points[span] + spans[span] * (rank / counts[span])[:, None]
        chainage = np.cumsum(np.append(0.0, (metres / counts)[span]))
        return Stations(np.vstack([points, self.points[-1]]), chainage, np.append(0, np.cumsum(counts)))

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

    def outline(self, margin: float = 0.0, *, cap: str = "round") -> Geometry:
        reach = (self.half_width + margin) / self.scale
        return shapely.buffer(self.line, reach, quad_segs=4, cap_style=cap)

    def offset(self, points: Floats, metres: float) -> Floats:
        """Points of the centre line, in order, moved to its left."""
        return points + mitres(points) * (metres / self.scale)

    def lane_points(self, lane: Lane) -> Floats:
        """The lane's centre line, in its direction of travel."""
        points = self.offset(self.points, lane.offset)
        return points[::-1] if lane.direction == "backward" else points


def mitres(points: Floats) -> Floats:
    """At each vertex of a line, the vector to the parallel one unit to its left."""
    normals = leftward(unit(np.diff(points, axis=0)))
    is_ring = len(points) > 2 and bool((points[0] == points[-1]).all())
    before = np.vstack([normals[-1 if is_ring else 0], normals])
    after = np.vstack([normals, normals[0 if is_ring else -1]])
    halfway = unit(before + after)
    result: Floats = halfway / np.maximum((halfway * after).sum(axis=1), 1 / _MITRE_LIMIT)[:, None]
    return result
