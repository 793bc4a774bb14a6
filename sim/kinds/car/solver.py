"""The car: a bicycle model that stands on four wheel contacts."""

import math

from sim.kinds.car.drivetrain import HOLD_SPEED, accelerate, pedal_demands, shared_grip, steer
from sim.kinds.car.specs import CarControls, CarSpec
from sim.kinds.car.wheels import (
    EDGE,
    FREE,
    OBSTACLE,
    contacts_of,
    is_too_steep,
    mean_height,
    ride,
    stance,
    touch,
)
from sim.physics.body import (
    StepContext,
    clamp,
    spun,
    state_type,
    to_frame,
    wrap_angle,
)
from sim.physics.broadphase import NO_BOX, Broadphase, box_in_the_way
from sim.physics.footing import runs_into_solid
from sim.physics.totals import hit
from terrain.arrays import Record
from terrain.kernels.jit import kernel
from terrain.layout import TERRAIN
from terrain.sampling.boxes import Box, upright
from terrain.sampling.sampler import Ground, ground_height
from terrain.sampling.solids import meets_solid

# Wheels are counted front left, front right, rear left, rear right. `layer` is BRIDGE or TUNNEL while
# all four are on one.
# `blocked_for` counts the seconds for which its throttle has got it nowhere. At about the height `room_y`, no
# solid lies within `room` metres of it. `tightest` is the curvature at full lock. `front_u` and
# `front_v` are the cell in which its front was last seen near a signal, and otherwise zero.
CAR = state_type(
    (CarSpec,),
    CarControls,
    "speed steer_angle wheel_angle blocked_for room room_y tightest ran_red_at front_u front_v",
    "",
    ("wheel_heights", "f8", (4,)),
    *((name, "i8") for name in ("layer", "red_lights_run")),
)


# Tangents of the angles at which a wall turns a car aside rather than stopping it, up to 40°.
_GLANCES = (0.02, 0.05, 0.1, 0.2, 0.35, 0.55, 0.84)
_SCRAPING_FRICTION = 0.4
# A corner of the body is over its own deck or tunnel floor if that is within this many metres.
_OWN_LEVEL = 1.5
# Solids are looked for this many metres beyond the body.
_ROOM = 0.6


@kernel
def step_car(car: Record, around: StepContext, time: float, dt: float) -> None:
    if car.box != NO_BOX:
        take_shove(car, around.boxes)
    rise, run = math.sin(car.pitch), math.cos(car.pitch)
    pedals = pedal_demands(car, rise)
    grip = shared_grip(car, pedals)
    steer(car, grip, dt)
    if car.grounded:
        accelerate(car, pedals, grip, (rise, run), dt)
    _roll_on(car, around, car.speed * run, dt)
    ride(car, dt)
    is_trying = car.controls.throttle != 0 and car.controls.brake == 0
    car.blocked_for = car.blocked_for + dt if is_trying and abs(car.speed) < HOLD_SPEED / 2 else 0.0


@kernel
def take_shove(car: Record, boxes: Broadphase) -> None:
    box = boxes.records[car.box]
    car.speed, box.shove = car.speed + box.shove, 0.0


@kernel
def is_car_resting(car: Record) -> bool:
    is_settled = car.y == mean_height(contacts_of(car)) and car.vx == 0 and car.vz == 0
    is_steered = car.controls.steering != 0 or car.steer_angle != 0
    is_idle = car.controls.throttle == 0 and car.blocked_for == 0
    return bool(is_settled and car.speed == 0 and is_idle and not is_steered)


@kernel
def car_box(car: Record) -> Box:
    return _box_at(car, car.x, car.z, car.heading)


@kernel
def set_down_car(car: Record, ground: Ground) -> None:
    """Stand a car on the surface just under its present height."""
    for wheel in range(4):
        car.wheel_heights[wheel] = car.y + 1.0
    _, contacts, car.layer = touch(car, ground, car_box(car))
    for wheel in range(4):
        # A wheel over water or a wall takes the height that the car was put at.
        is_near = abs(contacts[wheel] - car.y) < car.spec.wheelbase / 2
        car.wheel_heights[wheel] = contacts[wheel] if is_near else car.y
    car.y, car.pitch, car.roll = stance(car, contacts_of(car))
    car.grounded = True


@kernel
def _box_at(car: Record, x: float, z: float, heading: float) -> Box:
    return upright(x, car.y, z, heading, (car.spec.length, car.spec.width, car.spec.height))


