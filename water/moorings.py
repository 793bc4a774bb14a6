"""Where boats are moored: stern to the piers and quays of sheltered harbours, and clear of the fairways.

Berths are planned for a whole block of the map at once, and none crosses a block's edge.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import product
from typing import NamedTuple

import mercantile
import numpy as np
import shapely

from terrain.arrays import (
    Bools,
    Bounds,
    Floats,
    Geometry,
    Ints,
    Records,
    leftward,
    lengths,
    repeat_ranges,
    unit,
)
from terrain.caching.stages import Stages, digest_of
from terrain.geodesy.mercator import HALF_WORLD, TileGrid
from terrain.layout import TUNNEL
from terrain.roads.road import Road
from terrain.scenery.parts import chance
from terrain.shapes import area_of, contains, edges_of, polygons_of
from terrain.sources.osm.features import Feature, FeatureKind, is_set
from terrain.sources.osm.source import Queryable
from water.bodies import WaterBodies

# The middle is on the map, and the heading is the bow's. Length and beam are the most that fit, in metres.
BERTH = np.dtype([*((name, "f8") for name in ("x", "y", "heading", "length", "beam")), ("is_taken", "?")])


class _BerthSize(NamedTuple):
    """In metres."""

    length: float
    beam: float
    fairway: float
    """The free water off its bow."""
    least_edge: float
    """Of a pier or a quay."""
    least_piers: int
    """A harbour with fewer has no boat so large."""
    share: float
    """Of the berths that have room for it, so many are of this size."""


_SIZES = (
    _BerthSize(45.0, 9.0, 50.0, 70.0, 10, 0.7),
    _BerthSize(24.0, 6.2, 24.0, 40.0, 6, 0.6),
    _BerthSize(12.6, 4.6, 13.0, 10.0, 0, 0.8),
    _BerthSize(7.0, 2.8, 9.0, 6.0, 0, 1.0),
)
_BLOCK_ZOOM, _CACHED_BLOCKS = 14, 64
_OCCUPANCY = 0.88
# In metres: between a stern and its pier, between two hulls, and to each side of a boat that has left.
_STERN_GAP, _FENDERS, _LEEWAY = 0.8, 1.0, 1.5
# Shelter is the share of some bearings on which land lies within the fetch, seen from the offing, in metres.
_FETCH, _BEARINGS, _OFFING = 400.0, 16, 5.0
# An open coast has a half. So much is needed where the map says that boats moor, by a pier, and by a quay.
_MOORING_SHELTER, _PIER_SHELTER, _QUAY_SHELTER = 0.6, 0.68, 0.85
# Without a marina, a harbour has so many piers within these metres, each with so many metres of edge.
_LEAST_PIERS, _HARBOUR_REACH, _LEAST_PIER_EDGE = 3, 250.0, 30.0
# There, a shore that runs straight for so many metres is a quay.
_QUAY = 25.0
# In metres: a ferry's way to each side of its line, and its room to turn at each end.
_FERRY_WAY, _FERRY_TURN = 16.0, 30.0
# A passage of so many metres is kept from every berth to the rest of its water.
_PASSAGE, _MOST_CLEARINGS = 7.0, 6
_NO_MOORING = {"no", "ferry", "cruise", "commercial"}


class Moorings:
    def __init__(
        self, index: Queryable, waters: WaterBodies, roads: Callable[[Bounds], list[Road]], stages: Stages
    ) -> None:
        self._index, self._waters, self._roads, self._stages = index, waters, roads, stages
        self._block = lru_cache(_CACHED_BLOCKS)(self._plan)

    def within(self, bounds: Bounds) -> Records:
        """The berths whose middles lie in the bounds, as records of `BERTH`."""
        west, south, east, north = bounds
        corners = np.array([(west + 1, 1 - north), (east - 1, -1 - south)]) + HALF_WORLD
        (left, top), (right, bottom) = (corners * (2**_BLOCK_ZOOM / 2 / HALF_WORLD)).astype(int).tolist()
        blocks = product(range(left, right + 1), range(top, bottom + 1))
        berths = np.concatenate([np.zeros(0, BERTH), *(self._block(*block) for block in blocks)])
        x, y = berths["x"], berths["y"]
        return berths[(x >= west) & (x < east) & (y > south) & (y <= north)]

    def _plan(self, x: int, y: int) -> Records:
        block, query = TileGrid(mercantile.Tile(x, y, _BLOCK_ZOOM)), self._index.query
        marinas, piers = (query(kind, block.padded(-1.0)) for kind in (FeatureKind.MARINA, FeatureKind.PIER))
        if not (cores := [feature.shape for feature in (*marinas, *filter(_is_for_boats, piers))]):
            return np.zeros(0, BERTH)
        # A coarser zoom of a vector map has other shapes.
        name = f"moorings/{x}/{y}/{digest_of(*map(shapely.to_wkb, cores))}"
        harbours = partial(self._harbours, block, cores, cores[: len(marinas)])
        return self._stages.of(Moorings).columns(name, lambda: [harbours()])[0]

    def _harbours(self, block: TileGrid, cores: list[Geometry], marinas: list[Geometry]) -> Records:
        inner, scale, query = block.padded(-1.0), block.scale, self._index.query
        area = shapely.box(*shapely.total_bounds(cores)).buffer(_HARBOUR_REACH / scale) & shapely.box(*inner)
        bounds = area.buffer((_FETCH + 2 * _OFFING) / scale).bounds
        piers = query(FeatureKind.PIER, bounds)
        moles = shapely.union_all([x.shape for x in piers if x.tags["man_made"] in ("breakwater", "groyne")])
        basin = shapely.union_all([x.shape for x in self._waters.within(bounds, streams=False)]) - moles
        shapely.prepare(basin)
        roads = [road for road in self._roads(area.bounds) if road.surface != TUNNEL]
        crossing = [x.outline() for x in roads if basin.dwithin(x.line, x.half_width / scale)]
        water = area_of(basin - shapely.union_all([*crossing, *(pier.shape for pier in piers)]))
        quays = _quays(water, basin, area, piers, shapely.union_all(marinas), scale)
        ferries = [_ferry_way(ferry.shape, scale) for ferry in query(FeatureKind.FERRY, area.bounds)]
        return _packed(quays, water, area - shapely.union_all(ferries), scale)


def berth_outlines(berths: Records, scale: float, margin: float = 0.0) -> Geometry:
    """Rectangles that are a margin wider to each side."""
    forward = np.column_stack([np.sin(berths["heading"]), np.cos(berths["heading"])]) / scale
    middles, half = np.column_stack([berths["x"], berths["y"]]), berths["length"][:, None] / 2
    stern, bow = middles - forward * half, middles + forward * half
    side = leftward(forward) * (berths["beam"] / 2 + margin)[:, None]
    return shapely.polygons(np.stack([stern - side, bow - side, bow + side, stern + side], axis=1))


def taken_water(berths: Records, scale: float) -> list[Geometry]:
    """Each row of berths as one area with its pier, so that no route leads between two boats."""
    moored = berths.copy()
    moored["length"] += 2 * _STERN_GAP
    return list(polygons_of(shapely.union_all(berth_outlines(moored, scale, _FENDERS))))


class _Quays(NamedTuple):
    """Straight edges at which boats may lie, with the water on their left."""

    starts: Floats
    ends: Floats
    is_pier: Bools
    piers_near: Ints


def _is_for_boats(pier: Feature) -> bool:
    return pier.tags["man_made"] in ("pier", "quay") and pier.tags.get("mooring") not in _NO_MOORING


def _ferry_way(line: Geometry, scale: float) -> Geometry:
    return line.buffer(_FERRY_WAY / scale, 2) | line.boundary.buffer(_FERRY_TURN / scale, 2)


def _quays(
    water: Geometry,
    basin: Geometry,
    area: Geometry,
    piers: Sequence[Feature],
    marinas: Geometry,
    scale: float,
) -> _Quays:
    starts, ends, _ = edges_of(water.simplify(0.2 / scale))
    metres, middles = lengths(ends - starts) * scale, (starts + ends) / 2
    is_near = (metres > _SIZES[-1].least_edge) & shapely.intersects(area, shapely.points(middles))
    starts, ends, metres, middles = starts[is_near], ends[is_near], metres[is_near], middles[is_near]
    spots, offing = shapely.points(middles), middles + leftward(unit(ends - starts)) * _OFFING / scale

    def near(features: list[Feature], reach: float) -> Ints:
        found = shapely.STRtree([x.shape for x in features]).query(spots, "dwithin", reach / scale)
        return np.bincount(found[0], minlength=len(spots))

    usable = [pier for pier in piers if _is_for_boats(pier)]
    long = [pier for pier in usable if pier.shape.length * scale > _LEAST_PIER_EDGE]
    is_pier, is_barred = near(usable, 0.5) > 0, near([x for x in piers if not _is_for_boats(x)], 0.5) > 0
    is_mooring = near([pier for pier in usable if is_set(pier.tags, "mooring")], 0.5) > 0
    is_harbour, is_marina = near(long, _HARBOUR_REACH) >= _LEAST_PIERS, contains(marinas, offing)
    is_fit = (is_pier | (metres > _QUAY)) & ~is_barred
    shelter, in_doubt = np.zeros(len(spots)), is_fit & (is_harbour | is_mooring) & ~is_marina
    shelter[in_doubt] = _shelter(basin, offing[in_doubt], scale)
    needed = np.select([is_mooring, is_pier], [_MOORING_SHELTER, _PIER_SHELTER], _QUAY_SHELTER)
    is_chosen = is_fit & (is_marina | (shelter >= needed))
    return _Quays(*(x[is_chosen] for x in (starts, ends, is_pier, near(long, _FETCH))))


def _shelter(basin: Geometry, points: Floats, scale: float) -> Floats:
    angles = np.linspace(0, 2 * np.pi, _BEARINGS, endpoint=False)
    tips = points[:, None] + np.column_stack([np.cos(angles), np.sin(angles)]) * _FETCH / scale
    rays = shapely.linestrings(np.stack(np.broadcast_arrays(points[:, None], tips), axis=2).reshape(-1, 2, 2))
    return np.asarray(1 - shapely.contains_properly(basin, rays).reshape(-1, _BEARINGS).mean(axis=1))


def _packed(quays: _Quays, water: Geometry, allowed: Geometry, scale: float) -> Records:
    """Piers go before quays, and large berths before small ones. None lies in the way out of another.

    A berth leaves room for its like on the far side of its fairway. Between piers that are too close for
    that, the smallest have one side.
    """
    shapely.prepare([water, allowed])
    at_piers, ashore = (_Quays(*(x[quays.is_pier == is_pier] for x in quays)) for is_pier in (True, False))
    rounds = [(own, size, size.length) for own in (at_piers, ashore) for size in _SIZES]
    rounds.insert(len(_SIZES), (at_piers, _SIZES[-1], 0.0))
    rows = [_row(*each, water, scale) for each in rounds]
    berths = np.concatenate(rows)
    fairways = np.repeat([size.fairway for _, size, _ in rounds], [len(row) for row in rows])
    hulls, ways = berth_outlines(berths, scale, 0.49 * _FENDERS), _ways_out(berths, fairways, scale)
    is_free = shapely.contains_properly(allowed, hulls) & shapely.contains_properly(water, hulls)
    is_free[is_free] = shapely.contains_properly(water, ways[is_free])
    berths, hulls, ways = berths[is_free], hulls[is_free], ways[is_free]
    tree = shapely.STRtree(hulls)
    pairs = np.hstack([tree.query(hulls, "intersects"), tree.query(ways, "intersects")])
    rivals: list[list[int]] = [[] for _ in berths]
    for earlier, later in np.sort(pairs, axis=0).T.tolist():
        rivals[later].append(earlier)
    kept = set[int]()
    for number, earlier_ones in enumerate(rivals):
        if kept.isdisjoint(earlier_ones):
            kept.add(number)
    return _with_passages(berths[sorted(kept)], water, scale)


def _ways_out(berths: Records, fairways: Floats, scale: float) -> Geometry:
    """The water off each bow. It is wider than the berth, so that a route fits between longer boats."""
    ways, ahead = berths.copy(), (berths["length"] + fairways + _STERN_GAP) / 2 / scale
    ways["x"] += ahead * np.sin(berths["heading"])
    ways["y"] += ahead * np.cos(berths["heading"])
    ways["length"] = fairways - _STERN_GAP
    return berth_outlines(ways, scale, _LEEWAY)


def _row(quays: _Quays, size: _BerthSize, opposite: float, water: Geometry, scale: float) -> Records:
    """The berths of one size that have room for their fairway and `opposite` metres more."""
    metres, pitch = lengths(quays.ends - quays.starts) * scale, size.beam + _FENDERS
    counts = (
        (metres // pitch).astype(int) * (quays.piers_near >= size.least_piers) * (metres > size.least_edge)
    )
    quay, rank = repeat_ranges(counts)
    along = unit(quays.ends - quays.starts)[quay] / scale
    offsets, out = (rank - (counts[quay] - 1) / 2) * pitch, leftward(along)
    sterns = (quays.starts + quays.ends)[quay] / 2 + along * offsets[:, None] + out * _STERN_GAP
    across = shapely.linestrings(
        np.stack([sterns, sterns + out * (size.length + size.fairway + opposite)], axis=1)
    )
    berths, seeds = np.zeros(len(quay), BERTH), np.rint(sterns).astype(np.int64) @ (1, 2**31)
    berths["x"], berths["y"] = (sterns + out * size.length / 2).T
    berths["heading"], berths["length"], berths["beam"] = np.arctan2(*out.T), size.length, size.beam
    berths["is_taken"] = chance(seeds, 1) < _OCCUPANCY
    return berths[(chance(seeds, 2) < size.share) & shapely.contains_properly(water, across)]


def _with_passages(berths: Records, water: Geometry, scale: float) -> Records:
    """Without the berths that cut off a part of the harbour, as two rows that meet at a corner may."""
    if not len(berths):
        return berths
    half = _PASSAGE / 2 / scale
    about = shapely.box(*shapely.total_bounds(berth_outlines(berths, scale))).buffer(
        _HARBOUR_REACH / scale, 1
    )
    pools = polygons_of((water & about).buffer(-half, 1))
    for _ in range(_MOST_CLEARINGS):
        hulls = berth_outlines(berths, scale)
        taken = shapely.union_all(taken_water(berths, scale)).buffer(half, 1)
        cuts = [cut for pool in pools for cut in _shortest_cuts(polygons_of(pool - taken), half)]
        in_the_way = shapely.STRtree(hulls).query(
            np.array(cuts, object), "dwithin", half + 2 * _FENDERS / scale
        )
        if not in_the_way.size:
            break
        berths = np.delete(berths, in_the_way[1])
    return berths


def _shortest_cuts(pieces: Geometry, half: float) -> list[Geometry]:
    """From each piece of a pool that a boat could lie in, to the nearest larger one."""
    large = sorted((x for x in pieces if x.area > (2 * half) ** 2), key=lambda piece: -piece.area)
    return [
        min(shapely.shortest_line(piece, large[:number]), key=shapely.length)
        for number, piece in enumerate(large)
        if number
    ]
