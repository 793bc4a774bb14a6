"""Where each kind of vehicle starts, given the point that the user chose."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from earth_view.catalogue import AircraftType, BoatType, CarType, VehicleType
from earth_view.models import Circle, GeoPose, ModeRequest, Point
from earth_view.tiles.place_data import REACH, PlaceData, pose_at
from earth_view.worlds.airfield_plan import RADIUS
from earth_view.worlds.world import Placement, Simulation, position_of
from sim.core import WorldCore
from sim.kinds.boat.solver import can_float
from sim.physics.body import to_frame
from sim.physics.sites import SiteQuery, find_site
from sim.pool import Body
from terrain.arrays import Geometry, lattice
from terrain.errors import RefusedError
from terrain.geodesy.frame import Frame
from terrain.geodesy.mercator import ground_scale, to_map
from terrain.layout import TUNNEL
from terrain.sampling.sampler import ground_height
from terrain.sampling.solids import is_solid

# A flight starts clear of the terrain that it would reach in this many seconds.
_CLEAR_FOR = 60.0
# One that starts low does so for these seconds, by these metres at full size, and always over the cars.
_JUST_AHEAD, _LOW_CLEARANCE, _OVER_CARS, _LOW_SAMPLES = 6.0, 12.0, 2.8, 100
# A car on a single-track road keeps this many metres from its edge.
_KERB_GAP = 0.3
# In metres: what counts as standing in a lane near a point, and the room that a new car gets from it.
_NEAR = 500.0
_ROOM = 1.5
# A car's lane has to be sound for as far beyond each end, and no steeper than this.
_STEEPEST_LANE = 0.35
# So many spots are tried, this many metres apart, before the nearest has to do.
_LANE_TRIES, _LANE_STEP = 8, 5.0
# So many launches are tried, each out to this many metres from its shore.
_LAUNCH_TRIES, _FARTHEST_OUT = 3, 2000.0
# In more wind than this, in m/s, a take-off is into it.
_CALM = 1.0
# The steepest grade that an aircraft is parked on, and the metres that it may be off its stand.
_STEEPEST_STAND, _STAND_SLACK = 0.12, 6.0
# A start on the ground at a given altitude finds its surface within these metres, up to this grade.
_OWN_LEVEL, _ANY_SLOPE = 1.5, 0.7


def find_placement(
    simulation: Simulation,
    vehicle: VehicleType,
    start: GeoPose,
    request: ModeRequest,
    leaving: Body | None,
    in_tunnel: bool = False,
) -> Placement:
    """The vehicle that the player is `leaving` is in nobody's way. This takes the lock when it needs it."""
    place_data = simulation.place_data
    if request.altitude is not None and (isinstance(vehicle, CarType) or request.airborne is False):
        size = vehicle.spec.length, vehicle.spec.breadth, 1.0
        levels = request.altitude - _OWN_LEVEL, request.altitude + _OWN_LEVEL
        if found := _room_at(
            simulation, start, SiteQuery(size, 0.0, _ANY_SLOPE, levels), _STAND_SLACK, leaving
        ):
            return found
    if isinstance(vehicle, AircraftType):
        if request.airborne is False:
            return _on_runway(simulation, vehicle, start, leaving)
        if request.altitude is None and (vehicle.arcade or request.stamp or request.scale):
            return _just_above_ground(simulation, vehicle, start, request)
        flight = _in_the_air(place_data, vehicle, start, request)
        return _above_airfield(simulation, vehicle, flight) if request.altitude is None else flight
    return (
        _in_lane(simulation, vehicle, start, leaving, in_tunnel)
        if isinstance(vehicle, CarType)
        else afloat(simulation, vehicle, start, leaving)
    )


