"""The car: a bicycle model that stands on four wheel contacts."""

import math

from sim.body import (
    GRAVITY,
    SEA_LEVEL_DENSITY,
    Surroundings,
    approach,
    clamp,
    relax,
    spun,
    to_frame,
    vehicle_type,
    wrap_angle,
)
from sim.boxes import NO_BOX, box_in_the_way
from sim.land.footing import HIGHEST_STEP, STEEPEST_SLOPE, footing, runs_into_solid
from sim.specs import CarControls, CarSpec
from terrain.arrays import Record
from terrain.boxes import Box, upright
from terrain.jit import inlined_kernel, kernel
from terrain.layout import BRIDGE, OUTSIDE, TERRAIN, TUNNEL, WATER
from terrain.sampler import Ground, ground_height
from terrain.solids import Pair, meets_solid

# Wheels are counted front left, front right, rear left, rear right. `layer` is BRIDGE or TUNNEL while
# all four are on one. A car is `parked` while it stands untouched in the bay that the map put it in.
# `held_up` counts the seconds for which its throttle has got it nowhere. At about the height `room_y`, no
# solid lies within `room` metres of it. `tightest` is the curvature at full lock.
CAR = vehicle_type(
    (CarSpec,),
    CarControls,
    "speed steer_angle wheel_angle held_up room room_y tightest",
    "parked",
    ("contacts", "f8", (4,)),
    ("layer", "i8"),
)

Contacts = tuple[float, float, float, float]

# The suspension reaches down this far, in metres.
_SUSPENSION_TRAVEL = 0.2
# A road rises no more than this in one step.
_STEADY_RISE = 0.08
_SUSPENSION_LAG = 0.06
# In the air the nose follows the path with this lag, and less so under about this many m/s.
_FLIGHT_LAG, _STEADY_SPEED = 1.5, 10.0
# Slower than this, a car with no throttle holds itself on a slope, in m/s.
_HOLD_SPEED = 0.3
# The governor closes the throttle over the last of this many m/s.
_GOVERNOR_BAND = 0.5
# In the low gear, in m/s and m/s².
_CRAWL_SPEED, _CRAWL_ACCELERATION = 1.5, 1.0
# Full steering takes this many seconds longer to wind on for each m/s, so a tap on a key stays small.
_WINDING_TIME = 0.03
# Tangents of the angles at which a wall turns a car aside rather than stopping it, up to 40°.
_GLANCES = (0.02, 0.05, 0.1, 0.2, 0.35, 0.55, 0.84)
_SCRAPING_FRICTION = 0.4
# A corner of the body is over its own deck or tunnel floor if that is within this many metres.
_OWN_LEVEL = 1.5
# Solids are looked for this many metres beyond the body.
_ROOM = 0.6
# Radians by which rounding changes the tilt on an even slope.
_TILT_NOISE = 1e-5
_STEEPEST_GRADE = math.tan(STEEPEST_SLOPE)
# What blocks a move, unless it is a box, which goes by its number.
_FREE, _OBSTACLE, _EDGE = NO_BOX, -2, -3


@kernel
def step_car(car: Record, around: Surroundings, dt: float) -> None:
    rise, run = math.sin(car.pitch), math.cos(car.pitch)
    pedals = _pedals(car, rise)
    grip = _shared_grip(car, pedals)
    _steer(car, grip, dt)
    if car.grounded:
        _accelerate(car, pedals, grip, (rise, run), dt)
    _roll_on(car, around, car.speed * run, dt)
    _ride(car, dt)
    is_trying = car.controls.throttle != 0 and car.controls.brake == 0
    car.held_up = car.held_up + dt if is_trying and abs(car.speed) < _HOLD_SPEED / 2 else 0.0


@kernel
def take_shove(car: Record, around: Surroundings) -> None:
    box = around.boxes.records[car.box]
    car.speed, box.shove = car.speed + box.shove, 0.0


@kernel
def is_car_resting(car: Record) -> bool:
    is_settled = car.y == _level(_contacts(car)) and car.vx == 0 and car.vz == 0
    is_steered = car.controls.steering != 0 or car.steer_angle != 0
    is_idle = car.controls.throttle == 0 and car.held_up == 0
    return bool(is_settled and car.speed == 0 and is_idle and not is_steered)


