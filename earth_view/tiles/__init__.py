"""Tiles: built on demand in worker processes, and cached in memory and on disk."""
