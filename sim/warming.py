"""Compiling ahead of need, so that a running clock never has to wait for it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.core import Terrain, WorldCore
from sim.kinds.aircraft.impacts import crash
from sim.kinds.aircraft.solver import step_aircraft
from sim.kinds.boat.solver import can_float, step_boat
from sim.kinds.car.solver import step_car
from sim.kinds.walker.solver import step_walker
from sim.kinds.walker.wayfinding import plan_route
from sim.people.cabins import gap_to, standing_room_near, why_not_shut_down
from sim.physics.body import to_body
from sim.physics.rotation import to_angles
from sim.pool import KINDS, Body, BodySpec, Kind
from sim.specs import BoatSpec, WalkerSpec
from sim.stepping import DT, advance
from sim.traffic.ambient import measure_lanes
from sim.traffic.claims import TrafficState
from sim.traffic.following import enter_traffic, step_traffic, take_pose
from sim.traffic.network import NODE
from sim.weapons.projectiles import step_projectiles
from terrain.geodesy.frame import Frame, Position, move_to_cells
from terrain.kernels.jit import compile_for
from terrain.sampling.resident_tiles import ResidentTiles
from terrain.sampling.roadside import BAY, SIGN, Roadside
from terrain.sampling.sampler import ground_height
from terrain.sampling.solids import ceiling, is_solid

_ORIGIN = 0.0, 0.0, 0.0


class Solver(NamedTuple):
    """Kernels that are compiled together."""

    prepare: Callable[[Sequence[BodySpec]], None]
    last: Callable[..., Any]
    """Once this one is on disk, all of them are."""


def _world(_: Sequence[BodySpec]) -> None:
    world = _spare_world()
    around = world.surroundings()
    world.reanchor(0.0, 0.0)
    move_to_cells(world.frame.cell_fit, np.zeros((1, 2)))
    world.frame.north_offsets(np.zeros(1), np.zeros(1))
    ground_height(around.ground, 0.0, 0.0, 0.0)
    to_body(*to_angles((1.0, 0.0, 0.0, 0.0)))
    Roadside(np.zeros(0, BAY), np.zeros(0, SIGN), np.zeros(0, str)).street_at(np.zeros(2), 0.0, 0.0)
    world.advance(1, pause=True)


def _traffic(_: Sequence[BodySpec]) -> None:
    world = _spare_world()
    boxes = world.unfiled_surroundings().boxes
    roads = TrafficState.empty(world.traffic.roads.network._replace(nodes=np.zeros(1, NODE)), 1)
    measure_lanes(roads.network.nodes, (0.0, 0.0), (0.0, 1.0), np.zeros(1, np.int64))
    enter_traffic(roads, 0, 0, boxes)
    take_pose(roads, 0)
    compile_for(step_traffic, roads, boxes, 0, 0, DT)


def _cars(specs: Sequence[BodySpec]) -> None:
    world, cars = _world_of("car", specs)
    for car in cars:
        compile_for(step_car, car.state, world.unfiled_surroundings(), DT)


def _walkers(specs: Sequence[BodySpec]) -> None:
    world, walkers = _world_of("walker", specs)
    around = world.unfiled_surroundings()
    ceiling(around.ground, 0.0, 0.0, 1.0)
    is_solid(around.ground, (0.0, 0.0), 0.0, (1.0, 1.0), (0.0, 1.0))
    for walker in walkers:
        assert isinstance(walker.spec, WalkerSpec)
        standing_room_near(_ORIGIN, walker.spec, around)
        plan_route(walker.state, around, 1.0, 1.0, 0.5)
        for car in _world_of("car", specs)[1]:
            gap_to(car, walker, world.ground)
        compile_for(step_walker, walker.state, around, DT)


def _boats(specs: Sequence[BodySpec]) -> None:
    world, boats = _world_of("boat", specs)
    for boat in boats:
        assert isinstance(boat.spec, BoatSpec)
        can_float(boat.spec, world.unfiled_surroundings(), 0.0, 0.0, 0.0)
        compile_for(step_boat, boat.state, world.unfiled_surroundings(), 0.0, DT)


def _aircraft(specs: Sequence[BodySpec]) -> None:
    world, aircraft = _world_of("aircraft", specs)
    for craft in aircraft:
        crash(craft.state, 0)
        compile_for(step_projectiles, world.practice.gallery, craft.state, world.ground, DT)
        compile_for(step_aircraft, craft.state, world.unfiled_surroundings(), 0.0, DT)


SOLVERS = {
    "world": Solver(_world, advance),
    "car": Solver(_cars, step_car),
    "traffic": Solver(_traffic, step_traffic),
    "walker": Solver(_walkers, step_walker),
    "boat": Solver(_boats, step_boat),
    "aircraft": Solver(_aircraft, step_aircraft),
}


def _world_of(kind: Kind, specs: Sequence[BodySpec]) -> tuple[WorldCore, list[Body]]:
    world = _spare_world()
    bodies = [world.spawn(spec, _ORIGIN, 0.0) for spec in specs if KINDS[type(spec)] == kind]
    for body in bodies:
        world.place(body, _ORIGIN, 0.0, 1.0)
        if kind != "walker":
            why_not_shut_down(body)
    return world, bodies


def _spare_world() -> WorldCore:
    """It needs no tiles."""
    anchor = Position(0.0, 0.0)
    return WorldCore(Frame(**anchor._asdict()), Terrain(ResidentTiles(), np.zeros((0, 4)), anchor))
