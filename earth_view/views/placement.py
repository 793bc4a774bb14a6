"""Where each kind of vehicle starts, given the point that the user chose."""

from typing import NamedTuple

import numpy as np
import shapely

from earth_view.catalogue import AirplaneType, BoatType, CarType, VehicleType
from earth_view.geography import Geography, home_at
from earth_view.models import Home, ModeRequest
from sim.fleet import Body
from sim.people.cabins import footprint
from sim.world import World
from terrain.arrays import Geometry
from terrain.errors import RefusedError
from terrain.mercator import ground_scale, to_map

# A flight starts clear of the terrain that it would reach in this many seconds.
_CLEAR_FOR = 60.0
# A car on a single-track road keeps this many metres from its edge.
_KERB_GAP = 0.3
# In metres: what counts as standing in a lane near a point, and the room that a new car gets from it.
_NEAR = 500.0
_ROOM = 0.8


class Placement(NamedTuple):
    start: Home
    altitude: float
    airspeed: float | None = None


def find_placement(
    geography: Geography,
    vehicle: VehicleType,
    start: Home,
    request: ModeRequest,
    taken: Geometry,
    in_tunnel: bool = False,
) -> Placement:
    """`taken` is from `taken_ground`."""
    if isinstance(vehicle, AirplaneType):
        return _in_the_air(geography, vehicle, start, request)
    return (
        _in_lane(geography, vehicle, start, taken, in_tunnel)
        if isinstance(vehicle, CarType)
        else _afloat(geography, vehicle, start)
    )


def taken_ground(world: World, vehicle: VehicleType, start: Home, leaving: Body | None) -> Geometry:
    """The area on the map in which a new car's middle would be too close to something."""
    if not isinstance(vehicle, CarType):
        return None
    cars = world.traffic.roads.cars[world.traffic.slots]
    things = [(world.frame, car) for car in cars[["x", "z", "heading", "length", "width"]].tolist()]
    for body in world.bodies.values():
        if body is not leaving and not (body.kind == "car" and body.state.parked):
            things.append(
                (body.frame, (body.state.x, body.state.z, body.state.heading, *footprint(body.spec)))
            )
    middle, spec, shapes = to_map(latitude=start.latitude, longitude=start.longitude), vehicle.spec, []
    scale = ground_scale(middle[1])
    for frame, (x, z, heading, length, width) in things:
        point = to_map(**frame.to_position(x, z)._asdict())
        if np.hypot(*(point - middle)) * scale < _NEAR:
            ahead = np.array([np.sin(heading), np.cos(heading)]) * (length / 2) / scale
            outline = shapely.linestrings([point - ahead, point + ahead]).buffer(
                width / 2 / scale, cap_style="flat"
            )
            # The new car may lie any way, so a disc of its half diagonal stands for it.
            shapes.append(outline.buffer((np.hypot(spec.length, spec.width) / 2 + _ROOM) / scale, 4))
    return shapely.union_all(shapes) if shapes else None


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


def _in_lane(geography: Geography, car: CarType, start: Home, taken: Geometry, in_tunnel: bool) -> Placement:
    lane = geography.nearest_lane(start, taken, in_tunnel=in_tunnel)
    room = max((lane.width - car.spec.width) / 2 - _KERB_GAP, 0.0)
    return Placement(home_at(lane.point + lane.kerbside * room, lane.heading), lane.height)


def _afloat(geography: Geography, boat: BoatType, start: Home) -> Placement:
    """The hull finds its own level."""
    return Placement(geography.launch_site(start, boat.spec.length), 0.0)
