"""Shots in flight, and what they and the aircraft do to the targets."""

import math
from typing import NamedTuple

import numpy as np

from sim.kinds.aircraft.airframe import attitude_of, in_frame
from sim.kinds.aircraft.impacts import floor_under
from sim.kinds.aircraft.weapon_specs import MOST_MOUNTS, Weapon
from sim.physics.body import GRAVITY, clamp, to_body
from sim.physics.rotation import FORWARD, Vector, add, direction, dot, rotate, scale
from sim.specs import record_type
from terrain.arrays import Record, Records
from terrain.kernels.jit import by_reference, kernel, late_kernel
from terrain.sampling.boxes import upright
from terrain.sampling.resident_tiles import NO_TILE
from terrain.sampling.sampler import Ground, missing_tile
from terrain.sampling.solids import ceiling, meets_solid

GUNS, MISSILES = range(2)
_POINT = [(name, "f8") for name in "xyz"]
WEAPON = np.dtype(
    [
        ("spec", record_type(Weapon)),
        ("mounts", "f8", (MOST_MOUNTS, 3)),
        ("cooldown", "f8"),
        *((name, "i8") for name in ("mount_count", "rounds", "full", "ordered")),
    ]
)
# In each of these a `serial` of zero marks a free slot.
SHOT = np.dtype(
    [*_POINT, *((x, "f8") for x in ("vx", "vy", "vz", "life")), ("weapon", "i8"), ("serial", "i8")]
)
TARGET = np.dtype(
    [*_POINT, ("radius", "f8"), ("heading", "f8"), ("serial", "i8"), ("is_ring", "?")], align=True
)
BURST = np.dtype([*_POINT, ("size", "f8"), ("age", "f8"), ("serial", "i8")])
TALLY = np.dtype([(name, "i8") for name in ("serial", "score", "refills")])

# Metres between the samples of a shot's path, at most.
_SAMPLE_SPACING = 2.0
# A missile homes on what is within the angle of this cosine.
_SEEKER_CONE = 0.9
# Seconds for which a burst is reported, so that a client that skips states still hears of it.
_BURST_LIFE = 0.5


@by_reference
class Projectiles(NamedTuple):
    """All of the target practice, as kernels see it."""

    weapons: Records
    shots: Records
    targets: Records
    bursts: Records
    tally: Records

    @classmethod
    def empty(cls, shots: int, targets: int) -> "Projectiles":
        sizes = (2, WEAPON), (shots, SHOT), (targets, TARGET), (shots, BURST), (1, TALLY)
        return cls(*(np.zeros(*size) for size in sizes))


@kernel
def tile_for_shots(projectiles: Projectiles, ground: Ground, dt: float) -> int:
    """The key of a tile that some shot is about to need, or NO_TILE."""
    missing = NO_TILE
    for i in range(len(projectiles.shots)):
        if projectiles.shots[i].serial:
            missing = max(missing, _tile_for(projectiles.shots[i], ground, dt))
    return missing


@late_kernel
def step_projectiles(projectiles: Projectiles, craft: Record, ground: Ground, dt: float) -> None:
    for i in range(len(projectiles.shots)):
        shot, burst = projectiles.shots[i], projectiles.bursts[i]
        if shot.serial and _tile_for(shot, ground, dt) == NO_TILE:
            _fly(projectiles, shot, craft.scale, ground, dt)
        burst.age += dt
        burst.serial *= burst.age < _BURST_LIFE
    if not (craft.impact or craft.waiting):
        for weapon in (GUNS, MISSILES):
            _fire(projectiles, weapon, craft, dt)
        _fly_through(projectiles, craft, dt)


@kernel
def _tile_for(shot: Record, ground: Ground, dt: float) -> int:
    return missing_tile(ground, shot.x, shot.z, 2 * math.hypot(shot.vx, shot.vz) * dt + 1.0)


@kernel
def _next_serial(projectiles: Projectiles) -> int:
    projectiles.tally[0].serial += 1
    return int(projectiles.tally[0].serial)


@kernel
def _fire(projectiles: Projectiles, number: int, craft: Record, dt: float) -> None:
    weapon = projectiles.weapons[number]
    weapon.cooldown = max(weapon.cooldown - dt, -dt)
    is_wanted = weapon.ordered > 0 or (number == GUNS and craft.controls.guns > 0)
    for i in range(len(projectiles.shots) if is_wanted and weapon.rounds and weapon.cooldown <= 0 else 0):
        shot = projectiles.shots[i]
        if not shot.serial:
            mount = weapon.rounds % weapon.mount_count
            offset = weapon.mounts[mount, 0], weapon.mounts[mount, 1], weapon.mounts[mount, 2]
            shot.x, shot.y, shot.z = in_frame(craft, scale(offset, craft.scale))
            launch = scale(rotate(attitude_of(craft), FORWARD), weapon.spec.speed * craft.scale)
            shot.vx, shot.vy, shot.vz = add((craft.vx, craft.vy, craft.vz), launch)
            shot.life, shot.weapon, shot.serial = weapon.spec.lifetime, number, _next_serial(projectiles)
            weapon.rounds, weapon.ordered = weapon.rounds - 1, max(weapon.ordered - 1, 0)
            weapon.cooldown += 1.0 / weapon.spec.rate
            return


