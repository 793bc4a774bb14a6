"""Roads joined at their shared nodes into one graph of stations."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from terrain.arrays import Bools, Floats, Ints
from terrain.layout import TUNNEL
from terrain.roads.road import SHORTEST_EDGE, Road

_SOURCES_AT_ONCE = 256
# What the step between two vertices that share their paving counts as, in metres.
_SHORTCUT_LENGTH = 2.0
# Within this many metres of a portal, a road may have been raised to pass over a railway's tunnel.
_CUT_AND_COVER = 30.0


class Network:
    """Vertices are stations; edges join neighbouring stations of a road.

    A railway shares no vertex with a road. They meet at a level crossing because they overlap there.
    """

    def __init__(self, roads: Sequence[Road]) -> None:
        self.roads = roads
        self.vertices_of: list[Ints] = []
        """For each road, the vertex at each of its stations."""
        by_mode: tuple[dict[int, int], ...] = {}, {}
        count = 0
        for road in roads:
            vertices = np.arange(count, count + len(road.stations.points))
            count, shared = count + len(vertices), by_mode[road.is_railway]
            for station, node in zip(road.stations.vertices.tolist(), road.feature.nodes, strict=True):
                vertices[station] = shared.setdefault(node, vertices[station])
            self.vertices_of.append(vertices)
        used, numbers = np.unique(np.concatenate(self.vertices_of), return_inverse=True)
        self.vertices_of = np.split(numbers, np.cumsum([len(v) for v in self.vertices_of])[:-1])
        self.points: Floats = np.concatenate([road.stations.points for road in roads])[used]
        self.edges: Ints = np.concatenate([np.column_stack([v[:-1], v[1:]]) for v in self.vertices_of])
        self.edge_roads: Ints = np.repeat(np.arange(len(roads)), [len(v) - 1 for v in self.vertices_of])
        self.edge_stations: Ints = (np.arange(len(self.edges)) + self.edge_roads)[:, None] + [0, 1]
        """Like `edges`, but counting a shared vertex once for each of its roads."""
        self.station_count = count
        # Floored, since nodes a few centimetres apart would make the equations ill-conditioned.
        self.edge_lengths: Floats = np.maximum(
            np.concatenate([np.diff(r.stations.chainage) for r in roads]), SHORTEST_EDGE
        )

    def __len__(self) -> int:
        return len(self.points)

    def per_edge(self, per_road: ArrayLike) -> Floats:
        values: Floats = np.asarray(per_road, float)[self.edge_roads]
        return values

    def vertex_sum(self, per_edge: Floats) -> Floats:
        return np.bincount(self.edges.ravel(), np.repeat(per_edge, 2), len(self)).astype(float)

    def vertex_max(self, per_road: ArrayLike) -> Floats:
        values = np.zeros(len(self))
        np.maximum.at(values, self.edges.ravel(), np.repeat(self.per_edge(per_road), 2))
        return values

    def touches(self, per_road: ArrayLike) -> Bools:
        return self.vertex_max(per_road) > 0

    @cached_property
    def on_ground(self) -> Bools:
        return self.touches([road.is_on_ground for road in self.roads])

    @cached_property
    def from_portal(self) -> Floats:
        """Metres into a tunnel, and zero in the open."""
        return self.distances_from(self.touches([road.surface != TUNNEL for road in self.roads]))

    @cached_property
    def is_bored(self) -> Bools:
        """Deep in a railway's tunnel, which goes round the roads and has no say in their heights."""
        is_rail = self.touches([road.is_railway for road in self.roads])
        return is_rail & (self.from_portal > _CUT_AND_COVER)

    def spread(self, values: Floats, steps: int, pick: np.ufunc) -> Floats:
        """At each vertex, the least or the greatest of the values within some edges of it."""
        for _ in range(steps):
            values, before = values.copy(), values
            pick.at(values, self.edges.ravel(), before[self.edges[:, ::-1].ravel()])
        return values

    def averaged(self, per_edge: Floats, steps: int) -> Floats:
        """At each vertex, a mean by length over the edges within about so many of it."""
        total = self.vertex_sum(self.edge_lengths)
        for _ in range(steps):
            values = self.vertex_sum(per_edge * self.edge_lengths) / total
            per_edge = (values[self.edges[:, 0]] + values[self.edges[:, 1]]) / 2
        return values

    def distances_from(self, sources: Bools, limit: float = np.inf) -> Floats:
        """Metres along the roads to the nearest source."""
        if not sources.any():
            return np.full(len(self), np.inf)
        found: Floats = dijkstra(self.graph, False, np.flatnonzero(sources), min_only=True, limit=limit)
        return found

    def distances_between(self, a: Ints, b: Ints, shortcuts: Ints, limit: float) -> Floats:
        """Metres along the roads between the nearer ends of pairs of edges, or infinity beyond a limit."""
        steps = sparse.csr_matrix((np.ones(len(shortcuts), bool), tuple(shortcuts.T)), (len(self),) * 2)
        graph = self.graph + _SHORTCUT_LENGTH * steps
        sources, rows = np.unique(a, return_inverse=True)
        found = np.empty(a.shape)
        for first in range(0, len(sources), _SOURCES_AT_ONCE):
            own = sources[first : first + _SOURCES_AT_ONCE]
            pair, end = np.nonzero((rows >= first) & (rows < first + _SOURCES_AT_ONCE))
            # Each source gets a distance to every vertex, so those out of reach are left out first.
            is_near = np.isfinite(dijkstra(graph, False, own, min_only=True, limit=limit))
            is_near[b[pair]] = True
            numbers = np.cumsum(is_near) - 1
            distances = dijkstra(graph[is_near][:, is_near], False, numbers[own], limit=limit)
            found[pair, end] = distances[rows[pair, end, None] - first, numbers[b[pair]]].min(axis=1)
        return np.asarray(found.min(axis=1))

    @cached_property
    def graph(self) -> sparse.csr_matrix:
        """The length of each edge, in one direction."""
        return sparse.csr_matrix((self.edge_lengths, tuple(self.edges.T)), shape=(len(self), len(self)))
