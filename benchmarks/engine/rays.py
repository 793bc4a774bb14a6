"""Rays and sensors in Monaco, beside Embree through trimesh on the mesh that is drawn there."""

import math
import time
from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.audit.rays import MONACO, RANGE, DrawnScene
from benchmarks.engine.rows import Row, race
from benchmarks.places import open_place
from earth_view import Fleet
from terrain.arrays import Floats

_RAYS, _CARS, _BEAMS = 200_000, 200, 240
_LATITUDE, _LONGITUDE, _RADIUS = 43.7385, 7.4255, 550.0
_ELEVATIONS = np.radians(np.linspace(-15, 15, 16))
# In microseconds for each car: what an environment can spend on a scan, and on masks.
_SCAN_BUDGET, _MASK_BUDGET = 30.0, 150.0


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def rays() -> Iterator[Row]:
    with open_place("monaco") as earth:
        scene = DrawnScene(earth, MONACO)
        origins, directions = scene.street_rays(_RAYS, np.random.default_rng(0))
        starts, ends = scene.positions(origins), scene.positions(origins + RANGE * directions)
        yield race(
            "Lines of sight, at random",
            "rays/s",
            lambda: len(starts) / _seconds(lambda: earth.line_of_sight(starts, ends)),
            "Embree through trimesh",
            lambda: len(starts) / _seconds(lambda: scene.distances(origins, directions)),
            1,
            rounds=5,
        )
        fleet = earth.fleet(traffic={"density": 6}, parked_cars=True)
        fleet.scatter("sedan", _CARS, latitude=_LATITUDE, longitude=_LONGITUDE, radius=_RADIUS)
        fleet.step(0.5)
        beams = _beams(scene, fleet)
        yield race(
            "Lidar in 16 planes",
            "rays/s",
            lambda: len(beams[0]) / _seconds(lambda: fleet.lidar(range=RANGE, elevations=_ELEVATIONS)),
            "Embree through trimesh",
            lambda: len(beams[0]) / _seconds(lambda: scene.embree.intersects_first(*beams)),
            1,
            rounds=5,
        )
        masks = fleet.birds_eye()
        yield _cost("A scan of 240 beams", fleet.lidar, _SCAN_BUDGET)
        yield _cost("Masks of 84 × 84", lambda: fleet.birds_eye(out=masks), _MASK_BUDGET)


def _cost(name: str, work: Callable[[], object], budget: float) -> Row:
    return race(
        name, "µs", lambda: 1e6 * _seconds(work) / _CARS, "Its budget", lambda: budget, 1, is_cost=True
    )


def _beams(scene: DrawnScene, fleet: Fleet) -> tuple[Floats, Floats]:
    """Those of the fleet's lidars, but for their tilt."""
    cars = fleet.states()
    origins = scene.points(np.column_stack([cars.latitude, cars.longitude, cars.altitude + 1.0]))
    azimuths = cars.heading[:, None, None] + np.arange(_BEAMS) * math.tau / _BEAMS
    level, up = np.cos(_ELEVATIONS)[:, None], np.sin(_ELEVATIONS)[:, None]
    directions = np.stack(
        np.broadcast_arrays(level * np.sin(azimuths), level * np.cos(azimuths), up), axis=-1
    )
    return origins.repeat(len(_ELEVATIONS) * _BEAMS, axis=0), directions.reshape(-1, 3)
