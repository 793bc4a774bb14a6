"""The compiled loop over steps and bodies."""

import math
from typing import NamedTuple

from sim.air.aircraft import is_aircraft_resting, step_aircraft
from sim.air.airframe import hit_box
from sim.air.impacts import VEHICLE, crash
from sim.arcade.shooting import Gallery, step_gallery, tile_for_shots
from sim.body import STEPS_PER_SECOND, Surroundings
from sim.boxes import NO_BOX, Boxes, file_box
from sim.land.car import car_box, is_car_resting, step_car, take_shove
from sim.land.walker import step_walker, walker_box
from sim.sea.boat import step_boat
from sim.sea.clearance import boat_box
from sim.traffic.claims import Roads
from sim.traffic.following import ambient_box, step_traffic
from terrain.arrays import Records
from terrain.atlas import NO_TILE
from terrain.jit import kernel
from terrain.sampler import Ground, missing_tile

# What is slow to work out, such as waking parked cars, is done between runs of this many steps.
UPKEEP_STEPS = STEPS_PER_SECOND // 2
# Parked cars are woken this many metres beyond where a car or a walker can get in that time.
WAKING_DISTANCE = 10.0
WAKING_TIME = 1.2 * UPKEEP_STEPS / STEPS_PER_SECOND
# A woken car's wheels lie within this many metres of its bay.
_BAY_RADIUS = 3.0
# A ferry looks for room to turn this many metres beyond its own length.
_BOAT_MARGIN = 12.0


class Bodies(NamedTuple):
    cars: Records
    aircraft: Records
    boats: Records
    walkers: Records


@kernel
def advance(
    bodies: Bodies, roads: Roads, gallery: Gallery, around: Surroundings, first: int, last: int, pause: bool
) -> tuple[int, int]:
    """Returns the step that it got to, and the key of a tile that some body lacks, or NO_TILE."""
    cars, aircraft, boats, walkers = bodies
    dt, missing = 1.0 / STEPS_PER_SECOND, NO_TILE
    for step in range(first, last):
        missing = max(_check_tiles(bodies, around.ground, dt), tile_for_shots(gallery, around.ground, dt))
        if pause and missing != NO_TILE:
            return step, missing
        count = file_boxes(bodies, roads, around.boxes)
        for i in range(len(cars)):
            if not (cars[i].waiting or cars[i].resting):
                step_car(cars[i], around, dt)
        for i in range(len(cars)):
            take_shove(cars[i], around)
        for i in range(len(aircraft)):
            if not (aircraft[i].waiting or aircraft[i].resting):
                step_aircraft(aircraft[i], around, dt)
        for i in range(len(aircraft)):
            if around.boxes.records[aircraft[i].box].struck and not aircraft[i].impact:
                crash(aircraft[i], VEHICLE)
        if gallery.tally[0].shooter >= 0:
            step_gallery(gallery, aircraft[gallery.tally[0].shooter], around.ground, dt)
        for i in range(len(boats)):
            if not boats[i].waiting:
                step_boat(boats[i], around, step * dt, dt)
        for i in range(len(walkers)):
            if not walkers[i].waiting:
                step_walker(walkers[i], around, dt)
        step_traffic(roads, around.boxes, count, step, dt)
    return last, missing


@kernel
def file_boxes(bodies: Bodies, roads: Roads, boxes: Boxes) -> int:
    """Returns how many are of bodies. Those of the ambient cars follow them."""
    for i in range(len(boxes.heads)):
        boxes.heads[i] = NO_BOX
    boxes.large[0] = NO_BOX
    count = 0
    for i in range(len(bodies.cars)):
        car, car.box = bodies.cars[i], count
        file_box(boxes, count, car_box(car), car.vx, car.vz)
        boxes.records[count].mass, boxes.records[count].parked = car.spec.mass, car.parked
        count += 1
    for i in range(len(bodies.aircraft)):
        craft, craft.box = bodies.aircraft[i], count
        for part in range(craft.part_count):
            file_box(boxes, count, hit_box(craft, craft.parts[part]), craft.vx, craft.vz)
            boxes.records[count].owner = craft.box
            count += 1
    for i in range(len(bodies.boats)):
        boat, boat.box = bodies.boats[i], count
        file_box(boxes, count, boat_box(boat), boat.vx, boat.vz)
        count += 1
    for i in range(len(bodies.walkers)):
        walker, walker.box = bodies.walkers[i], count
        file_box(boxes, count, walker_box(walker), walker.vx, walker.vz)
        count += 1
    for slot in range(len(roads.cars)):
        ambient = roads.cars[slot]
        if ambient.serial:
            file_box(boxes, count + slot, ambient_box(ambient), ambient.vx, ambient.vz)
    return count


@kernel
def _check_tiles(bodies: Bodies, ground: Ground, dt: float) -> int:
    """Mark the bodies that could touch a tile that is not resident. Solvers thus never meet one."""
    for i in range(len(bodies.cars)):
        bodies.cars[i].resting = is_car_resting(bodies.cars[i])
    for i in range(len(bodies.aircraft)):
        bodies.aircraft[i].resting = is_aircraft_resting(bodies.aircraft[i])
    waking = WAKING_DISTANCE + _BAY_RADIUS
    return max(
        _check_fleet(bodies.cars, ground, waking, WAKING_TIME),
        _check_fleet(bodies.aircraft, ground, waking, WAKING_TIME),
        _check_fleet(bodies.boats, ground, _BOAT_MARGIN, 2 * dt),
        _check_fleet(bodies.walkers, ground, waking, WAKING_TIME),
    )


@kernel
def _check_fleet(states: Records, ground: Ground, margin: float, seconds: float) -> int:
    missing = NO_TILE
    for i in range(len(states)):
        state = states[i]
        radius = state.radius + margin + math.hypot(state.vx, state.vz) * seconds
        key = NO_TILE if state.resting else missing_tile(ground, state.x, state.z, radius)
        state.waiting = key != NO_TILE
        missing = max(missing, key)
    return missing
