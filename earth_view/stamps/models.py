"""A stamp, and the requests that make and change one."""

from earth_view.models import Color, GeoPose, Scale, Start


class StampRequest(GeoPose):
    type: str
    scale: Scale = 1.0
    color: Color | None = None


class StampChange(Start):
    scale: Scale | None = None
    color: Color | None = None


class Stamp(StampRequest):
    id: str
    altitude: float
    pitch: float
    roll: float
    flyable: bool
