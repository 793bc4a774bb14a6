"""A tile's stretches, joined up and cut down to as few straight edges as follow them."""

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import cKDTree

from terrain.arrays import Bools, Floats, Ints, Records, cross, lengths, unit
from terrain.footpaths.lines import CROSSING, MARKED_CROSSING, PRECINCT, RAISED, SIDEWALK, SPACING, STATION
from terrain.footpaths.probing import Prober
from terrain.footpaths.stretches import OFF_ROAD, Stretches, metres_apart
from terrain.geodesy.mercator import TileGrid
from terrain.sampling.foot_records import (
    EDGES_EACH,
    FOOT_EDGE,
    FOOT_NODE,
    FOOTPATH,
    GAP,
    LIGHTS,
    LONGEST_CROSSING,
    ROOM_UNIT,
    SHAPE_UNIT,
    ZEBRA,
)
from terrain.sampling.resident_tiles import tile_key
from terrain.sampling.traffic_tile import LEVEL_HEIGHT

# In metres: how far an edge may stray from its line, across and in height. It spans at most so many points.
_STRAY, _HEIGHT_STRAY, _MOST_POINTS = 0.2, 0.06, 20
# Stretches are linked where they come within these metres, across and in height, once in so many points.
_LINK, _LINK_HEIGHT, _LINK_EVERY = 1.7, 0.45, 25
# Nodes within this many metres are one.
_SAME_NODE = 0.3
# Where a sidewalk dips into a lane, as at a tight corner, it is a crossing if it does so for no more metres.
_LONGEST_DIP = 8.0
# A crossing's line may be this many times as long as its edge.
_STRAIGHT = 1.02
# A piece of the network that is shorter than this many metres has nowhere to go.
_SMALLEST_PIECE = 60.0
# In metres: how far from its edge people walk on a sidewalk, on a crossing and in a pedestrian street.
_SPREAD, _CROSSING_SPREAD, _PRECINCT_SPREAD = 0.5, 1.1, 2.4
# A stop line within the first of these metres holds a crossing's cars. Within the second of one with lights,
# stripes give no right of way.
_BY_LINE, _BY_LIGHTS = 12.0, 25.0
# The sine of the angle within which a line holds the cars that pass a crossing.
_ACROSS = 0.8


def foot_network(
    grid: TileGrid, stretches: Stretches, prober: Prober, lines: Records
) -> tuple[Records, Records]:
    """Return a tile's `FOOT_NODE`s and `FOOT_EDGE`s. `lines` are its stop lines."""
    links = _links(stretches, prober, grid.scale)
    spans = _spans(stretches, links, grid.scale)
    is_short = metres_apart(stretches, links, grid.scale) < _SAME_NODE
    edges = np.concatenate([_along(stretches, spans), _between(stretches, links[~is_short])])
    _give_rules(edges, stretches, lines[lines["cycle"] > 0], grid.scale)
    pieces = _pieces(links[is_short], len(stretches.points))
    merged = np.unique(pieces, return_index=True)[1][pieces]
    edges["start"], edges["end"] = merged[edges["start"]], merged[edges["end"]]
    leads_out = np.isin(np.arange(len(merged)), merged[stretches.leads_out])
    edges = _without_scraps(edges[edges["start"] != edges["end"]], stretches, leads_out, grid.scale)
    rows, ends = np.unique([edges["start"], edges["end"]], return_inverse=True)
    edges["start"], edges["end"] = ends.reshape(2, -1)
    edges["key"] = tile_key(grid.tile.x, grid.tile.y) * EDGES_EACH + np.arange(len(edges))
    nodes = np.zeros(len(rows), FOOT_NODE)
    (nodes["x"], nodes["y"]), nodes["height"] = stretches.points[rows].T, stretches.probes["height"][rows]
    nodes["leads_out"] = leads_out[rows]
    return nodes, edges


