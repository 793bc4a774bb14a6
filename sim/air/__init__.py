"""Solvers of what flies."""
