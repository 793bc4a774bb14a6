"""Boats: the hull solver, and the ferries that follow routes."""
