"""Frames, elevation and map sources, roads, buildings and the ground sampler."""
