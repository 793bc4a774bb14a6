"""Autopilots on the Earth: they plan by the map, and steer with the kernels of `sim.autopilots`."""
