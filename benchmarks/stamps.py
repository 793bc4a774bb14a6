"""What a flight's steps cost among 10 stamps, and among 10,000: `python -m benchmarks.stamps`."""

import time

import numpy as np

from earth_view.catalogue import core_catalogue
from sim.core import Terrain, WorldCore
from sim.physics.body import STEPS_PER_SECOND
from terrain.geodesy.frame import Frame
from terrain.layout import TERRAIN
from terrain.sampling.boxes import SLAB
from terrain.sampling.colliders import StaticColliders
from terrain.sampling.resident_tiles import GroundTile, ResidentTiles

_COUNTS, _ROUNDS, _SECONDS = (10, 10_000), 15, 20
# In metres: the field that they stand in, and the lane through it that is flown, low enough to test them.
_FIELD, _LANE, _HEIGHT = 4000.0, 6.0, 1.0


def colliders(count: int) -> StaticColliders:
    """Car-sized boxes. The first ten line the lane, and the others lie all over the field."""
    boxes, rng = np.zeros(count, SLAB), np.random.default_rng(1)
    boxes["x"] = rng.choice((-1, 1), count) * rng.uniform(_LANE, _FIELD / 2, count)
    boxes["z"] = rng.uniform(-_FIELD / 2, _FIELD / 2, count)
    boxes["x"][:10], boxes["z"][:10] = _LANE, -150.0 * np.arange(10)
    boxes["cos"], boxes["half_length"], boxes["half_width"], boxes["top"] = 1.0, 2.3, 0.9, 1.5
    return StaticColliders.of(boxes)


def microseconds_a_step(terrain: Terrain, frame: Frame, stamps: StaticColliders) -> float:
    world, spec = WorldCore(frame, terrain), core_catalogue().types["stunt-plane"].spec
    world.colliders = stamps
    plane = world.spawn(spec, (0.0, _HEIGHT, 0.0), 0.0, 77.0)
    last, start = _SECONDS * STEPS_PER_SECOND, time.perf_counter()
    while world.steps < last:
        for key in world.advance(last - world.steps, pause=True):
            terrain.resident.add(key, GroundTile.uniform(TERRAIN))
    if plane.state.impact:
        raise RuntimeError("the plane crashed, so its steps were not timed")
    return (time.perf_counter() - start) / last * 1e6


def main() -> None:
    frame = Frame(latitude=47.0, longitude=8.0)
    outline = np.array([(0, 0, 0, 4e6), (4e6, 0, 4e6, 4e6)], float)
    terrain, sets = Terrain(ResidentTiles(), outline, frame.anchor), [colliders(count) for count in _COUNTS]
    times = [[microseconds_a_step(terrain, frame, stamps) for stamps in sets] for _ in range(_ROUNDS + 1)]
    few, many = np.median(times[1:], axis=0)
    print(f"{_COUNTS[0]} stamps: {few:.2f} µs a step")
    print(f"{_COUNTS[1]:,} stamps: {many:.2f} µs a step, or {many / few:.2f} times that")


if __name__ == "__main__":
    main()
