"""The compiled loop over steps and bodies."""

import math
from typing import NamedTuple

import numpy as np

from sim.kinds.aircraft.airframe import hit_box
from sim.kinds.aircraft.impacts import VEHICLE, crash
from sim.kinds.aircraft.solver import is_aircraft_resting, step_aircraft
from sim.kinds.aircraft.specs import MOST_HIT_BOXES
from sim.kinds.boat.clearance import boat_box
from sim.kinds.boat.solver import step_boat
from sim.kinds.car.solver import car_box, is_car_resting, step_car, take_shove
from sim.kinds.walker.solver import step_walker, walker_box
from sim.physics.body import STEPS_PER_SECOND, StepContext
from sim.physics.broadphase import Broadphase, clear_boxes, file_box, move_box
from sim.traffic.claims import TrafficState
from sim.traffic.following import THINKING_STEPS, ambient_box, step_traffic
from sim.weapons.projectiles import Projectiles, step_projectiles, tile_for_shots
from terrain.arrays import Ints, Records
from terrain.kernels.jit import by_reference, kernel
from terrain.sampling.resident_tiles import NO_TILE
from terrain.sampling.sampler import Ground, missing_tile

DT = 1.0 / STEPS_PER_SECOND
# What is slow to work out, such as waking parked cars, is done between runs of this many steps.
UPKEEP_STEPS = STEPS_PER_SECOND // 2
# Parked cars are woken this many metres beyond where a car or a walker can get in that time.
WAKING_DISTANCE = 10.0
WAKING_TIME = 1.2 * UPKEEP_STEPS / STEPS_PER_SECOND
# A boat looks for open water this many metres beyond its own length, which takes in two cells to spare.
BOAT_MARGIN = 55.0
# A woken car's wheels lie within this many metres of its bay.
_BAY_RADIUS = 3.0


@by_reference
class Bodies(NamedTuple):
    cars: Records
    aircraft: Records
    boats: Records
    walkers: Records


class Group(NamedTuple):
    """The rows, in order, of some bodies that may touch each other and no others."""

    cars: Ints
    aircraft: Ints
    boats: Ints
    walkers: Ints

    @classmethod
    def of_all(cls, bodies: Bodies) -> "Group":
        return cls(*(np.arange(len(states)) for states in bodies))


@kernel
def advance(
    bodies: Bodies,
    everyone: Group,
    roads: TrafficState,
    gallery: Projectiles,
    around: StepContext,
    steps: tuple[int, int],
    pause: bool,
) -> tuple[int, int]:
    """Returns the step that it got to, and the key of a tile that some body lacks, or NO_TILE."""
    missing = NO_TILE
    for step in range(*steps):
        mark_resting(bodies, everyone)
        missing = max(_check_tiles(bodies, around.ground), tile_for_shots(gallery, around.ground, DT))
        if pause and missing != NO_TILE:
            return step, missing
        count = build_broadphase(bodies, everyone, roads, around.boxes, step % THINKING_STEPS == 0)
        step_group(bodies, everyone, around, step)
        if gallery.tally[0].shooter >= 0:
            step_projectiles(gallery, bodies.aircraft[gallery.tally[0].shooter], around.ground, DT)
        if len(roads.cars):
            step_traffic(roads, around.boxes, count, step, DT)
    return steps[1], missing


@kernel
def mark_resting(bodies: Bodies, group: Group) -> None:
    for row in group.cars:
        bodies.cars[row].resting = is_car_resting(bodies.cars[row])
    for row in group.aircraft:
        bodies.aircraft[row].resting = is_aircraft_resting(bodies.aircraft[row])


