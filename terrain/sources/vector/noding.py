"""Nodes for the lines of a vector tile, which has none, and whose simplifier drops those of junctions."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import shapely

from terrain.arrays import Bounds, Floats, distances_along, lengths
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
    for other in neighbours:
        for point in shapely.get_coordinates(other.shape)[[0, -1]]:
            if point[0] == west or point[1] == north:
                ends[_class(other)].append(point)
    joined = []
    for line in lines:
        points = shapely.get_coordinates(line.shape)
        for end in (0, -1):
            if (points[end, 0] == west or points[end, 1] == north) and (options := ends[_class(line)]):
                gaps = lengths(np.array(options) - points[end])
                if gaps.min() < _EDGE_SLACK * (east - west) / 4096:
                    points[end] = options[gaps.argmin()]
        joined.append(line._replace(shape=shapely.linestrings(points)))
    return joined


def with_nodes(lines: Sequence[Feature], clip: Bounds) -> list[Feature]:
    """An end that touches a line is a junction, and so is a crossing of two lines on the ground."""
    if not lines:
        return []
    shapes = np.array([line.shape for line in lines], object)
    tree, slack = shapely.STRtree(shapes), _JUNCTION_SLACK * (clip[2] - clip[0]) / 4096
    points = [shapely.get_coordinates(shape) for shape in shapes]
    on_ground = [not (is_set(line.tags, "bridge") or is_set(line.tags, "tunnel")) for line in lines]
    uses: dict[tuple[float, ...], int] = defaultdict(int)
    for point in np.concatenate(points).tolist():
        uses[tuple(point)] += 1
    added = defaultdict(list)
    for number, own in enumerate(points):
        for end in own[[0, -1]]:
            if uses[tuple(end)] == 1 and end[0] not in clip[::2] and end[1] not in clip[1::2]:
                near = [
                    other for other in tree.query(shapely.Point(end), "dwithin", slack) if other != number
                ]
                if near:
                    added[max(sorted(near), key=lambda other: on_ground[other] == on_ground[number])].append(
                        end
                    )
    for a, b in tree.query(shapes, "crosses").T.tolist():
        if a < b and on_ground[a] and on_ground[b]:
            known = np.concatenate([points[a], points[b]])
            for point in shapely.get_coordinates(shapes[a].intersection(shapes[b])):
                gaps = lengths(known - point)
                for number in (a, b):
                    added[number].append(known[gaps.argmin()] if gaps.min() < slack else point)
    noded = (_with_points(line, points[number], added[number]) for number, line in enumerate(lines))
    return [line for line in noded if line]


def with_passages(roads: Sequence[Feature], rails: Sequence[Feature]) -> list[Feature]:
    """The schemas do not tell a tunnel from a passage through a house."""
    tree = shapely.STRtree(
        [way.shape for way in (*roads, *(x for x in rails if x.tags["railway"] != "tram"))]
    )
    result = []
    for road in roads:
        points, tags = shapely.get_coordinates(road.shape), dict(road.tags)
        metres = road.shape.length * ground_scale(points[0, 1])
        is_cut = road.clip and (
            np.isin(points[[0, -1], 0], road.clip).any() or np.isin(points[[0, -1], 1], road.clip).any()
        )
        is_short = metres < _LONGEST_PASSAGE and not is_cut
        if (
            "tunnel" in tags
            and "layer" not in tags
            and is_short
            and not len(tree.query(road.shape, "crosses"))
        ):
            tags["tunnel"] = "building_passage"
        result.append(road._replace(tags=tags))
    return result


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
    column, row = np.rint((points + 2 * HALF_WORLD) / _NODE_GRID).astype(np.int64).T
    nodes = column << 31 | row
    is_new = np.append(True, np.diff(nodes) != 0)
    if is_new.sum() < 2:
        return None
    return line._replace(shape=shapely.linestrings(points[is_new]), nodes=tuple(nodes[is_new].tolist()))
