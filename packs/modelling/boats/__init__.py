"""Boats and ships. The origin is on the waterline, midway between the foremost and aftmost points."""

from .speedboat import speedboat

__all__ = ["speedboat"]
