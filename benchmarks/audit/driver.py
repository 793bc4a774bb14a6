"""A test driver who follows a route in the sedan, by its throttle, steering and brake alone."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from benchmarks.audit.turning import is_paved, within_lock
from earth_view.catalogue import core_catalogue
from sim.core import Terrain, WorldCore
from sim.kinds.car.solver import step_car
from sim.physics.body import STEPS_PER_SECOND, StepContext, clamp, to_body
from terrain.arrays import Floats, Record, distances_along, lengths
from terrain.geodesy.frame import Frame
from terrain.geodesy.mercator import to_degrees, to_map
from terrain.kernels.jit import kernel
from terrain.sampling.resident_tiles import NO_TILE, GroundTile, ResidentTiles
from terrain.sampling.sampler import missing_tile

_SPACING = 0.5
# The ground is loaded this many metres around the route.
_NEAR = 15.0
# The driver rounds corners off over this many metres, and brakes and corners at this many m/s².
_ROUNDING = 1.5
_COMFORT = 2.5
_SLOWEST, _FASTEST = 1.5, 25.0
# A route fails this many metres beside it, or above or under it, or after these seconds of no progress.
_OFF_ROUTE, _OFF_LEVEL, _LONGEST_STOP = 5.0, 2.5, 30.0
# With the aim this many radians off the nose, or after a stop, the driver backs up for at most some seconds.
_TOO_SHARP, _LINED_UP, _BACKING_TIME = 1.15, 0.5, 2.0
_DRIVING, _FINISHED, _STUCK, _STRAYED, _WRONG_LEVEL = range(5)
_OUTCOMES = {_FINISHED: "finished", _STUCK: "stuck", _STRAYED: "off the route", _WRONG_LEVEL: "wrong level"}
_DRIVER = np.dtype(
    [(name, "i8") for name in ("place", "idle", "backing", "stopped", "reversed_at", "bumped_at", "missing")]
)


class Drive(NamedTuple):
    outcome: str
    point: Floats
    """Where it ended, on the map."""
    reversed_at: Floats | None
    """Where the car last had to back up."""
    bumped_at: Floats | None
    """Where something last stopped the car."""
    unpaved_at: Floats | None
    """Where its line first left the paving."""


def drive(route: Floats, load: Callable[[int], GroundTile]) -> Drive:
    """`route` is from `route_points`, and `load` gives the tile of a key."""
    longitudes, latitudes = to_degrees(route[:, :2]).T
    frame = Frame(latitude=latitudes[0], longitude=longitudes[0])
    resident = ResidentTiles()
    terrain = Terrain(resident, np.zeros((0, 4)), frame.anchor)
    world = WorldCore(frame, terrain)
    lane = _evenly(np.column_stack([*frame.to_local(latitude=latitudes, longitude=longitudes), route[:, 2:]]))
    for x, z in lane[:: round(_NEAR / _SPACING), :2]:
        while (key := missing_tile(world.context().ground, x, z, 2 * _NEAR)) != NO_TILE:
            resident.add(key, load(key))
    run = _drive_along(_plan(within_lock(lane, _SPACING, world.context().ground)), world, resident, load)
    if run.outcome == "finished":
        return run
    # After a wide line that has failed, a driver backs up and keeps to the lane.
    again = _drive_along(_plan(lane), WorldCore(frame, terrain), resident, load)
    return again._replace(reversed_at=run.point)


def _drive_along(
    path: Floats, world: WorldCore, resident: ResidentTiles, load: Callable[[int], GroundTile]
) -> Drive:
    # One row alone may fall on the sill of a portal.
    is_off = ndimage.binary_erosion(~is_paved(world.context().ground, path), [True, True])
    (x, z, y, _), ahead = path[0], path[4, :2] - path[0, :2]
    car = world.spawn(core_catalogue().types["sedan"].spec, (x, y, z), math.atan2(ahead[0], -ahead[1])).state
    driver = np.zeros(1, _DRIVER).view(np.recarray)[0]
    while (outcome := _follow(car, driver, path, world.context())) == _DRIVING:
        resident.add(driver.missing, load(driver.missing))

    def on_map(place: int) -> Floats:
        return to_map(**world.frame.to_position(*path[place, :2])._asdict())

    spots = (
        on_map(place - 1) if place else None
        for place in (driver.reversed_at, driver.bumped_at, is_off.any() and is_off.argmax() + 1)
    )
    return Drive(_OUTCOMES[outcome], on_map(driver.place), *spots)


def _evenly(route: Floats) -> Floats:
    along = distances_along(route[:, :2])
    return np.column_stack(
        [np.interp(np.arange(0, along[-1], _SPACING), along, values) for values in route.T]
    )


def _plan(route: Floats) -> Floats:
    """(x, z, height, speed), evenly spaced, slow enough for each bend and for braking to it."""
    path = _evenly(route)
    path[:, :2] = ndimage.gaussian_filter1d(path[:, :2], _ROUNDING / _SPACING, axis=0, mode="nearest")
    steps = np.gradient(path[:, :2], axis=0)
    bends = np.abs(np.gradient(np.unwrap(np.arctan2(*steps.T)))) / np.maximum(lengths(steps), 1e-3)
    speeds = np.minimum(path[:, 3], np.sqrt(_COMFORT / np.maximum(bends, 1e-9))).clip(_SLOWEST, _FASTEST)
    braking = 2 * _COMFORT * _SPACING * np.arange(len(path))
    path[:, 3] = np.sqrt(np.minimum.accumulate((speeds**2 + braking)[::-1])[::-1] - braking)
    return path


@kernel
def _follow(car: Record, driver: Record, path: Floats, around: StepContext) -> int:
    """Drives until the end, or until a tile is missing."""
    while True:
        driver.missing = missing_tile(around.ground, car.x, car.z, 2 * car.spec.length)
        if driver.missing != NO_TILE:
            return _DRIVING
        driver.idle += 1
        for place in range(driver.place + 1, min(driver.place + 12, len(path))):
            if _distance(car, path, place) < _distance(car, path, driver.place):
                driver.place, driver.idle = place, 0
        if driver.place >= len(path) - 8:
            return _FINISHED
        if _distance(car, path, driver.place) > _OFF_ROUTE:
            return _STRAYED
        if abs(car.y - path[driver.place, 2]) > _OFF_LEVEL:
            return _WRONG_LEVEL
        if driver.idle > _LONGEST_STOP * STEPS_PER_SECOND:
            return _STUCK
        _steer(car, driver, path)
        step_car(car, around, 0.0, 1.0 / STEPS_PER_SECOND)


@kernel
def _distance(car: Record, path: Floats, place: int) -> float:
    return math.hypot(path[place, 0] - car.x, path[place, 1] - car.z)


@kernel
def _steer(car: Record, driver: Record, path: Floats) -> None:
    """Pure pursuit, with a three-point turn where the lock is not enough."""
    spec, controls = car.spec, car.controls
    # Where it has hit something, it cuts the corner less.
    least = 2.0 if driver.bumped_at and driver.place < driver.bumped_at + 8 else 3.5
    aim = min(driver.place + int(max(least, 0.55 * car.speed) / _SPACING), len(path) - 1)
    ahead, right = to_body(car.heading, path[aim, 0] - car.x, path[aim, 1] - car.z)
    bearing = math.atan2(right, ahead)
    driver.stopped = driver.stopped + 1 if abs(car.speed) < 0.1 else 0
    is_blocked = driver.stopped > STEPS_PER_SECOND
    if driver.backing:
        is_done = is_blocked or (
            abs(bearing) < _LINED_UP and driver.backing > _BACKING_TIME * STEPS_PER_SECOND / 2
        )
        driver.backing = (
            0 if is_done or driver.backing > _BACKING_TIME * STEPS_PER_SECOND else driver.backing + 1
        )
        driver.stopped *= driver.backing > 0
    elif is_blocked or (abs(bearing) > _TOO_SHARP and car.speed > 1.0):
        driver.backing, driver.stopped = 1, 0
        driver.reversed_at = driver.place + 1
        driver.bumped_at = driver.place + 1 if is_blocked else driver.bumped_at
    angle = math.atan(2 * spec.wheelbase * right / ((ahead + spec.wheelbase / 2) ** 2 + right**2))
    usable = min(spec.steering_lock, math.atan2(spec.wheelbase * spec.grip * 9.81, car.speed**2))
    controls.steering = clamp(-2 * bearing if driver.backing else angle / usable, -1.0, 1.0)
    wanted = -_SLOWEST if driver.backing else path[driver.place, 3]
    controls.throttle = clamp(wanted - car.speed + 3 * math.sin(car.pitch), -1.0, 1.0)