def _on_runway(
    simulation: Simulation, aircraft: AircraftType, start: GeoPose, leaving: Body | None
) -> Placement:
    """Or for a helicopter on a helipad, if that is nearer. Those on roofs are passed over."""
    world, spec = simulation.world, aircraft.spec
    is_helicopter = spec.solver == "helicopter"
    if math.hypot(*world.wind) > _CALM:
        start = start.model_copy(update={"heading": math.atan2(-world.wind[0], world.wind[1])})
    for stand in simulation.place_data.stands(start, is_helicopter):
        need = SiteQuery((spec.length, spec.breadth, 1.0), 0.0, _STEEPEST_STAND, open_sky=True)
        if found := _room_at(simulation, stand, need, _STAND_SLACK, leaving):
            return found
    kinds = "helipad or runway" if is_helicopter else "runway"
    raise RefusedError(f"no mapped {kinds} within {REACH / 1000:g} km has room: use the practice airfield")


def _above_airfield(simulation: Simulation, aircraft: AircraftType, flight: Placement) -> Placement:
    """A flight that starts near the practice airfield starts clear of it too."""
    plan, spec = simulation.airfield, aircraft.spec
    distance = math.hypot(*plan.frame.to_local(**position_of(flight.start)._asdict())) if plan else math.inf
    if plan and distance < RADIUS + _CLEAR_FOR * (flight.airspeed or 0.0):
        return flight._replace(altitude=max(flight.altitude, plan.height + spec.start_clearance))
    return flight