@kernel
def _fly(projectiles: Projectiles, shot: Record, size: float, ground: Ground, dt: float) -> None:
    spec = projectiles.weapons[shot.weapon].spec
    if spec.turn_rate:
        _home(projectiles, shot, spec.turn_rate * dt)
    else:
        shot.vy -= GRAVITY * size * dt
    move = scale((shot.vx, shot.vy, shot.vz), dt)
    length = math.sqrt(dot(move, move))
    is_low = shot.y - length < ceiling(ground, shot.x, shot.z, length)
    pieces = math.ceil(length / _SAMPLE_SPACING) if is_low else 1
    move = scale(move, 1.0 / max(pieces, 1))
    for _ in range(pieces):
        start = shot.x, shot.y, shot.z
        shot.x, shot.y, shot.z = add(start, move)
        if _pop(projectiles, start, move, spec.blast * size) or (is_low and _is_stopped(ground, start, move)):
            _burst(projectiles, (shot.x, shot.y, shot.z), spec.blast * size)
            shot.serial = 0
            return
    shot.life -= dt
    shot.serial *= shot.life > 0


@kernel
def _home(projectiles: Projectiles, shot: Record, most: float) -> None:
    """Toward the balloon that is most nearly ahead, by at most an angle."""
    velocity = shot.vx, shot.vy, shot.vz
    along = direction(velocity)
    best, aim = _SEEKER_CONE, along
    for i in range(len(projectiles.targets)):
        target = projectiles.targets[i]
        toward = direction((target.x - shot.x, target.y - shot.y, target.z - shot.z))
        if target.serial and not target.is_ring and dot(toward, along) > best:
            best, aim = dot(toward, along), toward
    error = add(aim, scale(along, -1.0))
    turn = scale(error, min(most / max(math.sqrt(dot(error, error)), 1e-9), 1.0))
    shot.vx, shot.vy, shot.vz = scale(direction(add(along, turn)), math.sqrt(dot(velocity, velocity)))


@kernel
def _is_stopped(ground: Ground, start: Vector, move: Vector) -> bool:
    x, y, z = add(start, move)
    if floor_under(ground, x, y, z)[1] >= y:
        return True
    size = math.hypot(move[0], move[2]) + 1e-3, 1e-3, abs(move[1]) + 1e-3
    heading = math.atan2(move[0], -move[2])
    return meets_solid(ground, upright(x - move[0] / 2, min(y, start[1]), z - move[2] / 2, heading, size))


@kernel
def _pop(projectiles: Projectiles, start: Vector, move: Vector, reach: float) -> bool:
    """The first balloon that a move passes within `reach` of."""
    for i in range(len(projectiles.targets)):
        target = projectiles.targets[i]
        if target.serial and not target.is_ring:
            offset = target.x - start[0], target.y - start[1], target.z - start[2]
            miss = add(offset, scale(move, -clamp(dot(offset, move) / max(dot(move, move), 1e-12), 0.0, 1.0)))
            if dot(miss, miss) < (target.radius + reach) ** 2:
                target.serial = 0
                projectiles.tally[0].score += 1
                _burst(projectiles, (target.x, target.y, target.z), 2 * target.radius)
                return True
    return False


@kernel
def _burst(projectiles: Projectiles, point: Vector, size: float) -> None:
    serial = _next_serial(projectiles)
    burst = projectiles.bursts[serial % len(projectiles.bursts)]
    burst.x, burst.y, burst.z = point
    burst.size, burst.age, burst.serial = size, 0.0, serial


@kernel
def _fly_through(projectiles: Projectiles, craft: Record, dt: float) -> None:
    """A ring refills the weapons, and a balloon pops."""
    move = scale((craft.vx, craft.vy, craft.vz), dt)
    _pop(projectiles, (craft.x, craft.y, craft.z), move, craft.radius / 2)
    for i in range(len(projectiles.targets)):
        ring = projectiles.targets[i]
        ahead, right = to_body(ring.heading, craft.x - ring.x, craft.z - ring.z)
        before = ahead - to_body(ring.heading, move[0], move[2])[0]
        has_crossed = ring.serial and ring.is_ring and (before < 0) != (ahead < 0)
        if has_crossed and math.hypot(right, craft.y - ring.y) < ring.radius:
            ring.serial = 0
            projectiles.tally[0].refills += 1
            for weapon in (GUNS, MISSILES):
                projectiles.weapons[weapon].rounds = projectiles.weapons[weapon].full
