"""Nodes for the lines of a vector tile, which has none, and whose simplifier drops those of junctions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, Ints, distances_along, lengths
from terrain.geodesy.mercator import HALF_WORLD, ground_scale
from terrain.sources.osm.features import Feature, is_set, road_class

# In 4096ths of a tile: how far a line's end may be from the line that it joins, and from its other half.
_JUNCTION_SLACK = 2.0
_EDGE_SLACK = 10.0
# In metres. A tunnel this short that crosses no road or railway is a passage.
_LONGEST_PASSAGE = 60.0
# Points closer than this many map units are one node.
_NODE_GRID = 1 / 16


def join_at_edges(lines: Sequence[Feature], neighbours: Sequence[Feature], clip: Bounds) -> list[Feature]:
    """Move each end on the west or north edge to where the neighbour's half of the line ends."""
    west, _, east, north = clip
    ends = defaultdict(list)
    for other, _, point in _ends_on(neighbours, west, north):
        ends[_class(neighbours[other])].append(point)
    joined = list(lines)
    for number, end, point in _ends_on(lines, west, north):
        if options := ends[_class(line := joined[number])]:
            gaps = lengths(np.array(options) - point)
            if gaps.min() < _EDGE_SLACK * (east - west) / 4096:
                points = shapely.get_coordinates(line.shape)
                points[end] = options[gaps.argmin()]
                joined[number] = line._replace(shape=shapely.linestrings(points))
    return joined


def _ends_on(lines: Sequence[Feature], west: float, north: float) -> Iterator[tuple[int, int, Floats]]:
    """For each end that lies on one of two edges: its line, 0 or -1, and the point."""
    points, owners = shapely.get_coordinates([line.shape for line in lines], return_index=True)
    ends = points[_end_rows(owners, len(lines))]
    for number, end in np.argwhere((ends[..., 0] == west) | (ends[..., 1] == north)).tolist():
        yield number, -end, ends[number, end]


def _end_rows(owners: Ints, count: int) -> Ints:
    """The first and the last of each line's points."""
    starts = np.searchsorted(owners, np.arange(count + 1))
    return np.column_stack([starts[:-1], starts[1:] - 1])


def with_nodes(lines: Sequence[Feature], clip: Bounds) -> list[Feature]:
    """An end that touches a line is a junction, and so is a crossing of two lines on the ground."""
    if not lines:
        return []
    shapes = np.array([line.shape for line in lines], object)
    tree, slack = shapely.STRtree(shapes), _JUNCTION_SLACK * (clip[2] - clip[0]) / 4096
    every, owners = shapely.get_coordinates(shapes, return_index=True)
    rows = _end_rows(owners, len(lines))
    points = np.split(every, rows[1:, 0])
    on_ground = np.array([not (is_set(x.tags, "bridge") or is_set(x.tags, "tunnel")) for x in lines])
    _, spot, uses = np.unique(every @ (1, 1j), return_inverse=True, return_counts=True)
    is_loose = (uses[spot] == 1) & ~np.isin(every[:, 0], clip[::2]) & ~np.isin(every[:, 1], clip[1::2])
    loose = rows[is_loose[rows]]
    end, near = tree.query(shapely.points(every[loose]), "dwithin", slack)
    touched, added = defaultdict(list), defaultdict(list)
    for row, other in sorted(zip(loose[end].tolist(), near.tolist(), strict=True)):
        if other != owners[row]:
            touched[row].append(other)
    for row, others in touched.items():
        added[others[(on_ground[others] == on_ground[owners[row]]).argmax()]].append(every[row])
    pairs = tree.query(shapes).T
    pairs = pairs[(pairs[:, 0] < pairs[:, 1]) & on_ground[pairs].all(axis=1)]
    pairs = pairs[shapely.crosses(*shapes[pairs.T])]
    for (a, b), crossing in zip(pairs.tolist(), shapely.intersection(*shapes[pairs.T]), strict=True):
        known = np.concatenate([points[a], points[b]])
        for point in shapely.get_coordinates(crossing):
            gaps = lengths(known - point)
            for number in (a, b):
                added[number].append(known[gaps.argmin()] if gaps.min() < slack else point)
    noded = (_with_points(line, points[number], added[number]) for number, line in enumerate(lines))
    return [line for line in noded if line]


def with_building_passages(roads: Sequence[Feature], rails: Sequence[Feature]) -> list[Feature]:
    """The schemas do not tell a tunnel from a passage through a house."""
    tree = shapely.STRtree(
        [way.shape for way in (*roads, *(x for x in rails if x.tags["railway"] != "tram"))]
    )
    return [
        road._replace(tags={**road.tags, "tunnel": "building_passage"})
        if _may_be_passage(road) and not len(tree.query(road.shape, "crosses"))
        else road
        for road in roads
    ]


def _may_be_passage(road: Feature) -> bool:
    if "tunnel" not in road.tags or "layer" in road.tags:
        return False
    ends = shapely.get_coordinates(road.shape)[[0, -1]]
    is_cut = road.clip and np.isin(ends, road.clip).any()
    return bool(road.shape.length * ground_scale(ends[0, 1]) < _LONGEST_PASSAGE and not is_cut)


def _class(line: Feature) -> str | None:
    return road_class(line.tags) or line.tags.get("waterway") or line.tags.get("railway")


def _with_points(line: Feature, points: Floats, added: list[Floats]) -> Feature | None:
    new = [point for point in added if not (points == point).all(axis=1).any()]
    if new:
        along = distances_along(points)
        places = shapely.line_locate_point(line.shape, shapely.points(new))
        # One that lies beyond an end goes before or after it.
        places = np.where(places == 0, -1.0, places)
        points = np.vstack([points, new])[np.argsort(np.append(along, places), kind="stable")]
    steps = np.rint((points + 2 * HALF_WORLD) / _NODE_GRID).astype(np.int64)
    nodes = (steps[:, 0] << 31 | steps[:, 1]).tolist()
    kept = [i for i, node in enumerate(nodes) if not i or node != nodes[i - 1]]
    if len(kept) < 2:
        return None
    shape = shapely.linestrings(points[kept]) if new or len(kept) < len(nodes) else line.shape
    return line._replace(shape=shape, nodes=tuple(nodes[i] for i in kept))
