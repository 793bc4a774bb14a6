"""A view's whole state."""

from typing import Annotated

from pydantic import Field

from earth_view.models import Camera, Color, GeoPose, Orbit, Point, Scale
from earth_view.saving.bodies import PLACES, SavedWorld, Spare, load_world, save_world
from earth_view.saving.columns import COUNT, Columns, Table
from earth_view.saving.ground import settle_view
from earth_view.saving.traffic import (
    SavedFerries,
    SavedTraffic,
    load_ferries,
    load_traffic,
    save_ferries,
    save_traffic,
)
from earth_view.tiles.feed import keys_around
from earth_view.worlds.airfield_plan import RADIUS, AirfieldPlan, Patch
from earth_view.worlds.streaming import TileStreamer
from earth_view.worlds.world import ELBOW_ROOM, PLAYER, Placement, Simulation, whereabouts
from sim.conditions import Conditions
from sim.fleet.starts import FASTEST, HIGHEST, LOWEST
from sim.people.seating import ActorGoal, Person, Role
from sim.pool import Body
from sim.specs import Model
from sim.weapons.projectiles import GUNS, MISSILES
from terrain.errors import InvalidInputError, RefusedError
from terrain.geodesy.frame import Frame, Position

_Height = Annotated[float, Field(ge=LOWEST, le=HIGHEST)]
_OnAirfield = Annotated[float, Field(ge=-RADIUS, le=RADIUS)]
# A target that is left behind by a long jump stays where it was until it is replaced.
_ANYWHERE = dict.fromkeys("xz", (-1e9, 1e9)) | {"y": PLACES["y"]}
_GALLERY = Table(
    {
        **_ANYWHERE,
        **dict.fromkeys(("rounds", "ordered", "serial", "score", "refills", "age"), COUNT),
        **dict.fromkeys(("vx", "vy", "vz"), (-2e4, 2e4)),
        "weapon": (GUNS, MISSILES),
    },
    derived=("spec", "mounts", "mount_count", "full", "shooter"),
)


class _SavedErrand(Model):
    vehicle: str | None
    seat: str | None
    position: Point | None


class _SavedPerson(Model):
    id: str
    color: Color | None
    prefers: Role
    body: str
    seat: str | None
    errand: _SavedErrand | None
    problem: str | None


class _SavedPlacement(Model):
    start: GeoPose
    altitude: _Height
    airspeed: Annotated[float, Field(ge=0, le=FASTEST)] | None
    scale: Scale


class _SavedAirfield(GeoPose):
    height: _Height
    piers: Annotated[
        list[tuple[tuple[_OnAirfield, _OnAirfield, _OnAirfield, _OnAirfield], _Height]], Field(max_length=500)
    ]


class _SavedPractice(Model):
    shooter: str | None
    is_fresh: bool
    gallery: dict[str, Columns]


class Snapshot(Model):
    world: SavedWorld
    spare: Spare
    conditions: Conditions
    people: list[_SavedPerson]
    absent: list[str]
    """The parked cars that have left their bays, or are full vehicles."""
    traffic: SavedTraffic
    ferries: SavedFerries
    practice: _SavedPractice
    airfield: _SavedAirfield | None
    airfield_aircraft: dict[str, str]
    bases: dict[str, _SavedPlacement]
    loans: list[str]
    focus: _SavedPlacement
    cameras: tuple[Camera, Camera]
    """On foot, and seated."""
    orbit: Orbit | None = None


def save_view(simulation: Simulation) -> Snapshot:
    """Needs the lock."""
    plan, practice = simulation.airfield, simulation.world.practice
    return Snapshot(
        world=save_world(simulation.world),
        spare=simulation.spare,
        conditions=simulation.conditions,
        people=[_save_person(person) for person in simulation.people.by_id.values()],
        absent=sorted(simulation.parking.absent),
        traffic=save_traffic(simulation),
        ferries=save_ferries(simulation),
        practice=_SavedPractice(
            shooter=practice.shooter.id if practice.shooter else None,
            is_fresh=practice.is_fresh,
            gallery={name: _GALLERY.write(records) for name, records in practice.gallery._asdict().items()},
        ),
        airfield=plan
        and _SavedAirfield(
            **plan.frame.anchor._asdict(), heading=plan.heading, height=plan.height, piers=[*plan.piers]
        ),
        airfield_aircraft=simulation.airfield_aircraft,
        bases={name: _SavedPlacement(**base._asdict()) for name, base in simulation.bases.items()},
        loans=simulation.loans,
        focus=_SavedPlacement(**simulation.focus._asdict()),
        cameras=(simulation.cameras[False], simulation.cameras[True]),
        orbit=simulation.orbit,
    )


