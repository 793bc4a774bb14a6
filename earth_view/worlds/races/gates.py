"""Whether a move has gone through a gate."""

import math

from earth_view.worlds.races.models import RaceGate

Fix = tuple[float, float, float]
"""A latitude, a longitude and an altitude."""

# A vehicle counts as through if its middle is within this many metres of the opening.
SLACK = 2.0
# Of WGS 84.
_RADIUS, _ECCENTRICITY_SQUARED = 6378137.0, 0.00669437999014


def offset(origin: Fix, point: Fix) -> tuple[float, float, float]:
    """Metres east, north and up, which are true to a millimetre within 50 m."""
    latitude = math.radians(origin[0])
    squash = 1 - _ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
    normal = _RADIUS / math.sqrt(squash)
    east = math.radians(math.remainder(point[1] - origin[1], 360.0)) * normal * math.cos(latitude)
    north = math.radians(point[0] - origin[0]) * normal * (1 - _ECCENTRICITY_SQUARED) / squash
    return east, north, point[2] - origin[2]


def crossing(gate: RaceGate, before: Fix, after: Fix, *, is_ring: bool) -> float | None:
    """Return the share of a straight move after which it goes forward through a gate, if it does."""
    origin, sin, cos = (
        (gate.latitude, gate.longitude, gate.altitude),
        math.sin(gate.heading),
        math.cos(gate.heading),
    )
    start, end = offset(origin, before), offset(origin, after)
    behind, beyond = start[0] * sin + start[1] * cos, end[0] * sin + end[1] * cos
    if not behind < 0 <= beyond:
        return None
    share = behind / (behind - beyond)
    east, north, up = (a + share * (b - a) for a, b in zip(start, end, strict=True))
    right, reach = east * cos - north * sin, gate.width / 2 + SLACK
    # A road under an arch's own is out by as much as one over it.
    is_inside = math.hypot(right, up) <= reach if is_ring else abs(right) <= reach and abs(up) <= gate.height
    return share if is_inside else None
