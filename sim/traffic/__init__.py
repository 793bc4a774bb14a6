"""Ambient cars, which follow the lanes by a light model of their own."""
