"""Race a pack's new car against the one that it extends: `python custom_pack.py`."""

from pathlib import Path

import earth_view
import sim

types = earth_view.vehicle_types(Path(__file__).parent / "packs" / "rally")
names, world = ["compact", "rally"], sim.World()
world.add([types[name] for name in names], x=[0, 5])
world.control(throttle=1.0)
world.step(5.0)
for name, speed in zip(names, world.states().speed, strict=True):
    print(f"{types[name].label}: {speed:.1f} m/s after 5 s")
