"""Where each kind of vehicle starts, given the point that the user chose."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from earth_view.models import Circle, GeoPose, Point
from earth_view.tiles.place_data import REACH, PlaceData, pose_at
from earth_view.worlds.airfield_plan import RADIUS
from earth_view.worlds.players import Placement, Player
from earth_view.worlds.world import EarthWorld
from sim.core import WorldCore
from sim.kinds.bodies import Body
from sim.kinds.registry import kind_of
from sim.physics.body import to_frame
from sim.physics.sites import SiteQuery, find_site
from sim.specs import FlightSpec, Spec
from sim.vehicle_types import VehicleType
from terrain.arrays import Floats, Geometry, lattice, lengths
from terrain.errors import RefusedError
from terrain.geodesy.frame import Frame
from terrain.geodesy.mercator import ground_scale, to_map
from terrain.layout import TUNNEL
from terrain.sampling.rooftops import roof_height
from terrain.sampling.sampler import ground_height
from terrain.sampling.solids import is_solid
from water.sampler import water_at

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
# The share of a helicopter's length and breadth that it stands on.
_SKIDS = 0.25
_PERSONAL_SPACE, _GOLDEN_ANGLE = 2.0, math.pi * (3 - math.sqrt(5))


class StartOptions(NamedTuple):
    altitude: float | None = None
    speed: float | None = None
    airborne: bool | None = None
    scale: float | None = None
    level: float | None = None
    """The height that the player comes from, which tells a tunnel from the road above it."""


def find_placement(
    world: EarthWorld, vehicle: VehicleType, start: GeoPose, options: StartOptions, leaving: Body | None
) -> Placement:
    """The vehicle that the player is `leaving` is in nobody's way. This takes the lock when it needs it."""
    spec, medium = vehicle.spec, kind_of(vehicle.spec).medium
    if options.altitude is not None and (medium == "land" or options.airborne is False):
        levels = options.altitude - _OWN_LEVEL, options.altitude + _OWN_LEVEL
        need = SiteQuery((spec.length, spec.breadth, 1.0), 0.0, _ANY_SLOPE, levels)
        found = _on_roof(world, spec, start, need, leaving) if spec.stands_on_roofs else None
        if found := found or _room_at(world, start, need, _STAND_SLACK, leaving):
            return found
    if medium == "water":
        return afloat(world, vehicle, start, leaving)
    if not isinstance(spec, FlightSpec):
        return _in_lane(world, spec, start, leaving, _is_in_tunnel(world.place_data, start, options.level))
    if options.airborne is False:
        return _on_runway(world, spec, start, leaving)
    if options.altitude is None and (getattr(vehicle, "arcade", False) or options.scale):
        return _just_above_ground(world, spec, start, options)
    flight = _in_the_air(world.place_data, spec, start, options)
    return _above_airfield(world, spec, flight) if options.altitude is None else flight


def is_crowded(spec: Spec, placement: Placement, others: Sequence[Body]) -> bool:
    """Whether a vehicle there could touch one of these."""
    for body in others:
        state, (x, z) = body.state, body.frame.to_local(**placement.start.position._asdict())
        room = math.hypot(spec.length, spec.breadth) * placement.scale / 2 + state.bound_radius
        if math.dist((x, placement.altitude, z), (state.x, state.y, state.z)) < room + _ROOM:
            return True
    return False


def clear_of_players(world: EarthWorld, player: Player, spec: Spec, flight: Placement) -> Placement:
    """Flights that players start at one point start above each other. Needs the lock."""
    own = player.person and player.person.body
    others = [x.person.body for x in world.players.values() if x.person and x.person.body is not own]
    while flight.airspeed is not None and is_crowded(spec, flight, others):
        flight = flight._replace(altitude=flight.altitude + spec.length * flight.scale)
    return flight


def at_arms_length(world: EarthWorld, player: Player, x: float, z: float) -> tuple[float, float]:
    """The first point of a spiral about a point at which a walker is not in another player's face."""
    others = [each.person.body.state for each in world.players.values() if each.person and each is not player]
    turns = ((_PERSONAL_SPACE * math.sqrt(n), n * _GOLDEN_ANGLE) for n in itertools.count())
    points = ((x + radius * math.sin(angle), z - radius * math.cos(angle)) for radius, angle in turns)
    return next(
        a for a in points if all(math.dist(a, (b.x, b.z)) > b.bound_radius + _PERSONAL_SPACE for b in others)
    )


