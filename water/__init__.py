"""Water bodies and their levels, waves, currents and the water sampler."""
