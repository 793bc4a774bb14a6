"""Dials that cars, aircraft and boats share."""