@kernel
def car_box(car: Record) -> Box:
    return _box_at(car, car.x, car.z, car.heading)


@kernel
def set_down_car(car: Record, ground: Ground) -> None:
    """Stand a car on the surface just under its present height."""
    for wheel in range(4):
        car.contacts[wheel] = car.y + 1.0
    _, contacts, car.layer = _touch(car, ground, car_box(car))
    for wheel in range(4):
        # A wheel over water or a wall takes the height that the car was put at.
        is_near = abs(contacts[wheel] - car.y) < car.spec.wheelbase / 2
        car.contacts[wheel] = contacts[wheel] if is_near else car.y
    car.y, car.pitch, car.roll = _stance(car, _contacts(car))
    car.grounded = True


@kernel
def _box_at(car: Record, x: float, z: float, heading: float) -> Box:
    return upright(x, car.y, z, heading, (car.spec.length, car.spec.width, car.spec.height))


@kernel
def _pedals(car: Record, rise: float) -> tuple[float, float]:
    """(newtons of drive, share of the brakes). Throttle against the motion brakes first."""
    throttle = car.controls.throttle
    is_opposed = throttle * car.speed < 0 and abs(car.speed) > _HOLD_SPEED
    is_held = throttle == 0 and abs(car.speed) < _HOLD_SPEED
    brake = 1.0 if is_held else max(car.controls.brake, abs(throttle) * is_opposed)
    return 0.0 if is_opposed else _drive_force(car, rise) * (1.0 - car.controls.brake), brake


@kernel
def _shared_grip(car: Record, pedals: tuple[float, float]) -> float:
    """The friction circle: the share of what the pedals and the wheel ask for that the tyres can give."""
    spec, (drive, brake) = car.spec, pedals
    most = spec.grip * GRAVITY
    cornering = min(car.speed**2 * car.tightest / most, 1.0)
    asked = (abs(drive) / spec.mass / most + brake) ** 2 + (cornering * car.controls.steering) ** 2
    return 1.0 / math.sqrt(asked) if asked > 1 else 1.0


@kernel
def _steer(car: Record, grip: float, dt: float) -> None:
    """Full steering asks for the tightest curve that the tyres hold: v²·tan δ / L = μ·g."""
    spec = car.spec
    curve = spec.grip * GRAVITY / car.speed**2
    usable = math.atan(spec.wheelbase * curve) if curve < car.tightest else spec.steering_lock
    wanted = car.controls.steering * usable * grip
    is_winding_on = (wanted - car.steer_angle) * car.steer_angle >= 0
    seconds = spec.steering_lock / spec.steering_rate + is_winding_on * _WINDING_TIME * abs(car.speed)
    car.steer_angle = clamp(approach(car.steer_angle, wanted, usable / seconds * dt), -usable, usable)


@kernel
def _drive_force(car: Record, rise: float) -> float:
    """Newtons at the tyres: the least of what the gearing, the engine's power and the governor allow.

    At a crawl, a low gear gives what the slope takes, so that a car can back up whatever it came down.
    """
    spec, throttle = car.spec, car.controls.throttle
    limit = spec.top_speed if throttle > 0 else spec.reverse_speed
    governor = clamp((limit - abs(car.speed)) / _GOVERNOR_BAND + 0.5, 0.0, 1.0)
    pull = min(spec.drive_force, spec.power / max(abs(car.speed), 0.1))
    climb = spec.mass * (GRAVITY * rise * math.copysign(1.0, throttle) + _CRAWL_ACCELERATION)
    crawl = climb * clamp(2.0 - abs(car.speed) / _CRAWL_SPEED, 0.0, 1.0)
    return float(throttle * governor * max(pull, crawl))