def _on_roof(
    world: EarthWorld, spec: Spec, start: GeoPose, need: SiteQuery, leaving: Body | None
) -> Placement | None:
    """Where there is one at that level. On a small roof only the skids need room."""
    with world.working_at(start.position, spec.length):
        x, z, _ = world.to_local(start)
        if roof_height(world.ground, x, z, need.levels[1]) < need.levels[0]:
            return None
    need = need._replace(on_roofs=True)
    skids = need._replace(size=(_SKIDS * spec.length, _SKIDS * spec.breadth, 1.0))
    return _room_at(world, start, skids, 0.0, leaving) or _room_at(world, start, need, _STAND_SLACK, leaving)


def _on_runway(world: EarthWorld, spec: FlightSpec, start: GeoPose, leaving: Body | None) -> Placement:
    """Or for a helicopter on a helipad, if that is nearer. It may be on a roof."""
    if math.hypot(*world.wind) > _CALM:
        start = start.model_copy(update={"heading": math.atan2(-world.wind[0], world.wind[1])})
    for stand in world.place_data.stands(start, spec.can_hover):
        need = SiteQuery(
            (spec.length, spec.breadth, 1.0),
            0.0,
            _STEEPEST_STAND,
            open_sky=True,
            on_roofs=spec.stands_on_roofs,
        )
        if found := _room_at(world, stand, need, _STAND_SLACK, leaving):
            return found
    kinds = "helipad or runway" if spec.can_hover else "runway"
    raise RefusedError(f"no mapped {kinds} within {REACH / 1000:g} km has room: use the practice airfield")


def _above_airfield(world: EarthWorld, spec: FlightSpec, flight: Placement) -> Placement:
    """A flight that starts near the practice airfield starts clear of it too."""
    plan = world.airfield.plan
    distance = math.hypot(*plan.frame.to_local(**flight.start.position._asdict())) if plan else math.inf
    if plan and distance < RADIUS + _CLEAR_FOR * (flight.airspeed or 0.0):
        return flight._replace(altitude=max(flight.altitude, plan.height + spec.start_clearance))
    return flight


def _things_about(world: WorldCore, leaving: Body | None) -> Floats:
    """The latitude, longitude, heading, length and width of all that a new car keeps clear of."""
    cars = world.traffic.roads.cars[world.traffic.slots]
    positions = world.frame.to_positions(cars["x"].copy(), cars["z"].copy())
    bodies = [
        (*body.position, body.state.heading, body.spec.length, body.spec.breadth)
        for body in world.bodies.values()
        if body is not leaving and not body.state.parked
    ]
    ambient = np.column_stack([*positions, cars["heading"], cars["length"], cars["width"]])
    return np.concatenate([ambient, np.reshape(bodies, (-1, 5))])


def _taken_ground(things: Floats, spec: Spec, start: GeoPose) -> Geometry:
    """The area on the map in which a new car's middle would be too close to one of these."""
    middle = to_map(latitude=start.latitude, longitude=start.longitude)
    points, scale = to_map(latitude=things[:, 0], longitude=things[:, 1]), ground_scale(middle[1])
    if not (is_near := lengths(points - middle) * scale < _NEAR).any():
        return None
    points, (heading, length, width) = points[is_near], things[is_near, 2:].T
    ahead = np.column_stack([np.sin(heading), np.cos(heading)]) * (length[:, None] / 2) / scale
    axes = shapely.linestrings(np.stack([points - ahead, points + ahead], axis=1))
    outlines = shapely.buffer(axes, width / 2 / scale, cap_style="flat")
    # The new car may lie any way, so a disc of its half diagonal stands for it.
    room = (np.hypot(spec.length, spec.breadth) / 2 + _ROOM) / scale
    return shapely.union_all(shapely.buffer(outlines, room, quad_segs=4))


def _is_in_tunnel(place_data: PlaceData, start: GeoPose, level: float | None) -> bool:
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
    world: EarthWorld, spec: FlightSpec, start: GeoPose, options: StartOptions
) -> Placement:
    """Clear of the very things in its way, so that a model can start along a street."""
    scale = options.scale or 1.0
    airspeed = spec.start_speed if options.speed is None else options.speed
    reach, half_width = (_JUST_AHEAD * airspeed + spec.length) * scale, spec.breadth * scale
    with world.working_at(start.position, reach + half_width):
        (x, z, heading), ground = world.to_local(start), world.ground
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


