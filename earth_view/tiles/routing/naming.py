"""Names for the streets of vector tiles whose schema keeps those in a layer of their own."""

import numpy as np
import shapely

from earth_view.tiles.map_queries import MapQueries, by_block
from earth_view.tiles.routing.sheets import Edges
from terrain.sources.vector.decoding import address_of

# In map units: how far a label's line may lie from its street, since the two are simplified apart.
_SLACK = 8.0
# A label names an arm if it runs along both these shares of its length. One that crosses it cannot.
_SHARES = 0.2, 0.8


def with_names(edges: Edges, queries: MapQueries) -> Edges:
    unnamed = [name for name, edge in edges.items() if "name" not in edge.tags and address_of(edge.way)]
    if not unnamed:
        return edges
    lines = np.array([shapely.linestrings(edges[name].points) for name in unnamed], object)
    first, last = (shapely.line_interpolate_point(lines, share, normalized=True) for share in _SHARES)
    named = dict(edges)
    # By the block that the arm is in, so that it has the same name in every sheet.
    for block, own in by_block(shapely.get_coordinates(first)):
        labels = queries.street_names(block)
        tree = shapely.STRtree([label.shape for label in labels])
        arms, near = tree.query(first[own], "dwithin", _SLACK)
        arms, shapes = own[arms], tree.geometries[near]
        gaps = np.maximum(shapely.distance(first[arms], shapes), shapely.distance(last[arms], shapes))
        for row in np.lexsort((near, gaps))[::-1].tolist():
            if gaps[row] < _SLACK:
                edge = edges[name := unnamed[arms[row]]]
                named[name] = edge._replace(tags={**edge.tags, **labels[near[row]].tags})
    return named
