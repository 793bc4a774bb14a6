"""Where each kind of vehicle starts, given the point that the user chose."""

from typing import NamedTuple

from earth_view.catalogue import AirplaneType, BoatType, CarType, VehicleType
from earth_view.geography import Geography
from earth_view.models import Home, ModeRequest
from terrain.arrays import Floats
from terrain.errors import InvalidInputError, RefusedError
from terrain.mercator import to_degrees

# A flight starts clear of the terrain that it would reach in this many seconds.
_CLEAR_FOR = 60.0
# A car on a single-track road keeps this many metres from its edge.
_KERB_GAP = 0.3


class Placement(NamedTuple):
    start: Home
    altitude: float
    airspeed: float = 0.0


def find_placement(
    geography: Geography, vehicle: VehicleType, start: Home, request: ModeRequest
) -> Placement:
    if isinstance(vehicle, AirplaneType):
        return _in_the_air(geography, vehicle, start, request)
    for name in ("altitude", "speed", "power"):
        if getattr(request, name) is not None:
            raise InvalidInputError(f"{name}: only mode fly takes it")
    return (
        _in_lane(geography, vehicle, start)
        if isinstance(vehicle, CarType)
        else _afloat(geography, vehicle, start)
    )


def surface_height(geography: Geography, start: Home) -> float:
    """NaN outside the data."""
    return geography.queries.require(start.latitude, start.longitude)


def _in_the_air(geography: Geography, plane: AirplaneType, start: Home, request: ModeRequest) -> Placement:
    airspeed = plane.spec.start_speed if request.speed is None else request.speed
    if request.altitude is None:
        distance = _CLEAR_FOR * max(airspeed, plane.spec.start_speed)
        return Placement(
            start, geography.highest_ahead(start, distance) + plane.spec.start_clearance, airspeed
        )
    ground = surface_height(geography, start)
    if request.altitude <= ground:
        raise RefusedError(
            f"altitude: {request.altitude:g} m is not above the ground, which is at {ground:.1f} m here"
        )
    return Placement(start, request.altitude, airspeed)


def _in_lane(geography: Geography, car: CarType, start: Home) -> Placement:
    lane = geography.nearest_lane(start)
    room = max((lane.width - car.spec.width) / 2 - _KERB_GAP, 0.0)
    return Placement(_home(lane.point + lane.kerbside * room, lane.heading), lane.height)


def _afloat(geography: Geography, boat: BoatType, start: Home) -> Placement:
    """The hull finds its own level."""
    return Placement(_home(*geography.launch_site(start, boat.spec.length)), 0.0)


def _home(point: Floats, heading: float) -> Home:
    longitude, latitude = to_degrees(point).tolist()
    return Home(latitude=latitude, longitude=longitude, heading=heading)
