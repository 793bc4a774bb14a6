"""Compiling ahead of need, so that a running clock never has to wait for it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sim.convoys import CONVOY, convoy_pool, place_convoy
from sim.core import Terrain, WorldCore
from sim.kinds.bodies import Body
from sim.kinds.registry import KINDS
from sim.kinds.walker.specs import WalkerSpec
from sim.people.cabins import gap_to, standing_room_near
from sim.physics.body import DT, to_body
from sim.physics.rotation import to_angles
from sim.railway.kernels import compile_railway
from sim.specs import Spec
from sim.stepping.loop import advance
from sim.stepping.stepper import pool_table
from sim.traffic.ambient import measure_lanes
from sim.traffic.claims import TrafficState
from sim.traffic.detours import lay_detour
from sim.traffic.following import enter_traffic, step_traffic, take_pose
from sim.traffic.network import NODE
from sim.traffic.pedestrians.walking import step_pedestrians
from sim.weapons.projectiles import step_projectiles
from terrain.geodesy.frame import Frame, Position, move_to_cells
from terrain.kernels.jit import compile_for
from terrain.sampling.resident_tiles import ResidentTiles
from terrain.sampling.roadside import BAY, SIGN, Roadside
from terrain.sampling.rooftops import ground_or_roof, roof_height
from terrain.sampling.sampler import ground_height
from terrain.sampling.solids import ceiling, is_solid

_ORIGIN = 0.0, 0.0, 0.0


class Solver(NamedTuple):
    """Kernels that are compiled together."""

    prepare: Callable[[Sequence[Spec]], None]
    last: Callable[..., Any]
    """Once this one is on disk, all of them are."""


def _world(_: Sequence[Spec]) -> None:
    world = _spare_world()
    around = world.context()
    world.reanchor(0.0, 0.0)
    move_to_cells(world.frame.cell_fit, np.zeros((1, 2)))
    world.frame.north_offsets(np.zeros(1), np.zeros(1))
    for lookup in (ground_height, ground_or_roof, roof_height):
        lookup(around.ground, 0.0, 0.0, 0.0)
    to_body(*to_angles((1.0, 0.0, 0.0, 0.0)))
    Roadside(np.zeros(0, BAY), np.zeros(0, SIGN), np.zeros(0, str)).street_at(np.zeros(2), 0.0, 0.0)
    world.advance(1, pause=True)


def _traffic(_: Sequence[Spec]) -> None:
    world = _spare_world()
    boxes = world.bare_context().boxes
    roads = TrafficState.empty(world.traffic.roads.network._replace(nodes=np.zeros(1, NODE)), 1)
    measure_lanes(roads.network.nodes, np.zeros((1, 2)), (0.0, 1.0), np.zeros(1, np.int64))
    enter_traffic(roads, 0, 0, boxes)
    take_pose(roads, 0)
    lay_detour(roads, 0)
    compile_for(step_traffic, roads, boxes, 0, 0, 0, DT)


def _railway(_: Sequence[Spec]) -> None:
    world = _spare_world()
    compile_railway(world.traffic.roads, world.bare_context().boxes)
    convoy_pool(np.zeros(1, CONVOY), world.bare_context())


def _pedestrians(_: Sequence[Spec]) -> None:
    world = _spare_world()
    boxes = world.bare_context().boxes
    world.traffic.add_pedestrians(np.zeros((1, 2)), boxes, 0)
    compile_for(step_pedestrians, world.traffic.roads, boxes, 0, 0, DT)


def _kind(name: str, specs: Sequence[Spec]) -> None:
    world = _spare_world()
    for body in _bodies(world, name, specs):
        world.place(body, _ORIGIN, 0.0, 1.0)
        body.kind.warm_up(body, around := world.bare_context())
        if isinstance(body.spec, WalkerSpec):
            ceiling(around.ground, 0.0, 0.0, 1.0)
            is_solid(around.ground, (0.0, 0.0), 0.0, (1.0, 1.0), (0.0, 1.0))
            standing_room_near(_ORIGIN, body.spec, around)
            for car in _bodies(_spare_world(), "car", specs):
                gap_to(car, body, world.ground)
        if body.state.dtype == world.weapons.state_of(None).dtype:
            compile_for(step_projectiles, world.weapons.projectiles, body.state, world.ground, DT)
    pool_table(world.pools.values(), world.bare_context())


def solver_of(name: str) -> Solver:
    return Solver(partial(_kind, name), type(KINDS[name]).step)


# Those that any process has. What takes longest, and what fewest wait for, comes last.
SOLVERS = {
    "world": Solver(_world, advance),
    "car": solver_of("car"),
    "traffic": Solver(_traffic, step_traffic),
    "pedestrians": Solver(_pedestrians, step_pedestrians),
    "railway": Solver(_railway, place_convoy),
    **{
        kind.name: solver_of(kind.name)
        for medium in ("land", "water", "air")
        for kind in KINDS.values()
        if kind.medium == medium and type(kind).__module__.startswith("sim.")
    },
}


def _bodies(world: WorldCore, name: str, specs: Sequence[Spec]) -> list[Body]:
    return [world.spawn(spec, _ORIGIN, 0.0) for spec in specs if type(spec) in KINDS[name].specs]


def _spare_world() -> WorldCore:
    """It needs no tiles."""
    anchor = Position(0.0, 0.0)
    return WorldCore(Frame(**anchor._asdict()), Terrain(ResidentTiles(), np.zeros((0, 4)), anchor))
