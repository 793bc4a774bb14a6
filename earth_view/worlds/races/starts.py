"""Finding room for a racer: on the grid, or behind a gate."""

import math
from collections.abc import Iterator

import numpy as np

from earth_view.models import GeoPose
from earth_view.worlds.placement import is_crowded
from earth_view.worlds.players import Placement
from earth_view.worlds.races.lines import RaceLine, shifted
from earth_view.worlds.races.models import GridSlot, RaceCourse
from earth_view.worlds.races.race import close_road
from earth_view.worlds.world import EarthWorld
from sim.kinds.bodies import Body
from sim.kinds.registry import kind_of
from sim.physics.sites import SiteQuery, find_site
from sim.specs import FlightSpec, Spec
from water.sampler import water_at

# A car's place is no steeper than this, and within these metres of the course's own level.
_STEEPEST, _OWN_LEVEL = 0.35, 1.5
# So many rows behind a gate are tried.
_ROWS = 8


def room_at(world: EarthWorld, spec: Spec, slot: GridSlot, leaving: Body | None) -> Placement | None:
    """How a vehicle would start there, unless something is in the way."""
    start, kind = GeoPose(**slot.position._asdict(), heading=slot.heading), kind_of(spec)
    if isinstance(spec, FlightSpec):
        flight = Placement(start, slot.altitude, spec.start_speed)
        others = [x for x in world.bodies.values() if x is not leaving and x.kind.medium == "air"]
        return None if is_crowded(spec, flight, others) else flight
    with world.working_at(start.position, 2 * spec.length):
        x, z, heading = world.to_local(start)
        if kind.medium == "water":
            floats = kind.can_float(spec, world.context(leaving), x, z, heading)
            return Placement(start, water_at(world.ground, x, z)[1]) if floats else None
        close_road(world, x, z)
        world.parking.wake_around(x, z)
        levels = slot.altitude - _OWN_LEVEL, slot.altitude + _OWN_LEVEL
        need = SiteQuery((spec.length, spec.breadth, spec.outline[0][4]), heading, _STEEPEST, levels)
        y = find_site(world.context(leaving), need, (x, z), 0.0, np.zeros((0, 3)))[1]
        return None if math.isnan(y) else Placement(start, y)


def behind_gate(course: RaceCourse, number: int, spec: Spec) -> Iterator[GridSlot]:
    """The nearest first. None is beyond the gate, and an aircraft's lead on to the next."""
    gate, pitch = course.gates[number], 1.5 * spec.length
    line = RaceLine.through(np.array(course.line))
    for row in range(_ROWS):
        if course.mode == "fly":
            onward = gate.model_copy(update={"heading": float(line.heading(gate.along + gate.width))})
            yield shifted(onward, -2 * row * pitch, 0.0)
        else:
            along = max(gate.along - row * pitch, 0.0)
            yield from (line.slot(along, side * 0.8 * spec.breadth) for side in (0, 1, -1))
