"""Walls, fences and hedges, in short pieces that follow the ground. The same are drawn and are solid."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import shapely

from terrain.arrays import Bools, Floats, Ints, leftward, lengths, repeat_ranges, unit
from terrain.layout import OUTSIDE, WATER
from terrain.roads import roadbed
from terrain.shapes import segments_of
from terrain.sources.osm.features import Feature
from terrain.sources.osm.measures import parse_length
from terrain.surface.build import Material, Surface
from terrain.surface.buildings import Prism
from terrain.surface.layers import WALKWAY

Ground: TypeAlias = Callable[[Floats], tuple[Ints, Floats]]

# The usual height and thickness. These and all that follow are in metres.
_SIZES = {
    "wall": (1.7, 0.35),
    "city_wall": (6.0, 1.6),
    "retaining_wall": (1.2, 0.4),
    "fence": (1.3, 0.12),
    "hedge": (1.6, 0.9),
    "guard_rail": (0.75, 0.15),
    "jersey_barrier": (0.85, 0.55),
}
_LOWEST, _HIGHEST = 0.2, 30.0
# A barrier is probed in steps, which are then joined into pieces of no more than so many.
_STEP, _STEPS_IN_PIECE = 0.5, 12
_FOOTING = 0.4
# What is left between two gaps is dropped if it is shorter.
_SHORTEST = 1.6
# The ground breaks off where it rises by more in one step, as at a portal.
_CLIFF = 1.2
# Kept clear beside a carriageway, and on either side of a path's middle. Half a step is part of each.
_ROAD_ROOM, _PATH_ROOM = 0.55, 0.9
# A bridge or tunnel takes up this much under its surface, over it, and beside its paving.
_DECK_DEPTH, _HEADROOM, _STRUCTURE_ROOM = 1.1, 4.9, WALKWAY + _ROAD_ROOM
# At a corner, a face moves out by at most this many times as far as elsewhere.
_MITRE_LIMIT = 1.4


class Barriers(NamedTuple):
    """A row for each piece. The second axis is its two ends."""

    ends: Floats
    sideways: Floats
    """From each end to the left face."""
    bottoms: Floats
    grounds: Floats
    tops: Floats
    is_free: Bools
    """Where no other piece joins on."""
    owners: Ints
    """Indices into the features that they were raised from."""

    def only(self, chosen: Bools) -> "Barriers":
        return Barriers._make(values[chosen] for values in self)

    @property
    def solids(self) -> list[Prism]:
        rings = np.concatenate([self.ends - self.sideways, (self.ends + self.sideways)[:, ::-1]], axis=1)
        shapes = shapely.convex_hull(shapely.polygons(rings))
        return list(map(Prism, shapes, self.bottoms.min(axis=1).tolist(), self.tops.max(axis=1).tolist()))


class _Steps(NamedTuple):
    starts: Floats
    ends: Floats
    segments: Ints
    owners: Ints

    def only(self, chosen: Bools) -> "_Steps":
        return _Steps._make(values[chosen] for values in self)


def raise_barriers(
    features: Sequence[Feature], surface: Surface, paths: Sequence[Feature], ground: Ground
) -> Barriers:
    """Those in a tile and a cell around it. `ground` gives surfaces and heights at map points."""
    scale = surface.grid.scale
    heights, reaches = np.reshape([_size(feature) for feature in features], (-1, 2)).T
    steps = _steps(features, surface)
    steps = steps.only(~_is_in_the_way(steps, reaches[steps.owners], surface, paths))
    middles, across = (steps.starts + steps.ends) / 2, leftward(unit(steps.ends - steps.starts))
    across *= reaches[steps.owners, None] / scale
    surfaces, under = ground(np.vstack([steps.starts, steps.ends, middles + across, middles - across]))
    surfaces, under = surfaces.reshape(4, -1), under.reshape(4, -1)
    is_sound = ~np.isin(surfaces, (WATER, OUTSIDE)).any(axis=0) & (np.ptp(under, axis=0) < _CLIFF)
    is_sound[is_sound] = _is_long(steps.only(is_sound), scale)
    steps, under = steps.only(is_sound), under[:, is_sound]

    first, last, piece = _pieces(steps)
    ends, owners = np.stack([steps.starts[first], steps.ends[last]], axis=1), steps.owners[first]
    grounds = np.column_stack([under[0, first], under[1, last]])
    # The foot goes down to where the ground sags most under the straight piece.
    shares = (np.arange(len(piece)) - first[piece] + 0.5) / (last - first + 1)[piece]
    sags = grounds[piece, 0] + np.diff(grounds)[piece, 0] * shares - under[2:].min(axis=0)
    bottoms = grounds - np.maximum.reduceat(sags.clip(min=0), first)[:, None] - _FOOTING
    tops = grounds + heights[owners, None]
    clashes = _meets_structure(steps, reaches[steps.owners], bottoms[piece], tops[piece], surface)
    kept = ~np.logical_or.reduceat(clashes, first)
    ends, owners = ends[kept], owners[kept]
    sideways, is_free = _joints(ends, owners)
    sideways *= reaches[owners, None, None] / scale
    return Barriers(ends, sideways, bottoms[kept], grounds[kept], tops[kept], is_free, owners)


def _size(feature: Feature) -> tuple[float, float]:
    """Its height, and half its thickness."""
    height, thickness = _SIZES[feature.tags["barrier"]]
    return parse_length(feature.tags.get("height"), _LOWEST, _HIGHEST) or height, thickness / 2


def _steps(features: Sequence[Feature], surface: Surface) -> _Steps:
    """Lines are split on the tile's edge, where its neighbour has the same ground."""
    grid = surface.grid
    tile, lines = shapely.box(*grid.bounds), np.array([feature.shape for feature in features], object)
    zones = [tile, shapely.box(*grid.padded(grid.cell)).difference(tile)]
    parts, owners = shapely.get_parts(shapely.intersection(lines[:, None], zones).ravel(), return_index=True)
    starts, ends, part = segments_of(parts)
    counts = np.ceil(lengths(ends - starts) * grid.scale / _STEP).astype(int)
    segment, rank = repeat_ranges(counts)
    near, far = (((rank + end) / counts[segment])[:, None] for end in (0, 1))
    starts, ends = (starts[segment] * (1 - share) + ends[segment] * share for share in (near, far))
    return _Steps(starts, ends, segment, owners[part[segment]] // len(zones))


def _is_in_the_way(steps: _Steps, reaches: Floats, surface: Surface, paths: Sequence[Feature]) -> Bools:
    middles, scale = (steps.starts + steps.ends) / 2, surface.grid.scale
    points = shapely.points(middles)
    footways = shapely.multilinestrings([path.shape for path in paths]) if paths else None
    shapely.prepare([footways, *(shape for shape, _ in surface.roadways)])
    blocks: Bools = shapely.dwithin(footways, points, (reaches + _PATH_ROOM) / scale)
    near = np.flatnonzero(surface.relief.roads(middles).gap < roadbed.REACH)
    for shape, material in surface.roadways:
        room = 0.0 if material == Material.CONCRETE else _ROAD_ROOM
        blocks[near] |= shapely.dwithin(shape, points[near], (reaches[near] + room) / scale)
    return blocks


def _follows(starts: Floats, ends: Floats, owners: Ints) -> Bools:
    """Which stretches begin where the one before them ends."""
    follows = np.zeros(len(starts), bool)
    follows[1:] = (starts[1:] == ends[:-1]).all(axis=1) & (owners[1:] == owners[:-1])
    return follows


def _is_long(steps: _Steps, scale: float) -> Bools:
    run = np.cumsum(~_follows(steps.starts, steps.ends, steps.owners)) - 1
    return np.asarray(np.bincount(run, lengths(steps.ends - steps.starts) * scale)[run] >= _SHORTEST)


def _pieces(steps: _Steps) -> tuple[Ints, Ints, Ints]:
    """The first and last step of each piece, and the piece of each step. A straight run is split evenly."""
    begins = np.flatnonzero(~_follows(steps.starts, steps.ends, steps.segments))
    sizes = np.diff(begins, append=len(steps.starts))
    counts = -(-sizes // _STEPS_IN_PIECE)
    run, rank = repeat_ranges(counts)
    first = begins[run] + rank * sizes[run] // counts[run]
    spans = np.diff(first, append=len(steps.starts))
    return first, first + spans - 1, repeat_ranges(spans)[0]


def _meets_structure(
    steps: _Steps, reaches: Floats, bottoms: Floats, tops: Floats, surface: Surface
) -> Bools:
    clashes, middles = np.zeros(len(reaches), bool), (steps.starts + steps.ends) / 2
    for layer in surface.layers:
        low, high = np.reshape(layer.outline.bounds, (2, 2)) + np.array([[-1], [1]]) * surface.grid.cell
        near = np.flatnonzero(((middles > low) & (middles < high)).all(axis=1))
        if len(near):
            bed = roadbed.Roadbed([layer.profile], surface.relief.joints)(middles[near])
            clashes[near] |= (
                (bed.gap < reaches[near] + _STRUCTURE_ROOM)
                & (tops[near].max(axis=1) > bed.height - _DECK_DEPTH)
                & (bottoms[near].min(axis=1) < bed.height + _HEADROOM)
            )
    return clashes


def _joints(ends: Floats, owners: Ints) -> tuple[Floats, Bools]:
    """At each end, the mitre to a face one unit to the left, and whether the end is free."""
    normals = leftward(unit(ends[:, 1] - ends[:, 0]))
    follows = _follows(ends[:, 0], ends[:, 1], owners)
    is_joined = np.column_stack([follows, np.roll(follows, -1)])
    neighbours = np.stack([np.roll(normals, shift, axis=0) for shift in (1, -1)], axis=1)
    halfway = unit(normals[:, None] + 0.999 * neighbours * is_joined[..., None])
    cosines = (halfway * normals[:, None]).sum(axis=2, keepdims=True)
    return halfway / np.maximum(cosines, 1 / _MITRE_LIMIT), ~is_joined
