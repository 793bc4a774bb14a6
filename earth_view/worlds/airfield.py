"""The practice airfield of a world, and the aircraft that are parked on it."""

import math
from contextlib import suppress

from earth_view.models import GeoPose
from earth_view.worlds.airfield_plan import RADIUS, RUNWAY_LENGTH, STANDS, AirfieldPlan, plan_airfield
from earth_view.worlds.players import Placement, Player
from earth_view.worlds.statuses import AirfieldStatus
from earth_view.worlds.world import EarthWorld
from sim.kinds.bodies import Body
from sim.specs import FlightSpec
from sim.vehicle_types import VehicleType
from terrain.errors import NotFoundError, RefusedError
from terrain.layout import RUNWAY
from terrain.sampling.sampler import ground_height

# A stand is taken by what is within this many metres, and what is as near to the deck's height is on it.
_STAND_RADIUS, _ON_DECK = 10.0, 0.5


def is_based_there(design: object) -> bool:
    return bool(getattr(design, "airfield_label", None))


def require_airfield(world: EarthWorld) -> AirfieldPlan:
    if world.airfield.plan is None:
        raise NotFoundError("this view has no airfield")
    return world.airfield.plan


def airfield_status(world: EarthWorld) -> AirfieldStatus:
    plan = require_airfield(world)
    aircraft = {name: x for name, x in world.airfield.aircraft.items() if x in world.commons.bodies}
    pose = plan.frame.anchor._asdict() | {"heading": plan.heading, "altitude": plan.height}
    return AirfieldStatus(**pose, length=RUNWAY_LENGTH, aircraft=aircraft)


def raise_airfield(
    world: EarthWorld, player: Player, start: GeoPose, heading: float | None
) -> AirfieldStatus:
    """In place of any earlier one. Without a heading it takes the one that suits the land best."""
    world.place_data.check_inside(start)
    heading, middle = world.place_data.runway_heading(start) if heading is None else heading, start.position
    world.place_data.build_around(middle, RADIUS)
    with world.changing():
        world.load_around(middle, RADIUS)
        take_down(world, player)
        with world.visiting(middle):
            plan = plan_airfield(middle, heading % math.tau, world.ground, world.frame)
        world.use_airfield(plan)
        for design in filter(is_based_there, world.catalogue.types.values()):
            # Packs may bring more than there are stands.
            with suppress(RefusedError):
                park(world, player, design)
        return airfield_status(world)


def park(world: EarthWorld, player: Player, aircraft: VehicleType, leaving: Body | None = None) -> Body:
    """Put its own aircraft of a type back on a stand, or a new one if that is in use. Needs the lock.

    The vehicle `leaving` is about to go, so its stand is free.
    """
    body = world.bodies.get(old := world.airfield.aircraft.get(aircraft.id, ""))
    if body and any(x is not player.person for x in world.people.riders(body).values()):
        body = None
    if body and not world.people.may_drive(player.id, body):
        body = None
    stand = free_stand(world, aircraft, body or leaving)
    world.load_around(stand.start.position)
    with world.visiting(stand.start.position):
        x, z, heading = world.to_local(stand.start)
        if body:
            world.place(body, (x, stand.altitude, z), heading)
        else:
            body = world.spawn(aircraft.spec, (x, stand.altitude, z), heading, design=aircraft)
            # Or the old one would block a stand, or fly on empty, once its player starts again.
            if owner := world.commons.players.get(world.people.owners.get(old, "")):
                owner.mode_vehicles.append(old)
    world.people.owners.pop(body.id, None)
    world.airfield.aircraft[aircraft.id], world.airfield.bases[body.id] = body.id, stand
    return body


def free_stand(world: EarthWorld, aircraft: VehicleType, leaving: Body | None) -> Placement:
    """An aircraft can be put down over a walker."""
    plan, vehicles = require_airfield(world), (x for x in world.commons.bodies.values() if x.kind.is_vehicle)
    others = [(*plan.frame.to_local(**x.position._asdict()), x.state.y) for x in vehicles if x is not leaving]
    for stand in STANDS[isinstance(aircraft.spec, FlightSpec) and aircraft.spec.can_hover]:
        position = plan.position(*stand)
        x, z = plan.frame.to_local(**position._asdict())
        if all(math.dist(other, (x, z, plan.height)) > _STAND_RADIUS for other in others):
            heading = plan.heading + plan.frame.north_offset(x, z)
            return Placement(GeoPose(**position._asdict(), heading=heading), plan.height)
    raise RefusedError(f"the airfield has no free stand for a {aircraft.label}")


def take_down(world: EarthWorld, player: Player) -> None:
    airfield, plan, commons = world.airfield, world.airfield.plan, world.commons
    if plan is None:
        return
    if not player.is_maker:
        raise RefusedError("this world has a practice airfield, and only its maker moves or removes that")
    standing: dict[EarthWorld, list[Body]] = {}
    for region in commons.regions:
        region.load_around(plan.frame.anchor, RADIUS)
        with region.visiting(plan.frame.anchor):
            standing[region] = [x for x in region.bodies.values() if _is_on_deck(region, plan, x)]
    there = {body for bodies in standing.values() for body in bodies}
    names = [*(body.id for body in there), *(x.id for x in commons.people.values() if x.body in there)]
    if any(commons.owners.get(name, player.id) != player.id for name in names):
        raise RefusedError("the practice airfield stays while another player has something on it")
    world.use_airfield(None)
    for region, bodies in standing.items():
        with region.visiting(plan.frame.anchor):
            for body in bodies:
                if body.kind.is_vehicle:
                    region.people.remove_vehicle(body)
                else:
                    region.people.set_down(region.people.by_id[body.id])
    airfield.bases = {name: x for name, x in airfield.bases.items() if x.altitude != plan.height}
    airfield.aircraft = {}


def _is_on_deck(world: EarthWorld, plan: AirfieldPlan, body: Body) -> bool:
    world.wake(body)
    state = body.state
    if not world.is_awake(body) or abs(state.y - plan.height) > _ON_DECK:
        return False
    return ground_height(world.ground, state.x, state.z, math.inf) == (RUNWAY, plan.height)