def _taken_ground(world: WorldCore, vehicle: CarType, start: GeoPose, leaving: Body | None) -> Geometry:
    """The area on the map in which a new car's middle would be too close to something."""
    cars = world.traffic.roads.cars[world.traffic.slots]
    things = [(world.frame, car) for car in cars[["x", "z", "heading", "length", "width"]].tolist()]
    for body in world.bodies.values():
        if body is not leaving and not (body.kind == "car" and body.state.parked):
            things.append(
                (
                    body.frame,
                    (body.state.x, body.state.z, body.state.heading, body.spec.length, body.spec.breadth),
                )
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


def is_in_tunnel(place_data: PlaceData, start: GeoPose, level: float | None) -> bool:
    if level is None:
        return False
    found = place_data.queries.sample(
        start.latitude, start.longitude, level + _OWN_LEVEL, layers=True, wait=True
    )
    return bool(found[0] == TUNNEL and abs(found[1] - level) < _OWN_LEVEL)


def surface_height(place_data: PlaceData, start: GeoPose) -> float:
    """NaN outside the data."""
    return place_data.queries.require(start.latitude, start.longitude)


def _just_above_ground(
    simulation: Simulation, aircraft: AircraftType, start: GeoPose, request: ModeRequest
) -> Placement:
    """Clear of the very things in its way, so that a model can start along a street."""
    world, spec, scale, position = simulation.world, aircraft.spec, request.scale or 1.0, position_of(start)
    airspeed = spec.start_speed if request.speed is None else request.speed
    reach, half_width = (_JUST_AHEAD * airspeed + spec.length) * scale, spec.breadth * scale
    simulation.place_data.build_around(position, reach + half_width)
    with simulation.changing(), world.visiting(position):
        simulation.load_around(position, reach + half_width)
        (x, z, heading), ground = simulation.to_local(start), world.ground
        spots = lattice(
            np.linspace(-half_width, reach, _LOW_SAMPLES), np.array([-half_width, 0.0, half_width])
        )
        points = np.add([to_frame(heading, *spot) for spot in spots.tolist()], (x, z))
        y = float(np.nanmax([ground_height(ground, a, b, math.inf)[1] for a, b in points.tolist()]))
        east, south = to_frame(heading, (reach - half_width) / 2, 0.0)
        size = (reach + half_width) / 2, half_width
        while is_solid(ground, (x + east, z + south), heading, size, (y, math.inf)):
            y += 1.0
    return Placement(start, y + max(_LOW_CLEARANCE * scale, _OVER_CARS), airspeed, scale)


def _in_the_air(
    place_data: PlaceData, plane: AircraftType, start: GeoPose, request: ModeRequest
) -> Placement:
    airspeed = plane.spec.start_speed if request.speed is None else request.speed
    if request.altitude is None:
        distance = _CLEAR_FOR * max(airspeed, plane.spec.start_speed)
        return Placement(
            start, place_data.highest_ahead(start, distance) + plane.spec.start_clearance, airspeed
        )
    ground = surface_height(place_data, start)
    if request.altitude <= ground:
        raise RefusedError(
            f"altitude: {request.altitude:g} m is not above the ground, which is at {ground:.1f} m here"
        )
    return Placement(start, request.altitude, airspeed, request.scale or 1.0)


def _in_lane(
    simulation: Simulation, car: CarType, start: GeoPose, leaving: Body | None, in_tunnel: bool
) -> Placement:
    """A map's lane may run into a wall, or off a quay."""
    spec, tried = car.spec, []
    with simulation.changing():
        taken = _taken_ground(simulation.world, car, start, leaving)
    for _ in range(_LANE_TRIES):
        lane = simulation.place_data.nearest_lane(start, taken, in_tunnel=in_tunnel)
        room = max((lane.width - spec.width) / 2 - _KERB_GAP, 0.0)
        tried.append(Placement(pose_at(lane.point + lane.kerbside * room, lane.heading), lane.height))
        size = spec.length + 2 * _ROOM, spec.width, spec.height
        need = SiteQuery(size, 0.0, _STEEPEST_LANE, (lane.height - 1.0, lane.height + 1.0))
        if _room_at(simulation, tried[-1].start, need, 0.0, leaving):
            return tried[-1]
        taken = shapely.union_all(
            [taken, shapely.points(lane.point).buffer(_LANE_STEP / ground_scale(lane.point[1]))]
        )
    return tried[0]


def _room_at(
    simulation: Simulation, start: GeoPose, need: SiteQuery, reach: float, leaving: Body | None
) -> Placement | None:
    world, position, metres = simulation.world, position_of(start), reach + 2 * need.size[0]
    simulation.place_data.build_around(position, metres)
    with simulation.changing(), world.visiting(position):
        simulation.load_around(position, metres)
        x, z, heading = simulation.to_local(start)
        around = world.surroundings(leaving)
        x, y, z = find_site(around, need._replace(heading=heading), (x, z), reach, np.zeros((0, 3)))
        if math.isnan(y):
            return None
        return Placement(GeoPose(**world.frame.to_position(x, z)._asdict(), heading=start.heading), y)


def afloat(
    simulation: Simulation, boat: BoatType, start: GeoPose, leaving: Body | None, avoid: Sequence[Circle] = ()
) -> Placement:
    """A map's open water may be too shallow, or have a bridge or a boat in it."""
    length, taken = boat.spec.length, [_disc(circle, circle.radius) for circle in avoid]
    avoided = shapely.union_all(taken)
    for attempt in range(_LAUNCH_TRIES):
        site = simulation.place_data.launch_site(start, length, shapely.union_all(taken))
        frame = Frame(**position_of(site)._asdict())
        for metres in (
            0.0,
            *np.geomspace(length, _FARTHEST_OUT, math.ceil(math.log2(_FARTHEST_OUT / length)) + 1),
        ):
            out = GeoPose(
                **frame.to_position(*to_frame(site.heading, metres, 0.0))._asdict(), heading=site.heading
            )
            if not avoided.intersects(_disc(out, length / 2)) and _has_way_ahead(
                simulation, boat, out, leaving
            ):
                return Placement(out, 0.0)
        taken.append(_disc(site, length * 4**attempt))
    raise RefusedError(
        f"the mapped water here is too shallow or too crowded for a {boat.label}: try a smaller boat"
    )


def _has_way_ahead(simulation: Simulation, boat: BoatType, start: GeoPose, leaving: Body | None) -> bool:
    spec, world, position = boat.spec, simulation.world, position_of(start)
    simulation.place_data.build_around(position, 2 * spec.length)
    with simulation.changing(), world.visiting(position):
        simulation.load_around(position, 2 * spec.length)
        (x, z, heading), around = simulation.to_local(start), world.surroundings(leaving)
        east, south = to_frame(heading, spec.length / 2, 0.0)
        return can_float(spec, around, x, z, heading) and can_float(
            spec, around, x + east, z + south, heading
        )


def _disc(middle: Point, metres: float) -> Geometry:
    point = to_map(latitude=middle.latitude, longitude=middle.longitude)
    return shapely.points(point).buffer(metres / ground_scale(point[1]))