@kernel
def step_group(bodies: Bodies, group: Group, around: StepContext, step: int) -> None:
    """Their boxes have been filed. Each moves in turn, and meets the others where they are by then."""
    boxes = around.boxes.records
    for row in group.cars:
        car = bodies.cars[row]
        if not (car.waiting or car.resting):
            take_shove(car, around)
            step_car(car, around, DT)
            move_box(boxes[car.box], car_box(car), car.vx, car.vz)
    for row in group.cars:
        take_shove(bodies.cars[row], around)
    for row in group.aircraft:
        craft = bodies.aircraft[row]
        if not (craft.waiting or craft.resting):
            step_aircraft(craft, around, step * DT, DT)
            for i in range(craft.part_count):
                move_box(boxes[craft.box + i], hit_box(craft, craft.parts[i]), craft.vx, craft.vz)
    for row in group.aircraft:
        if boxes[bodies.aircraft[row].box].struck and not bodies.aircraft[row].impact:
            crash(bodies.aircraft[row], VEHICLE)
    for row in group.boats:
        boat = bodies.boats[row]
        if not boat.waiting:
            step_boat(boat, around, step * DT, DT)
            move_box(boxes[boat.box], boat_box(boat), boat.vx, boat.vz)
    for row in group.walkers:
        walker = bodies.walkers[row]
        if not walker.waiting:
            step_walker(walker, around, DT)
            move_box(boxes[walker.box], walker_box(walker), walker.vx, walker.vz)


@kernel
def build_broadphase(
    bodies: Bodies, everyone: Group, roads: TrafficState, boxes: Broadphase, all_traffic: bool
) -> int:
    """Returns how many are of bodies. Those of the ambient cars follow them.

    Until its driver next thinks, an ambient car can meet a body only if it is watchful.
    """
    count = file_group(bodies, everyone, boxes, len(roads.cars))
    for slot in range(len(roads.cars)):
        ambient = roads.cars[slot]
        if ambient.serial and (all_traffic or ambient.is_watchful):
            file_box(boxes, count + slot, ambient_box(ambient), ambient.vx, ambient.vz)
    return count


@kernel
def file_group(bodies: Bodies, group: Group, boxes: Broadphase, more: int) -> int:
    """In place of all others, with room for some `more`. Returns how many boxes it has."""
    others = len(group.cars) + len(group.boats) + len(group.walkers)
    clear_boxes(boxes, others + MOST_HIT_BOXES * len(group.aircraft) + more)
    count = 0
    for row in group.cars:
        car, car.box = bodies.cars[row], count
        file_box(boxes, count, car_box(car), car.vx, car.vz)
        boxes.records[count].mass, boxes.records[count].parked = car.spec.mass, car.parked
        count += 1
    for row in group.aircraft:
        craft, craft.box = bodies.aircraft[row], count
        for part in range(craft.part_count):
            file_box(boxes, count, hit_box(craft, craft.parts[part]), craft.vx, craft.vz)
            boxes.records[count].owner = craft.box
            count += 1
    for row in group.boats:
        boat, boat.box = bodies.boats[row], count
        file_box(boxes, count, boat_box(boat), boat.vx, boat.vz)
        count += 1
    for row in group.walkers:
        walker, walker.box = bodies.walkers[row], count
        file_box(boxes, count, walker_box(walker), walker.vx, walker.vz)
        count += 1
    return count


@kernel
def _check_tiles(bodies: Bodies, ground: Ground) -> int:
    """Mark the bodies that could touch a tile that is not resident. Solvers thus never meet one."""
    waking = WAKING_DISTANCE + _BAY_RADIUS
    return max(
        _check_pool(bodies.cars, ground, waking, WAKING_TIME),
        _check_pool(bodies.aircraft, ground, waking, WAKING_TIME),
        _check_pool(bodies.boats, ground, BOAT_MARGIN, 2 * DT),
        _check_pool(bodies.walkers, ground, waking, WAKING_TIME),
    )


@kernel
def _check_pool(states: Records, ground: Ground, margin: float, seconds: float) -> int:
    missing = NO_TILE
    for i in range(len(states)):
        state = states[i]
        radius = state.radius + margin + math.hypot(state.vx, state.vz) * seconds
        key = NO_TILE if state.resting else missing_tile(ground, state.x, state.z, radius)
        state.waiting = key != NO_TILE
        missing = max(missing, key)
    return missing
