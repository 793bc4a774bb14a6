"""Compiling ahead of need, so that a running clock never has to wait for it."""

from collections.abc import Sequence

import numpy as np

from sim.air.impacts import crash
from sim.body import to_body
from sim.core import Terrain, WorldCore
from sim.land.wayfinding import plan_route
from sim.people.cabins import gap_to, standing_room_near, why_not_shut_down
from sim.pool import BodySpec
from sim.rotation import to_angles
from sim.sea.boat import can_float
from sim.specs import BoatSpec, WalkerSpec
from sim.traffic.ambient import survey_lanes
from sim.traffic.claims import Roads
from sim.traffic.following import enter_traffic, take_pose
from sim.traffic.network import NODE
from terrain.atlas import Atlas
from terrain.frame import Frame, Position, move_to_cells
from terrain.roadside import BAY, SIGN, Roadside
from terrain.sampler import ground_height
from terrain.solids import ceiling, is_solid


def compile_stepper() -> None:
    _spare_world().advance(1, pause=True)


def compile_kernels(specs: Sequence[BodySpec], person: WalkerSpec) -> None:
    """Call each other kernel that Python calls."""
    world = _spare_world()
    origin = 0.0, 0.0, 0.0
    walker = world.spawn(person, origin, 0.0)
    for spec in specs:
        world.place(vehicle := world.spawn(spec, origin, 0.0), origin, 0.0, 1.0)
        gap_to(vehicle, walker, world.ground)
        why_not_shut_down(vehicle)
        if vehicle.kind == "aircraft":
            crash(vehicle.state, 0)
    world.reanchor(0.0, 0.0)
    move_to_cells(world.frame.cell_fit, np.zeros((1, 2)))
    world.frame.north_offsets(np.zeros(1), np.zeros(1))
    around = world.surroundings()
    ceiling(around.ground, 0.0, 0.0, 1.0)
    is_solid(around.ground, (0.0, 0.0), 0.0, (1.0, 1.0), (0.0, 1.0))
    ground_height(around.ground, 0.0, 0.0, 0.0)
    standing_room_near(origin, person, around)
    for spec in specs:
        if isinstance(spec, BoatSpec):
            can_float(spec, around, 0.0, 0.0, 0.0)
    plan_route(walker.state, around, 1.0, 1.0, 0.5)
    roads = Roads.empty(world.traffic.roads.network._replace(nodes=np.zeros(1, NODE)), 1)
    survey_lanes(roads.network.nodes, (0.0, 0.0), (0.0, 1.0), np.zeros(1, np.int64))
    enter_traffic(roads, 0, 0, around.boxes)
    take_pose(roads, 0)
    to_body(*to_angles((1.0, 0.0, 0.0, 0.0)))
    Roadside(np.zeros(0, BAY), np.zeros(0, SIGN), np.zeros(0, str)).street_at(np.zeros(2), 0.0, 0.0)


def _spare_world() -> WorldCore:
    """It needs no tiles."""
    anchor = Position(0.0, 0.0)
    return WorldCore(Frame(**anchor._asdict()), Terrain(Atlas(), np.zeros((0, 4)), anchor))
