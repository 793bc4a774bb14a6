"""Cars, each built from a design. The origin is on the ground midway between the axles."""

from .assembly import car
from .catalogue import DESIGNS
from .distant import stand_in

__all__ = ["DESIGNS", "car", "stand_in"]
