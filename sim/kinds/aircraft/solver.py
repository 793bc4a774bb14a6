"""One step of any aircraft: its solver, and then its way through the world."""

import math

from sim.kinds.aircraft.airframe import attitude_of, hit_box, set_attitude
from sim.kinds.aircraft.airplane import fly_airplane, trim_airplane
from sim.kinds.aircraft.engines import is_running
from sim.kinds.aircraft.helicopter import fly_helicopter, trim_helicopter
from sim.kinds.aircraft.impacts import SAMPLE_SPACING, VEHICLE, crash, is_alone, look_out, own_floor, strike
from sim.kinds.aircraft.undercarriage import feel_ground, feel_slope
from sim.physics.body import GRAVITY, StepContext, to_frame
from sim.physics.broadphase import NO_BOX, Broadphase, move_box
from sim.physics.rotation import from_angles
from sim.physics.totals import hit
from terrain.arrays import Record
from terrain.kernels.jit import kernel
from terrain.sampling.host import ask
from terrain.sampling.sampler import Ground, has_data

# On the ground and slower than this, in m/s, an aircraft only stops at what it touches.
_BUMP_SPEED = 2.5
# In m/s. No propeller gets near it, but a pack's mistaken figures could run away.
_FASTEST = 450.0


@kernel
def step_aircraft(craft: Record, around: StepContext, time: float, dt: float) -> None:
    _feel_wind(craft, around, time)
    attitude, was_grounded = attitude_of(craft), craft.grounded
    _scale_velocity(craft, 1.0 / craft.scale)
    if craft.is_helicopter:
        fly_helicopter(craft, around, dt)
    else:
        fly_airplane(craft, around, dt)
    speed = math.sqrt(craft.vx**2 + craft.vy**2 + craft.vz**2)
    _scale_velocity(craft, craft.scale)
    if speed > _FASTEST:
        _scale_velocity(craft, _FASTEST / speed)
    travel = min(speed, _FASTEST) * max(craft.scale, 1.0) * dt
    look_out(craft, around.ground, travel)
    # Far from everything, nothing can lie between two samples.
    is_clear = craft.y - craft.radius - travel > craft.ceiling and is_alone(craft, around.boxes, travel)
    if is_clear and not was_grounded:
        _travel(craft, dt)
        impact = feel_ground(craft, around.ground)
        if impact:
            hit(craft, around.boxes, NO_BOX)
            crash(craft, impact)
        return
    pieces = max(math.ceil(travel / SAMPLE_SPACING), 1)
    for _ in range(pieces):
        start = craft.x, craft.y, craft.z, craft.floor
        impact, other = _move(craft, around, dt / pieces)
        if not impact:
            continue
        is_at_edge = was_grounded and not has_data(around.ground, craft.x, craft.z)
        if not is_at_edge:
            hit(craft, around.boxes, other)
        if is_at_edge or (was_grounded and speed < _BUMP_SPEED):
            craft.x, craft.y, craft.z, craft.floor = start
            craft.vx = craft.vy = craft.vz = 0.0
            craft.grounded = True
            set_attitude(craft, attitude)
        else:
            crash(craft, impact)
            if other != NO_BOX:
                around.boxes.records[around.boxes.records[other].owner].struck = True
        break


@kernel
def place_hit_boxes(craft: Record, boxes: Broadphase) -> None:
    for i in range(craft.box_count):
        move_box(boxes.records[craft.box + i], hit_box(craft, craft.parts[i]), craft.vx, craft.vz)


@kernel
def crash_if_struck(craft: Record, boxes: Broadphase) -> None:
    if boxes.records[craft.box].struck and not craft.impact:
        crash(craft, VEHICLE)


@kernel
def is_aircraft_resting(craft: Record) -> bool:
    """A wreck, or one that is shut down and stands still, as if chocked."""
    is_still = craft.grounded and craft.vx == 0 and craft.vz == 0 and craft.y == craft.floor
    for i in range(craft.engine_count if is_still else 0):
        is_still &= craft.engines[i].rpm == 0 and not is_running(craft, craft.engines[i])
    has_flaps_set = craft.is_helicopter or craft.flap_position == craft.controls.flaps
    return bool(craft.impact or (is_still and has_flaps_set))


@kernel
def trim_aircraft(craft: Record, around: StepContext, time: float, airspeed: float) -> None:
    """Put it in steady level flight along its heading. With no airspeed, a helicopter hovers on the spot."""
    _feel_wind(craft, around, time)
    air_x, air_z = to_frame(craft.heading, airspeed, 0.0)
    craft.vx, craft.vy, craft.vz = air_x + craft.wind_x, 0.0, air_z + craft.wind_z
    if craft.is_helicopter and airspeed == 0:
        craft.vx, craft.vz, airspeed = 0.0, 0.0, math.hypot(craft.wind_x, craft.wind_z)
    craft.airspeed, craft.floor = airspeed, own_floor(craft, around.ground)[1]
    if craft.is_helicopter:
        trim_helicopter(craft)
    else:
        trim_airplane(craft)
    _scale_velocity(craft, craft.scale)


@kernel
def set_down_aircraft(craft: Record, ground: Ground) -> None:
    """Park it on the surface just under its present height."""
    craft.y = craft.floor = own_floor(craft, ground)[1]
    craft.gear_position, craft.grounded, craft.load = 1.0, True, GRAVITY
    feel_slope(craft, ground)
    pitch = math.atan(craft.rise_ahead) + craft.spec.parked_pitch
    set_attitude(craft, from_angles(craft.heading, pitch, -math.atan(craft.rise_right)))


@kernel
def _feel_wind(craft: Record, around: StepContext, time: float) -> None:
    host = around.ground.resident.host
    east, south = ask(host.wind, (craft.x, craft.y, craft.z, time)) if host.wind else around.wind
    craft.wind_x, craft.wind_z = (0.0, 0.0) if math.isnan(east + south) else (east, south)


@kernel
def _scale_velocity(craft: Record, factor: float) -> None:
    craft.vx, craft.vy, craft.vz = craft.vx * factor, craft.vy * factor, craft.vz * factor


@kernel
def _travel(craft: Record, dt: float) -> None:
    craft.x, craft.y, craft.z = craft.x + craft.vx * dt, craft.y + craft.vy * dt, craft.z + craft.vz * dt


@kernel
def _move(craft: Record, around: StepContext, dt: float) -> tuple[int, int]:
    """Like `strike`."""
    _travel(craft, dt)
    impact = feel_ground(craft, around.ground)
    return (impact, NO_BOX) if impact else strike(craft, around)
