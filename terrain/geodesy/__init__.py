"""Frames, the Mercator map and the geoid."""