def _in_the_air(place_data: PlaceData, spec: FlightSpec, start: GeoPose, options: StartOptions) -> Placement:
    airspeed = spec.start_speed if options.speed is None else options.speed
    if options.altitude is None:
        distance = _CLEAR_FOR * max(airspeed, spec.start_speed)
        return Placement(start, place_data.highest_ahead(start, distance) + spec.start_clearance, airspeed)
    ground = surface_height(place_data, start)
    if options.altitude <= ground:
        raise RefusedError(
            f"altitude: {options.altitude:g} m is not above the ground, which is at {ground:.1f} m here"
        )
    return Placement(start, options.altitude, airspeed, options.scale or 1.0)


def _in_lane(
    world: EarthWorld, spec: Spec, start: GeoPose, leaving: Body | None, in_tunnel: bool
) -> Placement:
    """A map's lane may run into a wall, or off a quay."""
    tried = []
    with world.changing():
        things = _things_about(world, leaving)
    taken = _taken_ground(things, spec, start)
    for _ in range(_LANE_TRIES):
        lane = world.place_data.nearest_lane(start, taken, in_tunnel=in_tunnel)
        room = max((lane.width - spec.breadth) / 2 - _KERB_GAP, 0.0)
        tried.append(Placement(pose_at(lane.point + lane.kerbside * room, lane.heading), lane.height))
        size = spec.length + 2 * _ROOM, spec.breadth, spec.outline[0][4]
        need = SiteQuery(size, 0.0, _STEEPEST_LANE, (lane.height - 1.0, lane.height + 1.0))
        if _room_at(world, tried[-1].start, need, 0.0, leaving):
            return tried[-1]
        taken = shapely.union_all(
            [taken, shapely.points(lane.point).buffer(_LANE_STEP / ground_scale(lane.point[1]))]
        )
    return tried[0]


def _room_at(
    world: EarthWorld, start: GeoPose, need: SiteQuery, reach: float, leaving: Body | None
) -> Placement | None:
    with world.working_at(start.position, reach + 2 * need.size[0]):
        x, z, heading = world.to_local(start)
        around = world.context(leaving)
        x, y, z = find_site(around, need._replace(heading=heading), (x, z), reach, np.zeros((0, 3)))
        if math.isnan(y):
            return None
        return Placement(GeoPose(**world.frame.to_position(x, z)._asdict(), heading=start.heading), y)


def afloat(
    world: EarthWorld, boat: VehicleType, start: GeoPose, leaving: Body | None, avoid: Sequence[Circle] = ()
) -> Placement:
    """A map's open water may be too shallow, or have a bridge or a boat in it."""
    length, taken = boat.spec.length, [_disc(circle, circle.radius) for circle in avoid]
    with world.lock:
        # Or each boat of a class would start twice as far out as the last.
        others = {x.person.body for x in world.players.values() if x.person} - {leaving}
        for other in (x for x in others if x.kind.medium == "water" and len(world.players) > 1):
            taken.append(_disc(Point(**other.position._asdict()), other.spec.length))
    avoided = shapely.union_all(taken)
    for attempt in range(_LAUNCH_TRIES):
        site = world.place_data.launch_site(start, length, shapely.union_all(taken))
        frame = Frame(**site.position._asdict())
        doublings = math.ceil(math.log2(_FARTHEST_OUT / length))
        for metres in (0.0, *np.geomspace(length, _FARTHEST_OUT, doublings + 1)):
            position = frame.to_position(*to_frame(site.heading, metres, 0.0))
            out = GeoPose(**position._asdict(), heading=site.heading)
            is_avoided = avoided.intersects(_disc(out, length / 2))
            if not is_avoided and (found := _with_way_ahead(world, boat, out, leaving)):
                return found
        taken.append(_disc(site, length * 4**attempt))
    raise RefusedError(
        f"the mapped water here is too shallow or too crowded for a {boat.label}: try a smaller boat"
    )


def _with_way_ahead(
    world: EarthWorld, boat: VehicleType, start: GeoPose, leaving: Body | None
) -> Placement | None:
    spec, can_float = boat.spec, kind_of(boat.spec).can_float
    with world.working_at(start.position, 2 * spec.length):
        x, z, heading = world.to_local(start)
        if world.parking.is_on:
            world.parking.wake(np.array([(x, z, spec.length + spec.breadth)]))
        around = world.context(leaving)
        east, south = to_frame(heading, spec.length / 2, 0.0)
        has_room = all(can_float(spec, around, *at, heading) for at in ((x, z), (x + east, z + south)))
        return Placement(start, water_at(world.ground, x, z)[1]) if has_room else None


def _disc(middle: Point, metres: float) -> Geometry:
    point = to_map(latitude=middle.latitude, longitude=middle.longitude)
    return shapely.points(point).buffer(metres / ground_scale(point[1]))
