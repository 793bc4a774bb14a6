"""Aeroplanes and a helicopter. The origin is on the ground, between the main wheels or under the mast."""

from .oh6 import oh6
from .p51d import p51d
from .stunt_plane import stunt_plane
from .twin import twin

__all__ = ["oh6", "p51d", "stunt_plane", "twin"]
