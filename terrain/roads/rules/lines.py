"""Stop lines, crossings and speed signs, as places on roads."""

import math
from typing import NamedTuple

import numpy as np

from terrain.arrays import Floats
from terrain.roads.graph import Arm
from terrain.roads.rules.controls import CrossingPaint
from terrain.roads.rules.streets import RoadPoint, angle_between

# In metres: a crossing's width along the road, and from its middle back to the line before it.
CROSSING_WIDTH, BEFORE_CROSSING = 3.0, 3.5
# An arm within this many degrees of another's line does not cross it.
_IN_LINE = 25.0
_FARTHEST_MOUTH = 14.0


class SignalTiming(NamedTuple):
    """In seconds. See `terrain.sampling.stop_lines`."""

    cycle: int = 0
    offset: int = 0
    green: int = 0
    amber: int = 0


class StopLine(NamedTuple):
    """Across the lanes of the traffic that `at` faces with. See `terrain.sampling.stop_lines`."""

    at: RoadPoint
    rule: int
    depth: float = 0.0
    timing: SignalTiming = SignalTiming()
    inferred: bool = False

    @property
    def span(self) -> tuple[float, float]:
        """The metres by which its middle lies to the left of the way, and half its width."""
        road, chainage, step = self.at
        lanes = Arm(road, 0, step).lanes
        offsets = np.ravel([road.lane_offsets(lane, np.array([chainage])) for lane in lanes])
        halves = np.array([lane.width / 2 for lane in lanes])
        right, left = float((offsets - halves).min()), float((offsets + halves).max())
        return (left + right) / 2, (left - right) / 2

    @property
    def middle(self) -> Floats:
        return self.at.aside(self.span[0])


class Crosswalk(NamedTuple):
    at: RoadPoint
    paint: CrossingPaint


class SpeedSign(NamedTuple):
    at: RoadPoint
    number: int
    """In the country's own unit."""


def mouth_of(arm: Arm, arms: list[Arm]) -> float:
    """The metres from a junction's node at which an arm is clear of the paving of the others."""
    reach = 0.0
    for other in arms:
        if _IN_LINE < (degrees := angle_between(arm, other)) < 180 - _IN_LINE:
            sin, cos = math.sin(math.radians(degrees)), max(math.cos(math.radians(degrees)), 0.0)
            reach = max(reach, (other.road.half_width + arm.road.half_width * cos) / sin)
        elif other != arm and degrees <= _IN_LINE:
            reach = _FARTHEST_MOUTH
    return min(reach, _FARTHEST_MOUTH)
