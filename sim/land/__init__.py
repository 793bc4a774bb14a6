"""Solvers of what stands on the ground, and searches for room on it."""
