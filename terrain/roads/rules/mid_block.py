"""Signals that belong to no junction, which stop the traffic now and then for people to cross."""

from collections.abc import Iterator

from terrain.roads.limits import SpeedLimits
from terrain.roads.rules.controls import MappedControl
from terrain.roads.rules.junctions import SIGNAL_REACH, SignalledJunction, SignalledJunctions
from terrain.roads.rules.lines import BEFORE_CROSSING, CROSSING_WIDTH, StopLine
from terrain.roads.rules.phases import crossing_timing
from terrain.roads.rules.streets import PassedControl, RoadPoint, StreetMap
from terrain.sampling.stop_lines import CROSSING_SIGNAL

# Signals within this many metres of each other along a road are those of one crossing.
_SAME_CROSSING = 25.0


class MidBlockSignals:
    def __init__(self, streets: StreetMap, junctions: SignalledJunctions, limits: SpeedLimits) -> None:
        self._streets, self._junctions, self._limits = streets, junctions, limits

    def junctions_near(self, control: MappedControl) -> list[SignalledJunction]:
        """Those with signals that a control is on, or that are next along its road."""
        if node := self._streets.junction_under(control):
            nodes = [node]
        else:
            walks = (self._streets.walk(_facing(control, step), SIGNAL_REACH) for step in (1, -1))
            nodes = [walk.junction for walk in walks if walk.junction]
        return [junction for node in nodes if (junction := self._junctions.at(node))]

    def lines_of(self, signal: MappedControl) -> Iterator[StopLine]:
        """One for each direction in which it is the first signal of its crossing that traffic comes to."""
        if not self._stands_alone(signal):
            return
        for step in (1, -1):
            before = self._others(signal, -step)
            if signal.governs(step) is False or any(x.control.governs(-x.step) is not False for x in before):
                continue
            back = self._streets.walk(_facing(signal, -step), 2 * BEFORE_CROSSING)
            is_on_crossing = signal.is_for_people or signal.governs(step) is None
            metres = min(BEFORE_CROSSING, back.length / 2) * is_on_crossing
            depth = metres + max([0.0, *(x.metres for x in self._others(signal, step))]) + CROSSING_WIDTH / 2
            first = min(self._whole_crossing(signal), key=lambda x: x.feature.id)
            timing = crossing_timing(first.feature.id, self._limits.of(first.road, "forward").speed)
            at = back.at(metres).turned
            yield StopLine(at if at.has_traffic else _facing(signal, step), CROSSING_SIGNAL, depth, timing)

    def _stands_alone(self, control: MappedControl) -> bool:
        junctions = self.junctions_near(control) if control.is_signal else None
        return junctions is not None and not any(control.feature.id in x.signals for x in junctions)

    def _others(self, signal: MappedControl, step: int) -> list[PassedControl]:
        passed = self._streets.passed(self._streets.walk(_facing(signal, step), _SAME_CROSSING))
        return [x for x in passed if self._stands_alone(x.control)]

    def _whole_crossing(self, signal: MappedControl) -> list[MappedControl]:
        found = [signal]
        for each in found:
            for other in (x.control for step in (1, -1) for x in self._others(each, step)):
                found += [other] * all(x.feature.id != other.feature.id for x in found)
        return found


def _facing(control: MappedControl, step: int) -> RoadPoint:
    return RoadPoint(control.road, control.chainage, step)
