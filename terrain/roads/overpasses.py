"""Bridges and tunnels, lengthened where they were drawn too short for the road that they cross.

The ground has one height at each point, so an approach cannot overlap a road on another level.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import shapely

from terrain.geodesy.mercator import around
from terrain.layout import BRIDGE
from terrain.roads.railways import is_built, way_of
from terrain.roads.road import Road
from terrain.sources.osm.features import Feature, FeatureKind
from terrain.sources.osm.source import Queryable

# In metres: the ground left between an abutment and the road that is crossed, and the most that is added.
_GAP = 2.5
_LONGEST_ADDITION = 40.0
_STEP = 1.0
# Nodes that are added take ids from here down, which no map uses.
_FIRST_NODE = -(2**62)


def lengthened_structures(
    structures: Iterable[Road], index: Queryable
) -> list[tuple[Feature, list[Feature]]]:
    """Each approach that has to change, with the pieces that replace it."""
    changes: dict[tuple[int, int], tuple[Road, dict[int, tuple[float, Road]]]] = {}
    for structure in structures:
        paving = structure.outline(cap="flat")
        for end in (0, -1):
            bounds = around(structure.points[end], _LONGEST_ADDITION)
            rails = filter(is_built, index.query(FeatureKind.RAIL, bounds))
            nearby = list(map(way_of, [*index.query(FeatureKind.ROAD, bounds), *rails]))
            crossed = [road for road in nearby if road.is_on_ground and road.line.intersects(paving)]
            crossed = [
                road for road in crossed if set(road.feature.nodes).isdisjoint(structure.feature.nodes)
            ]
            # A tram line may run along the street whose bridge or tunnel it shares, and end a little apart.
            crossed = [
                x for x in crossed if x.is_railway == structure.is_railway or x.line.crosses(structure.line)
            ]
            alike = [road for road in nearby if road.is_railway == structure.is_railway]
            for approach, own_end in _approaches(structure.feature.nodes[end], alike) if crossed else ():
                if metres := _overlap(approach, own_end, crossed):
                    changes.setdefault(approach.key, (approach, {}))[1][own_end] = metres, structure
    return [(road.feature, list(_pieces(road, ends))) for road, ends in changes.values()]


def _approaches(node: int, roads: list[Road]) -> list[tuple[Road, int]]:
    return [
        (road, end)
        for road in roads
        for end in (0, -1)
        if road.is_on_ground and road.feature.nodes[end] == node
    ]


def _overlap(approach: Road, end: int, crossed: list[Road]) -> float:
    """Metres from an end of the approach until its whole width is clear."""
    length = approach.stations.chainage[-1]
    metres = np.arange(0.0, min(length, _LONGEST_ADDITION), _STEP)
    chainage = metres if end == 0 else length - metres
    sides = [approach.beside(chainage, side * approach.half_width) for side in (1, -1)]
    sections = shapely.linestrings(np.stack(sides, axis=1))
    outlines = np.array([road.outline(_GAP) for road in crossed], object)
    shapely.prepare(outlines)
    is_clear = ~shapely.intersects(outlines[:, None], sections).any(axis=0)
    return float(metres[is_clear.argmax()] if is_clear.any() else length * (length <= _LONGEST_ADDITION))


def _pieces(road: Road, ends: dict[int, tuple[float, Road]]) -> Iterator[Feature]:
    spare_node = _FIRST_NODE - 2 * (hash(road.key) % 2**59)
    along = road.stations.chainage[road.stations.vertices]
    first = ends[0][0] if 0 in ends else 0.0
    last = max(along[-1] - (ends[-1][0] if -1 in ends else 0.0), first)
    # A cut moves to a node that is close by, rather than leave a stub.
    first, last = (float(min(along[abs(along - cut) < _STEP / 2], default=cut)) for cut in (first, last))
    nodes = {last: spare_node - 1, first: spare_node} | dict(
        zip(along.tolist(), road.feature.nodes, strict=True)
    )
    for start, stop, end in ((0.0, first, 0), (first, last, None), (last, along[-1], -1)):
        chainage = sorted(metres for metres in nodes if start <= metres <= stop)
        if len(chainage) >= 2:
            tags = {**road.feature.tags, **(_level_tags(ends[end][1]) if end in ends else {})}
            line = shapely.linestrings(road.at(np.array(chainage)))
            yield Feature(
                road.feature.kind, road.feature.id, tags, line, tuple(nodes[metres] for metres in chainage)
            )


def _level_tags(structure: Road) -> dict[str, str]:
    key = "bridge" if structure.surface == BRIDGE else "tunnel"
    return {key: "yes", "layer": str(structure.level[1])}