@kernel
def _roll_on(car: Record, around: StepContext, level_speed: float, dt: float) -> None:
    """The kinematic bicycle about the point midway between the axles."""
    # The tangent of the angle between its nose and its path.
    slip = math.tan(car.steer_angle) / 2 if car.grounded else 0.0
    ahead = level_speed / math.sqrt(1.0 + slip * slip)
    turn = 2 * ahead * slip / car.spec.wheelbase * dt
    car.vx, car.vz = to_frame(car.heading + turn / 2, ahead, ahead * slip)
    if car.speed == 0:
        return
    blocker = _move(car, around, (car.vx * dt, car.vz * dt), turn)
    car.near_edge = blocker == EDGE
    if blocker != FREE and blocker != EDGE:
        hit(car, around.boxes, max(blocker, NO_BOX))
    if blocker != FREE and not _slide(car, around, level_speed * dt, turn):
        _strike(car, around, blocker)
    car.wheel_angle = spun(car.wheel_angle, car.speed * dt / car.spec.wheel_radius)


@kernel
def _slide(car: Record, around: StepContext, travel: float, turn: float) -> bool:
    """Swing the leading end aside, about the trailing one, by the least that frees the car.

    First comes the turn that was steered, then none, then ever sharper ones to either side. Turned by
    θ in all, the car keeps cos θ · exp(−μθ) of its speed.
    """
    for attempt in range(-2, 2 * len(_GLANCES)):
        glance = 0.0 if attempt < 0 else _GLANCES[attempt // 2]
        swing = turn if attempt == -2 else (-1) ** attempt * glance * travel / car.spec.length
        aside = swing * math.copysign(car.spec.length / 2, travel)
        if _move(car, around, to_frame(car.heading + swing / 2, travel, aside), swing) == FREE:
            car.speed *= 1.0 - abs(swing - turn) * (glance + _SCRAPING_FRICTION)
            return True
    return False


@kernel
def _strike(car: Record, around: StepContext, blocker: int) -> None:
    """A plastic impact. Another car takes its share of the momentum, as far as it can roll that way."""
    sense, kept = math.copysign(1.0, car.speed), 0.0
    if blocker >= 0:
        other, speed = around.boxes.records[blocker], abs(car.speed)
        x, z = to_frame(car.heading, sense, 0.0)
        alignment = other.sin * x - other.cos * z
        away = other.vx * x + other.vz * z + other.shove * alignment
        shove = max(speed - away, 0.0) * alignment * car.spec.mass / (car.spec.mass + other.mass)
        other.shove += shove
        # What cannot be shoved does not shove either.
        kept = clamp(away + shove * alignment, 0.0 if math.isinf(other.mass) else -math.inf, speed)
    car.speed = sense * kept
    car.vx, car.vz = to_frame(car.heading, car.speed, 0.0)


@kernel
def _move(car: Record, around: StepContext, shift: tuple[float, float], turn: float) -> int:
    """Make a move if nothing blocks it, and else say what does."""
    ground, x, z, heading = around.ground, car.x + shift[0], car.z + shift[1], wrap_angle(car.heading + turn)
    box = _box_at(car, x, z, heading)
    other = box_in_the_way(around.boxes, box, car.box, True)
    if other != NO_BOX:
        return other
    blocker, contacts, layer = touch(car, ground, box)
    if blocker != FREE:
        return blocker
    # One that is over the side already, having been put there, may drive on.
    hits_parapet = _is_over_the_side(car, ground, box) and not _is_over_the_side(car, ground, car_box(car))
    hits_wall = _is_near_solid(car, ground, box, turn) and runs_into_solid(ground, box, car_box(car))
    if hits_parapet or hits_wall or (car.grounded and is_too_steep(car, contacts)):
        return OBSTACLE
    car.x, car.z, car.heading, car.layer, car.parked = x, z, heading, layer, False
    for wheel in range(4):
        car.wheel_heights[wheel] = contacts[wheel]
    return FREE


@kernel
def _is_near_solid(car: Record, ground: Ground, box: Box, turn: float) -> bool:
    """Once it has found room all round, it does not look again until it could have crossed that."""
    x, z, sin, cos, half_length, half_width, bottom, top = box
    travel = abs(x - car.x) + abs(z - car.z) + abs(turn) * (half_length + half_width)
    car.room -= travel
    if car.room > 0 and abs(bottom - car.room_y) < _ROOM:
        return False
    wide = Box(x, z, sin, cos, half_length + _ROOM, half_width + _ROOM, bottom - _ROOM, top + _ROOM)
    # A host's walls may move.
    if ground.resident.host.is_present or meets_solid(ground, wide):
        car.room = 0.0
        return meets_solid(ground, box)
    car.room, car.room_y = _ROOM - travel, bottom
    return False


@kernel
def _is_over_the_side(car: Record, ground: Ground, box: Box) -> bool:
    """Parapets and the walls of tunnels stand where the deck or the floor ends."""
    for corner in range(4 if car.layer != TERRAIN else 0):
        ahead, right = box.half_length * (-1) ** corner, box.half_width * (-1) ** (corner // 2)
        x, z = box.x + ahead * box.sin + right * box.cos, box.z + right * box.sin - ahead * box.cos
        if abs(ground_height(ground, x, z, car.y + _OWN_LEVEL)[1] - car.y) > _OWN_LEVEL:
            return True
    return False
