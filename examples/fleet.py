"""Step cars, aircraft and boats together, on all cores: `python fleet.py [PLACE]`."""

import sys

import numpy as np

import earth_view

with earth_view.Earth.open(sys.argv[1] if len(sys.argv) > 1 else "practice") as earth:
    fleet = earth.fleet(threads=None)
    cars = fleet.scatter("sedan", 100, radius=400)
    boats = fleet.scatter("speedboat", 10, radius=900)
    fleet.scatter("oh6", 10, radius=400)
    fleet.control(boats, throttle=0.6, steering=0.5)
    wanted = np.random.default_rng(0).uniform(3, 8, len(cars))
    for _ in range(40):
        fleet.control(cars, throttle=(wanted - fleet.states(cars).speed).clip(0, 1))
        fleet.step(0.1)
    states = fleet.states()
    for kind in ("car", "aircraft", "boat"):
        own = states[fleet.kinds == kind]
        print(f"{kind}: {len(own)} at {own.speed.mean():.1f} m/s")
