"""Whether signals give green to streams that cross or merge, by the lanes and the lines' times alone."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import mercantile
import numpy as np
import shapely

from benchmarks.audit.routes import arm_of
from earth_view.tiles.sources import Sources
from terrain.arrays import Floats, Record, Records
from terrain.geodesy.mercator import TileGrid, around, ground_scale
from terrain.roads.graph import Link
from terrain.sampling.stop_lines import SIGNAL
from terrain.sources.osm.features import FeatureKind

# A line answers for the junctions that its traffic reaches within these metres, unless another comes first.
_REACH = 45.0
# Two streams come from opposite sides beyond the angle of this cosine. A lane runs a line's way within it.
_OPPOSITE = 0.7
# In metres: how near to a line its mapped signal stands, and how far from its ends a lane may cross it.
_OWN_SIGNAL, _OVERHANG = 6.0, 0.2
# Every cycle divides an hour.
_SECONDS = np.arange(0.5, 3600)


class _Arrival(NamedTuple):
    """Of a line's traffic at a junction."""

    line: int
    arm: str
    entry: complex
    """Its direction where it first met other traffic."""
    is_circling: bool
    """It has come by a roundabout."""


def clashing_greens(sources: Sources, tile: mercantile.Tile) -> list[Floats]:
    """Return the junctions of a tile at which two streams that cross or merge are let through at once.

    Oncoming streams may go together, since whoever turns gives way. On a roundabout there are no such. Lights
    that the map has only for people to cross settle nothing at a junction.
    """
    grid = TileGrid(tile)
    lines = sources.stop_lines(grid)
    if not len(lines := lines[lines["cycle"] > 0]):
        return []
    lanes, arrivals = (
        _Lanes(lines, sources.lanes.links(grid.padded(2 * _REACH / grid.scale))),
        defaultdict(set),
    )
    for name, cuts in lanes.cuts.items():
        for metres, line in cuts:
            if _is_for_junction(sources, lines[line]):
                for node, arrival in lanes.follow(line, name, metres, _REACH):
                    arrivals[node].add(arrival)
    found = [node for node, own in arrivals.items() if any(_clash(lines, *x) for x in combinations(own, 2))]
    # With a nudge, since a point right on an edge may be rounded out of both tiles.
    return [point for point in map(np.array, found) if grid.holds(point + 0.01)]


class _Lanes:
    def __init__(self, lines: Records, links: list[Link]) -> None:
        self._lines, self._links, self.cuts = lines, {x.id: x for x in links}, _cuts(lines, links)
        self._arms_in = Counter(node for node, _ in {(_end_of(x), arm_of(x)) for x in links})

    def follow(
        self, line: int, name: str, start: float, reach: float, before: _Arrival | None = None
    ) -> Iterator[tuple[tuple[float, ...], _Arrival]]:
        """Where the traffic that a line lets through meets other traffic, from some metres along a link."""
        link = self._links[name]
        reach -= shapely.LineString(link.points).length * link.road.scale - start
        if reach < 0 or any(metres >= start and other != line for metres, other in self.cuts.get(name, ())):
            return
        node, step = _end_of(link), complex(*(link.points[-1] - link.points[-2]))
        if self._arms_in[node] > 1:
            is_circling = link.road.feature.tags.get("junction") in ("roundabout", "circular")
            entry, has_circled = (before.entry, before.is_circling) if before else (step / abs(step), False)
            yield node, (before := _Arrival(line, arm_of(link), entry, is_circling or has_circled))
        # A signal that stands alone answers only for the first such place.
        if before is None or self._lines[line]["rule"] == SIGNAL:
            for onward in (x for x in link.successors if x in self._links):
                yield from self.follow(line, onward, 0.0, reach, before)


def _end_of(link: Link) -> tuple[float, ...]:
    """The node of the map that it leads to."""
    stations = link.road.stations
    return tuple(link.road.points[np.abs(stations.chainage[stations.vertices] - link.chainage[-1]).argmin()])


def _is_for_junction(sources: Sources, line: Record) -> bool:
    point = np.array([line["x"], line["y"]])
    near = sources.index.query(FeatureKind.TRAFFIC_CONTROL, around(point, _OWN_SIGNAL))
    return line["rule"] == SIGNAL or any(
        x.tags.get("highway") == "traffic_signals"
        and "crossing" not in x.tags
        and "crossing" not in x.tags.get("traffic_signals", "")
        for x in near
    )


def _cuts(lines: Records, links: list[Link]) -> dict[str, list[tuple[float, int]]]:
    """For each link, the lines that hold it: the metres along it, and their numbers."""
    middles, aheads = lines["x"] + 1j * lines["y"], 1j * np.exp(-1j * lines["heading"])
    halves = 1j * aheads * (lines["half_width"] + _OVERHANG) / ground_scale(lines["y"][0])
    ends = np.column_stack([middles - halves, middles + halves])
    bars, lanes = shapely.linestrings(ends.real, ends.imag), [shapely.LineString(x.points) for x in links]
    cuts = defaultdict(list)
    for line, row in shapely.STRtree(lanes).query(bars, "intersects").T.tolist():
        along = lanes[row].project(lanes[row].intersection(bars[line]).centroid)
        behind, ahead = (complex(*lanes[row].interpolate(max(along + x, 0)).coords[0]) for x in (-0.5, 0.5))
        if ((ahead - behind) / aheads[line]).real > _OPPOSITE * abs(ahead - behind):
            cuts[links[row].id].append((along * links[row].road.scale, line))
    return dict(cuts)


def _clash(lines: Records, a: _Arrival, b: _Arrival) -> bool:
    first, second = lines[a.line], lines[b.line]
    # An approach may bend before the junction, and a lane for turning within it.
    is_oncoming = min(np.cos(first["heading"] - second["heading"]), (a.entry / b.entry).real) < -_OPPOSITE
    if a.line == b.line or a.arm == b.arm or (is_oncoming and not (a.is_circling or b.is_circling)):
        return False
    is_open = [(_SECONDS - x["offset"]) % x["cycle"] < x["green"] + x["amber"] for x in (first, second)]
    return bool((is_open[0] & is_open[1]).any())