@kernel
def _accelerate(car: Record, pedals: Pair, grip: float, slope: Pair, dt: float) -> None:
    """`slope` is the sine and the cosine of its pitch."""
    spec, (drive, brake), (rise, run) = car.spec, pedals, slope
    air_drag = 0.5 * SEA_LEVEL_DENSITY * spec.drag_area * car.speed * abs(car.speed)
    car.speed += ((drive * grip - air_drag) / spec.mass - GRAVITY * rise) * dt
    friction = max(spec.rolling_resistance, brake * grip * spec.grip) * GRAVITY * run
    car.speed = approach(car.speed, 0.0, friction * dt)


@kernel
def _roll_on(car: Record, around: Surroundings, level_speed: float, dt: float) -> None:
    """The kinematic bicycle about the point midway between the axles."""
    # The tangent of the angle between its nose and its path.
    slip = math.tan(car.steer_angle) / 2 if car.grounded else 0.0
    ahead = level_speed / math.sqrt(1.0 + slip * slip)
    turn = 2 * ahead * slip / car.spec.wheelbase * dt
    car.vx, car.vz = to_frame(car.heading + turn / 2, ahead, ahead * slip)
    if car.speed == 0:
        return
    blocker = _move(car, around, (car.vx * dt, car.vz * dt), turn)
    car.near_edge = blocker == _EDGE
    if blocker != _FREE and not _slide(car, around, level_speed * dt, turn):
        _strike(car, around, blocker)
    car.wheel_angle = spun(car.wheel_angle, car.speed * dt / car.spec.wheel_radius)


