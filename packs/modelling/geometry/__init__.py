"""Meshes, and the ways to shape, paint and cut them."""
