"""Fixed-time plans for signals."""

import math
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from terrain.arrays import cross, unit
from terrain.roads.graph import Arm
from terrain.roads.limits import SpeedLimits
from terrain.roads.rules.lines import SignalTiming
from terrain.roads.rules.streets import RoadNode, angle_between, is_driveway
from terrain.sources.osm.features import ROAD_PROMINENCE

# In seconds. Each divides an hour, after which the page's clock for the lamps starts over.
_CYCLES = (40, 45, 48, 50, 60, 72, 75, 80, 90, 100, 120, 144, 150, 180, 200, 225, 240, 300, 360, 600, 3600)
# The least green of the greatest road, of another street and of a driveway, and the time for people to cross.
_MAIN_GREEN, _SIDE_GREEN, _DRIVEWAY_GREEN, _WALK = 22, 12, 6, 12
_CROSSING_CYCLE = 60
# All are red until a car at this many m/s has cleared the junction, and at least for some seconds.
_CLEARING_SPEED, _LEAST_CLEARANCE, _MOST_CLEARANCE = 9.0, 2, 8
# Two arms face each other within this many degrees of opposite, and so many metres to one side.
_OPPOSITE, _WIDEST_MEDIAN = 35.0, 20.0


class Stream(NamedTuple):
    """The traffic that comes down one arm of a junction."""

    arm: Arm
    nodes: frozenset[RoadNode]
    """Those of the junction that it can get to."""
    is_circling: bool
    """It is on a roundabout, or can enter one."""


def amber_for(speed: float) -> int:
    """By the limit in m/s, as Germany's RiLSA has it: 3 s up to 50 km/h, 4 s at 60, and 5 s above that."""
    return 3 + (speed > 14.5) + (speed > 18.0)


def crossing_timing(seed: int, speed: float) -> SignalTiming:
    """For signals that only stop cars for people."""
    amber = amber_for(speed)
    green = _CROSSING_CYCLE - amber - _WALK - _LEAST_CLEARANCE
    return SignalTiming(_CROSSING_CYCLE, _scatter(seed) % _CROSSING_CYCLE, green, amber)


def junction_timings(streams: Sequence[Stream], span: float, limits: SpeedLimits) -> list[SignalTiming]:
    """For each stream into a junction that is `span` metres across."""
    arms, phases = [x.arm for x in streams], _phases(streams)
    amber = amber_for(max(limits.of(x.road, "backward" if x.step > 0 else "forward").speed for x in arms))
    between = amber + min(max(math.ceil(span / _CLEARING_SPEED), _LEAST_CLEARANCE), _MOST_CLEARANCE)
    greens = [_least_green(arms[phase[0]], arms[phases[0][0]]) for phase in phases]
    least = sum(greens) + len(phases) * between + _WALK * (len(phases) == 1)
    cycle = next(x for x in _CYCLES if x >= least)
    greens = [green + (cycle - least) * green // sum(greens) for green in greens]
    offset, timings = _scatter(min(RoadNode.of(x.road, x.vertex).id for x in arms)), dict[int, SignalTiming]()
    for phase, green in zip(phases, greens, strict=True):
        timings |= dict.fromkeys(phase, SignalTiming(cycle, offset % cycle, green, amber))
        offset += green + between
    return [timings[number] for number in range(len(arms))]


def _phases(streams: Sequence[Stream]) -> list[list[int]]:
    """The numbers of the arms that have green together, the greatest road first."""
    arms, phases = [x.arm for x in streams], list[list[int]]()
    for number in sorted(range(len(arms)), key=lambda i: (-ROAD_PROMINENCE[arms[i].road.kind], arms[i].id)):
        fitting = (x for x in phases if all(_go_together(streams[number], streams[other]) for other in x))
        if phase := next(fitting, None):
            phase.append(number)
        else:
            phases.append([number])
    return phases


def _go_together(a: Stream, b: Stream) -> bool:
    """Those that never meet, and oncoming ones, of which whoever turns gives way. Not so on a roundabout."""
    return a.nodes.isdisjoint(b.nodes) or (_face(a.arm, b.arm) and not (a.is_circling or b.is_circling))


def _face(a: Arm, b: Arm) -> bool:
    if angle_between(a, b) <= 180 - _OPPOSITE:
        return False
    apart = (a.road.points[a.vertex] - b.road.points[b.vertex]) * a.road.scale
    return bool(abs(cross(unit(unit(a.outward) - unit(b.outward)), apart)) < _WIDEST_MEDIAN)


def _least_green(arm: Arm, greatest: Arm) -> int:
    if arm == greatest:
        return _MAIN_GREEN
    if is_driveway(arm.road):
        return _DRIVEWAY_GREEN
    is_equal = ROAD_PROMINENCE[arm.road.kind] == ROAD_PROMINENCE[greatest.road.kind]
    return (_MAIN_GREEN + _SIDE_GREEN) // 2 if is_equal else _SIDE_GREEN


def _scatter(seed: int) -> int:
    return zlib.crc32(str(seed).encode())
