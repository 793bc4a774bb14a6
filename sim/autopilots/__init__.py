"""The kernels of the autopilots, which steer by a player's controls alone."""