def load_view(saved: Snapshot, like: Simulation, tiles: list[int] | None = None) -> Simulation:
    """A new simulation for `like` to take over, with these tiles resident, or else those about the player."""
    supplies = TileStreamer(like.place_data, like.stamps, waits=like.is_manual)
    world = load_world(saved.world, supplies.terrain, like.catalogue)
    simulation = Simulation(like.catalogue, supplies, world, saved.conditions, Placement(**dict(saved.focus)))
    simulation.spare, simulation.cameras = saved.spare, dict(zip((False, True), saved.cameras, strict=True))
    simulation.loans, simulation.airfield_aircraft = list(saved.loans), dict(saved.airfield_aircraft)
    simulation.bases = {name: Placement(**dict(base)) for name, base in saved.bases.items()}
    simulation.parking.absent, simulation.orbit = set(saved.absent), saved.orbit
    if field := saved.airfield:
        frame = Frame(latitude=field.latitude, longitude=field.longitude)
        plan = AirfieldPlan(
            frame, field.heading, field.height, [(Patch(*pier), foot) for pier, foot in field.piers]
        )
        simulation.airfield, world.overlay = plan, plan.overlay()
    _load_people(saved.people, simulation)
    _load_practice(saved.practice, simulation)
    load_traffic(saved.traffic, simulation)
    load_ferries(saved.ferries, simulation)
    _check_ids(simulation)
    settle_view(simulation)
    if tiles is None and (player := simulation.player):
        tiles = keys_around(whereabouts(player.body), ELBOW_ROOM)
    supplies.load(tiles or [], world)
    return simulation


def _save_person(person: Person) -> _SavedPerson:
    errand = person.errand and _SavedErrand(
        vehicle=person.errand.vehicle.id if person.errand.vehicle else None,
        seat=person.errand.seat,
        position=Point(**person.errand.position._asdict()) if person.errand.position else None,
    )
    names = {"body": person.body.id, "seat": person.seat and person.seat.id, "errand": errand}
    return _SavedPerson(**vars(person) | names)


def _load_people(saved: list[_SavedPerson], simulation: Simulation) -> None:
    bodies, people = simulation.world.bodies, simulation.people
    for each in saved:
        body = bodies.get(each.body)
        is_on_foot = each.seat is None and each.body == each.id
        if body is None or (body.kind == "walker") != is_on_foot or each.id in people.by_id:
            raise InvalidInputError(f"people: {each.id!r} is neither on foot nor in a vehicle")
        person = Person(each.id, each.color, each.prefers, body, problem=each.problem)
        if not is_on_foot:
            person.seat = people.choose_seat(person, body, each.seat)
        if each.errand:
            name, position = each.errand.vehicle, each.errand.position
            # One that has been removed is missed when the errand is next pursued.
            vehicle = None if name is None else bodies.get(name)
            if name is not None and (vehicle is None or vehicle.kind == "walker"):
                vehicle = Body(name, people.walker, None, None)
            person.errand = ActorGoal(
                vehicle, each.errand.seat, Position(**dict(position)) if position else None
            )
        people.by_id[each.id] = person


def _load_practice(saved: _SavedPractice, simulation: Simulation) -> None:
    practice, shooter = simulation.world.practice, simulation.world.bodies.get(saved.shooter or "")
    practice.begin(shooter, getattr(shooter and shooter.design, "weapons", None))
    if saved.shooter is not None and practice.shooter is None:
        raise RefusedError(f"it holds the armed aircraft {saved.shooter}, whose type has no weapons here")
    practice.is_fresh = saved.is_fresh
    for name, records in practice.gallery._asdict().items():
        _GALLERY.read(saved.gallery.get(name, {}), records, f"practice.gallery.{name}")


def _check_ids(simulation: Simulation) -> None:
    """That what goes by an id is of the kind that its users take it for."""
    world = simulation.world
    for name, body in world.bodies.items():
        kind, _, number = name.rpartition("-")
        is_parked = body.kind == "car" and body.state.parked
        is_to_come = kind != "parked" and number.isdecimal() and int(number[:18]) > world.named[kind]
        is_nobody = body.kind == "walker" and name not in simulation.people.by_id
        is_misnamed = name == PLAYER and body.kind != "walker"
        if is_to_come or is_nobody or is_misnamed or (is_parked and name not in simulation.parking.absent):
            raise InvalidInputError(f"world.order: the body {name!r} does not fit the rest")
    if any(
        world.bodies[x].kind != "aircraft" for x in simulation.airfield_aircraft.values() if x in world.bodies
    ):
        raise InvalidInputError("airfieldAircraft: should all be aircraft")
