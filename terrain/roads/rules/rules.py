"""The rules of the road in an area."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from terrain.arrays import Bounds, Floats, Records
from terrain.geodesy.mercator import TileGrid
from terrain.roads.limits import SpeedLimits
from terrain.roads.profiles import Profile, Profiles
from terrain.roads.rules.controls import MappedControl
from terrain.roads.rules.junctions import SignalledJunction, SignalledJunctions
from terrain.roads.rules.lines import CROSSING_WIDTH, Crosswalk, SpeedSign, StopLine
from terrain.roads.rules.mid_block import MidBlockSignals
from terrain.roads.rules.signs import SIGN_RULES, sign_lines, speed_signs
from terrain.roads.rules.streets import RoadNode, RoadPoint, StreetMap
from terrain.sampling.stop_lines import SIGNAL, STOP_LINE, STOP_LINE_MARGIN
from terrain.sources.osm.features import ROAD_PROMINENCE
from terrain.sources.osm.source import Queryable

# In metres. A line lies up to 50 from its node, which is up to 32 from one that is up to 45 from a signal.
_CAUSE_REACH = 130.0
# Of two lines of one direction within this many metres, a junction's signal stands, or the stronger rule.
_SAME_LINE = 3.2


class TileRules(NamedTuple):
    """Those within `STOP_LINE_MARGIN` of a tile."""

    lines: list[StopLine]
    crossings: list[Crosswalk]


class RoadRules:
    """For one thread."""

    def __init__(self, index: Queryable, profiles: Profiles, limits: SpeedLimits) -> None:
        self._profiles, self._limits = profiles, limits
        self._streets = StreetMap(index, profiles.roads)
        self._junctions = SignalledJunctions(self._streets, limits)
        self._mid_block = MidBlockSignals(self._streets, self._junctions, limits)
        self.near = lru_cache(16)(self._find)
        self.stop_lines = lru_cache(16)(self._with_heights)
        """A tile's lines as records of the type `STOP_LINE`."""

    def speed_signs(self, bounds: Bounds) -> list[SpeedSign]:
        roads = sorted(self._profiles.roads(bounds), key=lambda road: road.key)
        signs = (x for road in roads for x in speed_signs(self._streets, self._limits, road))
        return [sign for sign in signs if _is_within(sign.at.point, bounds)]

    def _find(self, grid: TileGrid) -> TileRules:
        bounds, wider = (grid.padded((STOP_LINE_MARGIN + x) / grid.scale) for x in (0.0, _CAUSE_REACH))
        controls = self._streets.controls(wider)
        signals = [x for x in controls if x.is_signal]
        found = (
            *(x for signal in signals for x in self._mid_block.junctions_near(signal)),
            *self._inferred(wider),
        )
        junctions = list({junction.nodes: junction for junction in found}.values())
        lines = [line for junction in junctions for line in junction.lines]
        lines += [line for signal in signals for line in self._mid_block.lines_of(signal)]
        lines += [line for x in controls if x.kind in SIGN_RULES for line in self._sign_lines(x)]
        crossings = [*self._crossings(controls), *(x for junction in junctions for x in junction.crossings)]
        return TileRules(
            [x for x in _apart(x for x in lines if x.at.has_traffic) if _is_within(x.at.point, bounds)],
            [x for x in crossings if _is_within(x.at.point, bounds)],
        )

    def _inferred(self, bounds: Bounds) -> Iterator[SignalledJunction]:
        main = [x for x in self._profiles.roads(bounds, ROAD_PROMINENCE["tertiary"]) if x.feature.clip]
        uses = Counter(RoadNode.of(road, i) for road in main for i in range(len(road.feature.nodes)))
        for node in sorted(node for node, count in uses.items() if count > 1):
            is_due = _is_within(np.array(node[1:]), bounds) and self._junctions.is_inferred(node)
            if is_due and (junction := self._junctions.at(node)):
                yield junction

    def _sign_lines(self, sign: MappedControl) -> Iterator[StopLine]:
        """A sign at a junction with signals is for when those are off."""
        signalled = [x.at for junction in self._mid_block.junctions_near(sign) for x in junction.lines]
        for line in sign_lines(self._streets, sign):
            if not any(at.road.key == line.at.road.key and at.step == line.at.step for at in signalled):
                yield line

    def _crossings(self, controls: list[MappedControl]) -> Iterator[Crosswalk]:
        for control in controls:
            if (
                (paint := control.paint)
                and control.road.is_paved
                and not self._streets.junction_under(control)
            ):
                # Where ways join, it lies on this one, whose direction is known only along itself.
                half = min(CROSSING_WIDTH / 6, float(control.road.stations.chainage[-1]) / 2)
                chainage = np.clip(control.chainage, half, control.road.stations.chainage[-1] - half)
                yield Crosswalk(RoadPoint(control.road, float(chainage), 1), paint)

    def _with_heights(self, grid: TileGrid) -> Records:
        lines = self.near(grid).lines
        if not lines:
            return np.zeros(0, STOP_LINE)
        profiles = {x.road.key: x for x in self._profiles.within(grid.padded(STOP_LINE_MARGIN / grid.scale))}
        return stop_line_records(lines, profiles)


def stop_line_records(lines: Iterable[StopLine], profiles: Mapping[tuple[int, int], Profile]) -> Records:
    """Return lines as the type `STOP_LINE`, without those whose road has no height there."""
    rows = [
        (
            *x.middle,
            height_of(x.at, profiles),
            x.at.heading,
            x.span[1],
            x.depth,
            *x.timing,
            x.rule,
            x.inferred,
        )
        for x in lines
    ]
    records = np.array(rows, STOP_LINE)
    return records[~np.isnan(records["height"])]


def height_of(at: RoadPoint, profiles: Mapping[tuple[int, int], Profile]) -> float:
    profile = profiles.get(at.road.key)
    return float(profile.at(np.array([at.chainage]))[0]) if profile else np.nan


def _is_within(point: Floats, bounds: Bounds) -> bool:
    return bool(bounds[0] <= point[0] < bounds[2] and bounds[1] <= point[1] < bounds[3])


def _apart(lines: Iterable[StopLine]) -> list[StopLine]:
    """In an order of their own."""
    kept: list[StopLine] = []
    for line in sorted(
        lines, key=lambda x: (x.at.road.key, x.at.step, x.rule != SIGNAL, -x.rule, x.at[1], x.timing)
    ):
        twins = (x.at for x in kept if x.at.road.key == line.at.road.key and x.at.step == line.at.step)
        if all(abs(at.chainage - line.at.chainage) > _SAME_LINE for at in twins):
            kept.append(line)
    return kept
