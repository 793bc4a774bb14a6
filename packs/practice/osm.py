"""Tagged shapes, and the OSM file that they become."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import osmium
import shapely
from osmium.osm import mutable
from scipy.spatial import cKDTree
from shapely import LineString, Point, Polygon
from shapely.geometry.base import BaseGeometry

from .grid import Points

# The OSM API's limit; longer lines and rings are split, as mappers split them.
MOST_WAY_NODES = 2000
_ADDED_IDS = 1_000_000
# In degrees: a few times the step to which a file rounds its nodes.
_SAME_NODE = 3e-7

Tags = dict[str, str]
ToLonLat = Callable[[Points], Points]


class Feature(NamedTuple):
    shape: BaseGeometry
    tags: Tags


class _Elements:
    """Nodes, ways and relations, numbered from `first`. Points within a centimetre share a node."""

    def __init__(self, first: int, known: Mapping[tuple[int, int], int]) -> None:
        self._first, self._known = first, known
        self.nodes: dict[tuple[int, int], int] = {}
        self.node_tags: dict[int, Tags] = {}
        self.ways: list[mutable.Way] = []
        self.relations: list[mutable.Relation] = []

    def add(self, feature: Feature) -> None:
        shape, tags = feature
        if isinstance(shape, Point):
            self.node_tags[self._add_nodes(shape)[0]] = tags
        elif isinstance(shape, LineString):
            self._add_ways(shape, tags)
        elif isinstance(shape, Polygon):
            self._add_area(shape, tags)
        else:
            raise TypeError(f"OSM has no element for a {shape.geom_type}: {tags}")

    def _add_nodes(self, shape: BaseGeometry) -> list[int]:
        centimetres = np.rint(shapely.get_coordinates(shape) * 100).astype(int).tolist()
        ids = [
            self.nodes.setdefault(point, self._known.get(point, len(self.nodes) + self._first))
            for point in map(tuple, centimetres)
        ]
        return [node for node, previous in zip(ids, [0, *ids], strict=False) if node != previous]

    def _add_ways(self, line: LineString, tags: Tags) -> range:
        nodes, first = self._add_nodes(line), len(self.ways) + self._first
        for start in range(0, len(nodes) - 1, MOST_WAY_NODES - 1):
            part = nodes[start : start + MOST_WAY_NODES]
            self.ways.append(mutable.Way(id=len(self.ways) + self._first, version=1, nodes=part, tags=tags))
        return range(first, len(self.ways) + self._first)

    def _add_area(self, area: Polygon, tags: Tags) -> None:
        if not area.interiors and len(area.exterior.coords) <= MOST_WAY_NODES:
            self._add_ways(area.exterior, tags)
            return
        members = [("w", way, "outer") for way in self._add_ways(area.exterior, {})]
        members += [("w", way, "inner") for ring in area.interiors for way in self._add_ways(ring, {})]
        tags = {"type": "multipolygon", **tags}
        self.relations.append(
            mutable.Relation(id=len(self.relations) + self._first, version=1, members=members, tags=tags)
        )


def write_osm(
    path: Path, features: Sequence[Feature], extent: Points, to_lon_lat: ToLonLat, beside: Path | None = None
) -> None:
    """Write a sorted PBF file whose header box encloses the points of `extent`.

    A file that adds to the one `beside` it has ids of its own, but for the nodes that the two share.
    """
    elements = (
        _Elements(_ADDED_IDS, _shared_nodes(beside, features, to_lon_lat)) if beside else _Elements(1, {})
    )
    for feature in features:
        elements.add(feature)
    border = to_lon_lat(extent)
    header = osmium.io.Header()
    header.add_box(osmium.osm.Box(*border.min(axis=0), *border.max(axis=0)))
    header.set("generator", "earth-view")
    header.set("sorting", "Type_then_ID")
    locations = to_lon_lat(np.array(list(elements.nodes)) / 100).tolist()
    with osmium.SimpleWriter(str(path), header=header, overwrite=True) as writer:
        for node, (longitude, latitude) in sorted(zip(elements.nodes.values(), locations, strict=True)):
            tags = elements.node_tags.get(node)
            writer.add_node(mutable.Node(id=node, version=1, location=(longitude, latitude), tags=tags))
        for way in elements.ways:
            writer.add_way(way)
        for relation in elements.relations:
            writer.add_relation(relation)


def _shared_nodes(
    path: Path, features: Sequence[Feature], to_lon_lat: ToLonLat
) -> dict[tuple[int, int], int]:
    """The ids of a file's nodes at which the features have points, by those points in centimetres."""
    nodes: Any = osmium.FileProcessor(path, osmium.osm.NODE)
    ids, degrees = zip(*((node.id, (node.lon, node.lat)) for node in nodes), strict=True)
    points = shapely.get_coordinates([feature.shape for feature in features])
    gaps, nearest = cKDTree(degrees).query(to_lon_lat(points))
    rows = zip(np.rint(points * 100).astype(int).tolist(), gaps, nearest, strict=True)
    return {(east, north): ids[index] for (east, north), gap, index in rows if gap < _SAME_NODE}
