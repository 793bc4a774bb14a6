"""Ambient pedestrians. They walk the tiles' foot network, and are stepped with the ambient cars."""
