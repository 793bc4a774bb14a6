"""A stamp, and the requests that make and change one."""

from earth_view.models import Color, GeoPose, PartialPose, Scale
from sim.specs import Result


class StampRequest(GeoPose):
    type: str
    scale: Scale = 1.0
    color: Color | None = None


class StampChange(PartialPose):
    scale: Scale | None = None
    color: Color | None = None


class Stamp(StampRequest, Result):
    """A model that stands in a place for all views. It is `flyable` if its type is an aircraft."""

    id: str
    altitude: float
    pitch: float
    roll: float
    flyable: bool
