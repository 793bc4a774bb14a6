"""Fleets on the Earth."""
