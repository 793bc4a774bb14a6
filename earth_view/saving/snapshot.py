"""A private view's whole state, in the parts that a shared world's is made of too."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from earth_view.models import Camera, Color, GeoPose, Orbit, Point, Scale
from earth_view.saving.bodies import SavedWorld, Spare, fits_its_id, load_trips, load_world, save_world
from earth_view.saving.ground import settle_view
from earth_view.saving.traffic import SavedStreets, load_streets, save_streets
from earth_view.tiles.feed import keys_around
from earth_view.worlds.airfield_plan import RADIUS, AirfieldPlan, Patch
from earth_view.worlds.commons import Commons
from earth_view.worlds.players import HOST, Placement, Player
from earth_view.worlds.world import ELBOW_ROOM, AirfieldState, EarthWorld
from sim.conditions import Conditions
from sim.fleet.starts import FASTEST, HIGHEST, LOWEST
from sim.kinds.bodies import Body
from sim.people.seating import ActorGoal, Person, Role
from sim.schema import COUNT, FLAG, HEIGHT, USUAL, Columns, Schema
from sim.specs import Model
from sim.weapons.projectiles import GUNS, MISSILES
from terrain.errors import InvalidInputError, RefusedError
from terrain.geodesy.frame import Frame

_Height = Annotated[float, Field(ge=LOWEST, le=HIGHEST)]
_OnAirfield = Annotated[float, Field(ge=-RADIUS, le=RADIUS)]
# A target that is left behind by a long jump stays where it was until it is replaced.
_POINTS = Schema({"x z": (-1e9, 1e9), "y": HEIGHT, "serial": COUNT})
_PROJECTILES = {
    "weapons": Schema({"cooldown": USUAL, "rounds ordered": COUNT}),
    "shots": _POINTS.plus({"vx vy vz": (-2e4, 2e4), "life": USUAL, "weapon": (GUNS, MISSILES)}),
    "targets": _POINTS.plus({"radius heading": USUAL, "is_ring": FLAG}),
    "bursts": _POINTS.plus({"size": USUAL, "age": COUNT}),
    "tally": Schema({"serial score refills": COUNT}),
}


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


class SavedRegion(SavedStreets):
    world: SavedWorld
    people: list[_SavedPerson]
    practice: _SavedPractice


class SavedCommons(Model):
    spare: Spare
    conditions: Conditions
    airfield: _SavedAirfield | None
    airfield_aircraft: dict[str, str]
    bases: dict[str, _SavedPlacement]


class SavedSeat(Model):
    loans: list[str]
    focus: _SavedPlacement
    cameras: tuple[Camera, Camera]
    """On foot, and seated."""
    orbit: Orbit | None = None


class Snapshot(SavedSeat, SavedCommons, SavedRegion):
    pass


def save_view(world: EarthWorld) -> Snapshot:
    """Needs the lock."""
    return Snapshot(
        **dict(save_region(world)), **dict(save_commons(world)), **dict(save_seat(world.players[HOST]))
    )


def load_view(saved: Snapshot, like: EarthWorld, tiles: list[int] | None = None) -> EarthWorld:
    """A new world for `like` to adopt, with these tiles resident, or else those about the player."""
    world = load_regions([saved], saved, [(HOST, 0, saved)], like)
    if tiles is None and (host := world.players[HOST]).person:
        tiles = keys_around(host.position, ELBOW_ROOM)
    world.streamer.load(tiles or [], world)
    return world


def save_region(world: EarthWorld, *, with_cars: bool = True) -> SavedRegion:
    weapons = world.weapons
    columns = {
        name: schema.write(getattr(weapons.projectiles, name)) for name, schema in _PROJECTILES.items()
    }
    shooter = weapons.shooter.id if weapons.shooter else None
    return SavedRegion(
        world=save_world(world),
        people=[_save_person(person) for person in world.people.by_id.values()],
        **dict(save_streets(world, with_cars=with_cars)),
        practice=_SavedPractice(shooter=shooter, is_fresh=weapons.is_fresh, gallery=columns),
    )


def save_commons(world: EarthWorld) -> SavedCommons:
    plan = world.airfield.plan
    return SavedCommons(
        spare=world.spare,
        conditions=world.conditions,
        airfield=plan
        and _SavedAirfield(
            **plan.frame.anchor._asdict(), heading=plan.heading, height=plan.height, piers=[*plan.piers]
        ),
        airfield_aircraft=world.airfield.aircraft,
        bases={name: _SavedPlacement(**base._asdict()) for name, base in world.airfield.bases.items()},
    )


def save_seat(player: Player) -> SavedSeat:
    # An orbit can follow an aircraft to any height. Loading puts it on the surface anyway.
    focus = (
        player.focus if LOWEST <= player.focus.altitude <= HIGHEST else player.focus._replace(altitude=0.0)
    )
    return SavedSeat(
        loans=player.mode_vehicles,
        focus=_SavedPlacement(**focus._asdict()),
        cameras=(player.cameras[False], player.cameras[True]),
        orbit=player.orbit,
    )


def load_regions(
    regions: Sequence[SavedRegion],
    commons: SavedCommons,
    seats: Sequence[tuple[str, int, SavedSeat]],
    like: EarthWorld,
) -> EarthWorld:
    """Return the first region of a new world. A seat comes with its player's id and its region's number."""
    worlds = [load_world(saved.world, commons.conditions, commons.spare, like) for saved in regions]
    first = worlds[0]
    _load_airfield(commons, first)
    for saved, world in zip(regions, worlds, strict=True):
        _load_people(saved.people, world)
        _load_weapons(saved.practice, world)
        load_streets(saved, world)
        if world is not first:
            first.add_region(world)
    for name, number, seat in seats:
        player = worlds[number].add_player(name, Placement(**dict(seat.focus)))
        player.cameras = dict(zip((False, True), seat.cameras, strict=True))
        player.mode_vehicles, player.orbit = list(seat.loans), seat.orbit
    _check_ids(first.commons)
    settle_view(first)
    for saved, world in zip(regions, worlds, strict=True):
        load_trips(saved.world, world)
    return first


def _load_airfield(saved: SavedCommons, world: EarthWorld) -> None:
    bases = {name: Placement(**dict(base)) for name, base in saved.bases.items()}
    world.airfield = AirfieldState(None, dict(saved.airfield_aircraft), bases)
    if field := saved.airfield:
        piers = [(Patch(*pier), foot) for pier, foot in field.piers]
        world.use_airfield(
            AirfieldPlan(Frame(**field.position._asdict()), field.heading, field.height, piers)
        )


def _save_person(person: Person) -> _SavedPerson:
    goal = person.goal and _SavedErrand(
        vehicle=person.goal.vehicle.id if person.goal.vehicle else None,
        seat=person.goal.seat,
        position=Point(**person.goal.position._asdict()) if person.goal.position else None,
    )
    names = {"body": person.body.id, "seat": person.seat and person.seat.id, "errand": goal}
    return _SavedPerson(**{x: getattr(person, x) for x in ("id", "color", "prefers", "problem")} | names)


def _load_people(saved: list[_SavedPerson], world: EarthWorld) -> None:
    bodies, people = world.bodies, world.people
    for each in saved:
        body = bodies.get(each.body)
        is_on_foot = each.seat is None and each.body == each.id
        if body is None or body.kind.is_vehicle == is_on_foot or each.id in people.by_id:
            raise InvalidInputError(f"people: {each.id!r} is neither on foot nor in a vehicle")
        person = Person(each.id, each.color, each.prefers, body, problem=each.problem)
        if not is_on_foot:
            person.seat = people.choose_seat(person, body, each.seat)
        if goal := each.errand:
            vehicle = None if goal.vehicle is None else bodies.get(goal.vehicle)
            if goal.vehicle is not None and not (vehicle and vehicle.kind.is_vehicle):
                # One that has been removed is missed when the goal is next pursued.
                vehicle = Body(goal.vehicle, body.kind, body.spec, None, None)
            person.goal = ActorGoal(vehicle, goal.seat, goal.position.position if goal.position else None)
        people.by_id[each.id] = person


def _load_weapons(saved: _SavedPractice, world: EarthWorld) -> None:
    weapons = world.weapons
    weapons.begin(world.bodies.get(saved.shooter or ""))
    if saved.shooter is not None and weapons.shooter is None:
        raise RefusedError(f"it holds the armed aircraft {saved.shooter}, whose type has no weapons here")
    weapons.is_fresh = saved.is_fresh
    for name, schema in _PROJECTILES.items():
        schema.read(
            saved.gallery.get(name, {}), getattr(weapons.projectiles, name), f"practice.gallery.{name}"
        )


def _check_ids(commons: Commons) -> None:
    """That what goes by an id is of the kind that its users take it for, and is in one region alone."""
    names = Counter(name for x in commons.regions for name in {*x.bodies, *x.people.by_id, *x.players})
    for world in commons.regions:
        for name, body in world.bodies.items():
            is_misnamed = name in commons.players if body.kind.is_vehicle else name not in world.people.by_id
            if is_misnamed or not fits_its_id(body, world):
                raise InvalidInputError(f"world.order: the body {name!r} does not fit the rest")
    if twice := next((name for name, count in names.items() if count > 1), None):
        raise InvalidInputError(f"regions: {twice[:40]!r} is in two of them")
    if any(x and x.kind.medium != "air" for x in map(commons.bodies.get, world.airfield.aircraft.values())):
        raise InvalidInputError("airfieldAircraft: should all be aircraft")