def _links(stretches: Stretches, prober: Prober, scale: float) -> Ints:
    """The pairs of points at which one can step from a stretch to another."""
    rows, heights = np.flatnonzero(~stretches.is_on_road), stretches.probes["height"]
    pairs = rows[cKDTree(stretches.points[rows]).query_pairs(_LINK / scale, output_type="ndarray")]
    numbers, apart = stretches.numbers[pairs], np.ptp(stretches.chainage[pairs], axis=1)
    is_other = (numbers[:, 0] != numbers[:, 1]) | (apart > 3 * _LINK)
    pairs = pairs[is_other & (np.ptp(heights[pairs], axis=1) < _LINK_HEIGHT)]
    halfway = np.zeros(len(pairs), STATION)
    starts, ends = stretches.points[pairs.T]
    halfway["point"], halfway["ahead"] = (starts + ends) / 2, unit(ends - starts)
    halfway["ahead"][(starts == ends).all(axis=1)] = 0, 1
    halfway["kind"] = np.where((stretches.kinds[pairs] == RAISED).all(axis=1), RAISED, CROSSING)
    probes, metres = prober(halfway), metres_apart(stretches, pairs, scale)
    is_free = (probes["shift"] == 0) & (np.abs(probes["height"] - heights[pairs[:, 0]]) < _LINK_HEIGHT)
    pairs, metres = (x[is_free | (metres < _SAME_NODE)] for x in (pairs, metres))
    pairs = pairs[np.lexsort((*pairs.T, metres))]
    places = np.column_stack([stretches.numbers[pairs], pairs[:, 0] // _LINK_EVERY])
    return np.asarray(pairs[np.sort(np.unique(places, axis=0, return_index=True)[1])])


def _spans(stretches: Stretches, links: Ints, scale: float) -> Ints:
    """The first and last point of each edge along a stretch."""
    is_on_road, numbers = stretches.is_on_road, stretches.numbers
    is_break = (np.diff(numbers) != 0) | is_on_road[1:] | is_on_road[:-1]
    is_node = np.append(True, is_break) | np.append(is_break, True) | stretches.leads_out
    is_node[links] = is_node[::_MOST_POINTS] = True
    for shape, stray in (
        (stretches.points * scale, _STRAY),
        (np.column_stack([stretches.chainage, stretches.probes["height"]]), _HEIGHT_STRAY),
    ):
        is_node[_corners(shape, np.flatnonzero(is_node), stray)] = True
    nodes = np.flatnonzero(is_node & ~is_on_road)
    spans = np.column_stack([nodes[:-1], nodes[1:]])
    spans = spans[numbers[spans[:, 0]] == numbers[spans[:, 1]]]
    metres, walked = metres_apart(stretches, spans, scale), np.ptp(stretches.chainage[spans], axis=1)
    longest = np.where(stretches.kinds[spans[:, 0]] == SIDEWALK, _LONGEST_DIP, LONGEST_CROSSING)
    is_crossable = (walked <= longest) & (walked <= _STRAIGHT * metres + _STRAY)
    return np.asarray(spans[~is_on_road[spans[:, 0] + 1] | is_crossable])


def _corners(points: Floats, nodes: Ints, stray: float) -> Ints:
    """The points that Douglas and Peucker keep between some nodes. Their numbers ride along as heights."""
    counts = np.diff(nodes) + 1
    lines = np.repeat(np.arange(len(counts)), counts)
    rows = np.arange(len(lines)) - lines
    shapes = shapely.linestrings(np.column_stack([points[rows], rows]), indices=lines)[counts > 2]
    kept = shapely.get_coordinates(shapely.simplify(shapes, stray, preserve_topology=False), include_z=True)
    return np.asarray(kept[:, 2], int)


def _along(stretches: Stretches, spans: Ints) -> Records:
    def least(values: Floats) -> Floats:
        within = np.minimum.reduceat(values, spans.ravel())[::2] if len(spans) else values[:0]
        return np.minimum(within, values[spans[:, 1]])

    edges, probes, (starts, ends) = _between(stretches, spans), stretches.probes, spans.T
    is_crossing, middles = stretches.is_on_road[starts + 1], (starts + ends) // 2
    # Those who wait at a crossing's ends have to be off the road.
    clearances = np.where(is_crossing, stretches.clearances[spans].min(axis=1), least(stretches.clearances))
    usual = np.where(stretches.kinds[starts] == PRECINCT, _PRECINCT_SPREAD, _SPREAD)
    usual[stretches.kinds[starts] >= CROSSING] = _CROSSING_SPREAD
    verges = (clearances - OFF_ROAD).clip(0)
    edges["verge"], edges["spread"] = verges / ROOM_UNIT, np.minimum(verges, usual) / ROOM_UNIT
    edges["left"], edges["right"] = (np.rint(least(probes[side]) / ROOM_UNIT) for side in ("left", "right"))
    bulges = (probes["height"][middles] - probes["height"][spans].mean(axis=1)) * is_crossing
    for name, values in (("tilt", probes["tilt"][middles]), ("bulge", bulges)):
        edges[name] = np.rint(values / SHAPE_UNIT).clip(-127, 127)
    edges["rule"] = np.where(is_crossing, GAP, FOOTPATH)
    return edges


def _between(stretches: Stretches, pairs: Ints) -> Records:
    """Edges with no room beside them."""
    edges = np.zeros(len(pairs), FOOT_EDGE)
    (edges["start"], edges["end"]), edges["demand"] = pairs.T, stretches.demands[pairs].min(axis=1)
    return edges


def _give_rules(edges: Records, stretches: Stretches, lights: Records, scale: float) -> None:
    """Say which crossings have lights, and which have stripes."""
    rows = np.flatnonzero(edges["rule"] == GAP)
    starts, ends = (stretches.points[edges[end][rows]] for end in ("start", "end"))
    is_zebra = stretches.kinds[edges["start"][rows]] == MARKED_CROSSING
    if len(lights):
        offsets = (np.column_stack([lights["x"], lights["y"]]) - (starts + ends)[:, None] / 2) * scale
        rises = np.abs(lights["height"] - stretches.probes["height"][edges["start"][rows], None])
        is_level, ways = rises < 2 * LEVEL_HEIGHT, unit(ends - starts)[:, None]
        is_zebra &= ~(is_level & (lengths(offsets) < _BY_LIGHTS)).any(axis=1)
        traffic = np.column_stack([np.sin(lights["heading"]), np.cos(lights["heading"])])
        holds = is_level & (np.abs(cross(ways, traffic)) > _ACROSS)
        holds &= np.abs((offsets * ways).sum(axis=2)) < lengths(ends - starts)[:, None] * scale / 2 - SPACING
        gaps = np.where(holds, np.abs(cross(ways, offsets)), np.inf)
        is_held = gaps.min(axis=1) < _BY_LINE
        held, own = rows[is_held], lights[gaps.argmin(axis=1)[is_held]]
        moving = own["green"] + own["amber"]
        edges["rule"][held], edges["cycle"][held] = LIGHTS, own["cycle"]
        edges["red_from"][held], edges["red_for"][held] = own["offset"] + moving, own["cycle"] - moving
    edges["rule"][rows[is_zebra]] = ZEBRA


def _pieces(pairs: Ints, count: int) -> Ints:
    graph = sparse.coo_matrix((np.ones(len(pairs), bool), tuple(pairs.T)), (count, count))
    return np.asarray(csgraph.connected_components(graph, directed=False)[1])


def _without_scraps(edges: Records, stretches: Stretches, leads_out: Bools, scale: float) -> Records:
    pairs = np.column_stack([edges["start"], edges["end"]])
    pieces = _pieces(pairs, len(leads_out))
    own = pieces[pairs[:, 0]]
    metres = np.bincount(own, metres_apart(stretches, pairs, scale), len(pieces))
    return edges[(metres[own] > _SMALLEST_PIECE) | np.isin(own, pieces[leads_out])]