@kernel
def _slide(car: Record, around: Surroundings, travel: float, turn: float) -> bool:
    """Swing the leading end aside, about the trailing one, by the least that frees the car.

    First comes the turn that was steered, then none, then ever sharper ones to either side. Turned by
    θ in all, the car keeps cos θ · exp(−μθ) of its speed.
    """
    for attempt in range(-2, 2 * len(_GLANCES)):
        glance = 0.0 if attempt < 0 else _GLANCES[attempt // 2]
        swing = turn if attempt == -2 else (-1) ** attempt * glance * travel / car.spec.length
        aside = swing * math.copysign(car.spec.length / 2, travel)
        if _move(car, around, to_frame(car.heading + swing / 2, travel, aside), swing) == _FREE:
            car.speed *= 1.0 - abs(swing - turn) * (glance + _SCRAPING_FRICTION)
            return True
    return False


@kernel
def _strike(car: Record, around: Surroundings, blocker: int) -> None:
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
def _move(car: Record, around: Surroundings, shift: tuple[float, float], turn: float) -> int:
    """Make a move if nothing blocks it, and else say what does."""
    ground, x, z, heading = around.ground, car.x + shift[0], car.z + shift[1], wrap_angle(car.heading + turn)
    box = _box_at(car, x, z, heading)
    other = box_in_the_way(around.boxes, box, car.box, True)
    if other != NO_BOX:
        return other
    blocker, contacts, layer = _touch(car, ground, box)
    if blocker != _FREE:
        return blocker
    # One that is over the side already, having been put there, may drive on.
    hits_parapet = _is_over_the_side(car, ground, box) and not _is_over_the_side(car, ground, car_box(car))
    hits_wall = _is_near_solid(car, ground, box, turn) and runs_into_solid(ground, box, car_box(car))
    if hits_parapet or hits_wall or (car.grounded and _is_too_steep(car, contacts)):
        return _OBSTACLE
    car.x, car.z, car.heading, car.layer, car.parked = x, z, heading, layer, False
    for wheel in range(4):
        car.contacts[wheel] = contacts[wheel]
    return _FREE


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
    if ground.atlas.host.is_present or meets_solid(ground, wide):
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


@kernel
def _touch(car: Record, ground: Ground, box: Box) -> tuple[int, Contacts, int]:
    """What the wheels would meet at a pose: the worst blocker, their heights, and the layer."""
    x, z, ahead, right = box.x, box.z, car.spec.wheelbase / 2, car.spec.track / 2
    ahead_x, ahead_z, right_x, right_z = ahead * box.sin, -ahead * box.cos, right * box.cos, right * box.sin
    a = _touch_wheel(car, ground, car.contacts[0], x + ahead_x - right_x, z + ahead_z - right_z)
    b = _touch_wheel(car, ground, car.contacts[1], x + ahead_x + right_x, z + ahead_z + right_z)
    c = _touch_wheel(car, ground, car.contacts[2], x - ahead_x - right_x, z - ahead_z - right_z)
    d = _touch_wheel(car, ground, car.contacts[3], x - ahead_x + right_x, z - ahead_z + right_z)
    layer = a[2] if a[2] >= BRIDGE and a[2] == b[2] == c[2] == d[2] else TERRAIN
    return min(a[0], b[0], c[0], d[0]), (a[1], b[1], c[1], d[1]), layer


@inlined_kernel
def _touch_wheel(car: Record, ground: Ground, contact: float, x: float, z: float) -> tuple[int, float, int]:
    reach = max(contact, car.y) + HIGHEST_STEP
    surface, height = footing(ground, x, z, reach, car.spec.wading_depth)
    if height > contact + _STEADY_RISE:
        # In a tunnel a wheel keeps to its own floor, also where another runs just above it.
        lower, floor = ground_height(ground, x, z, contact + _STEADY_RISE)
        if lower == TUNNEL and abs(floor - contact) <= _STEADY_RISE:
            surface, height = lower, floor
    falls_off = car.layer == BRIDGE and height < contact - 2 * HIGHEST_STEP
    is_blocked = surface < 0 or surface == WATER or height > reach or falls_off
    return (_EDGE if surface == OUTSIDE else _OBSTACLE if is_blocked else _FREE), height, surface


@kernel
def _contacts(car: Record) -> Contacts:
    return car.contacts[0], car.contacts[1], car.contacts[2], car.contacts[3]


@kernel
def _stance(car: Record, contacts: Contacts) -> tuple[float, float, float]:
    """(height, pitch, roll) of the plane that best fits the four contacts."""
    ahead, left = _grades(car, contacts)
    return _level(contacts), math.atan(ahead), math.atan(left)


@kernel
def _level(contacts: Contacts) -> float:
    return (contacts[0] + contacts[1] + contacts[2] + contacts[3]) / 4


@kernel
def _grades(car: Record, contacts: Contacts) -> tuple[float, float]:
    """How the ground rises ahead and to the left."""
    front_left, front_right, rear_left, rear_right = contacts
    ahead = (front_left + front_right - rear_left - rear_right) / (2 * car.spec.wheelbase)
    return ahead, (front_left + rear_left - front_right - rear_right) / (2 * car.spec.track)


@kernel
def _steepness(car: Record, contacts: Contacts) -> float:
    ahead, left = _grades(car, contacts)
    return math.sqrt(ahead * ahead + left * left)


@kernel
def _is_too_steep(car: Record, contacts: Contacts) -> bool:
    """A car that has landed on a steeper slope may still leave it, downward or for gentler ground."""
    grade, before = _steepness(car, contacts), _contacts(car)
    slack = _TILT_NOISE if sum(contacts) <= sum(before) else -_TILT_NOISE
    return grade > _STEEPEST_GRADE and math.atan(grade) > math.atan(_steepness(car, before)) + slack


@kernel
def _ride(car: Record, dt: float) -> None:
    """The body falls freely until its wheels meet the ground, so it leaves the ground over a crest."""
    height, pitch, roll = _stance(car, _contacts(car))
    car.vy -= GRAVITY * dt
    car.y += car.vy * dt
    car.grounded = car.y - height < _SUSPENSION_TRAVEL
    if car.grounded:
        car.pitch = relax(car.pitch, pitch, _SUSPENSION_LAG, dt)
        car.roll = relax(car.roll, roll, _SUSPENSION_LAG, dt)
    else:
        path = math.atan2(car.vy, abs(car.speed) + _STEADY_SPEED) * math.copysign(1.0, car.speed)
        car.pitch = relax(car.pitch, path, _FLIGHT_LAG, dt)
    if car.y <= height:
        # The lesser, so that neither a kerb nor a landing with the nose up throws it into the air.
        lesser = min(car.pitch, pitch) if car.speed > 0 else max(car.pitch, pitch)
        car.y, car.vy = height, car.speed * math.sin(lesser)
