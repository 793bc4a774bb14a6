"""Changes of what a player is: in orbit, on foot, or in a vehicle."""

from typing import Annotated, ClassVar, Self

from pydantic import Field

from earth_view.models import Altitude, GeoPose, Mode, Orbit, PartialPose, Scale
from earth_view.worlds.commands.command import Access, Command
from earth_view.worlds.commands.racing import recover_in_race
from earth_view.worlds.moves import Moves
from earth_view.worlds.placement import StartOptions, find_placement
from earth_view.worlds.players import Player
from earth_view.worlds.regions import heading_for
from earth_view.worlds.world import EarthWorld
from sim.kinds.bodies import Body
from sim.kinds.registry import KINDS, kind_of
from sim.physics.body import to_frame
from sim.specs import Share
from sim.vehicle_types import VehicleType
from terrain.errors import InvalidInputError, RefusedError
from terrain.geodesy.frame import Frame

# In metres: a vehicle that was left for an orbit may have taken so long to stop.
_STOPPING_DISTANCE = 500.0
# In metres: where a flight starts, from another that it joins.
_ASTERN, _ABOVE = 80.0, 10.0
_MODES_THAT_TAKE = {
    "altitude": ("fly", "drive", "walk"),
    **dict.fromkeys(("speed", "power", "airborne", "airfield", "stamp", "scale"), ("fly",)),
    **dict.fromkeys(("orbit", "follow"), ("orbit",)),
}
# A request with no other fields names no start of its own.
_PLAIN = {"mode", "vehicle", "heading", "force"}


class SetMode(PartialPose, Command):
    access: ClassVar[Access] = "anyone"
    mode: Mode
    vehicle: str | None = None
    altitude: Altitude | None = None
    speed: Annotated[float, Field(ge=0, le=300)] | None = None
    power: Share | None = None
    airborne: bool | None = None
    airfield: bool | None = None
    stamp: str | None = None
    scale: Scale | None = None
    orbit: Orbit | None = None
    """Snapshots keep it for the page."""
    near: str | None = None
    """The id of a player by whom to start."""
    follow: bool | None = None
    """Whether an orbit keeps to that player."""
    force: bool = False

    def run(self, world: EarthWorld, player: Player) -> None:
        request, color = self._from_stamp(world)
        design, request = request._type(world), request._by_player(world, player)
        start = request.resolve(here := player.pose)
        # A page's camera may look a little past the edge.
        if request.latitude is None or request.orbit or request.near:
            start = world.place_data.nearest_inside(start)
        world.place_data.check_inside(start)
        with heading_for(player, start.position) as region:
            is_on_the_spot = request.latitude is None and start.position == here.position
            request._move(Moves(region, player), design, start, is_on_the_spot)
        with player.world.changing():
            if request.power is not None and player.person:
                player.person.body.control(power=request.power)
            if request.stamp and player.person:
                player.person.body.color = color
            player.following = request.near if request.follow else None

    def _move(self, moves: Moves, design: VehicleType | None, start: GeoPose, is_on_the_spot: bool) -> None:
        world, player = moves
        with world.changing():
            if not self.force:
                moves.check_can_leave()
            person = player.person if is_on_the_spot else None
            if self.mode == "walk" and person and moves.has_dry_site(person):
                moves.release()
                if self.heading is not None:
                    person.body.state.heading = player.world.to_local(start)[2]
                return
            level = person.body.state.y if person else self.altitude
            leaving, waiting = moves.mode_vehicle(), design and self._waiting(moves, design, start)
        if waiting:
            moves.get_into(waiting)
        elif design and self.airfield:
            moves.go_to_airfield(design, start)
        elif design:
            options = StartOptions(self.altitude, self.speed, self.airborne, self.scale, level)
            moves.take(design, lambda: find_placement(world, design, start, options, leaving))
        elif self.mode == "walk" and person:
            moves.go_ashore(start)
        elif self.mode == "walk":
            moves.walk_from(start, self.altitude)
        else:
            moves.orbit(start, self.orbit)

    def _by_player(self, world: EarthWorld, player: Player) -> Self:
        """A flight joins one that is under way from behind, at its height."""
        if self.near is None:
            if self.follow:
                raise InvalidInputError("follow: it needs a player in near")
            return self
        if given := [name for name in ("latitude", "longitude", "stamp") if getattr(self, name) is not None]:
            raise InvalidInputError(f"{given[0]}: near sets the start")
        if (other := world.commons.player(self.near)) is player:
            raise InvalidInputError("near: should be another player")
        status, start = other.report.status, dict(other.pose)
        is_flying = status.kind and KINDS[status.kind].medium == "air" and not status["grounded"]
        if self.mode == "fly" and is_flying and self.airborne is not False and not self.airfield:
            behind = Frame(**other.pose.position._asdict()).to_position(
                *to_frame(status.heading, -_ASTERN, 0.0)
            )
            start |= behind._asdict() | {"altitude": status.altitude + _ABOVE}
        return self.model_copy(update={name: x for name, x in start.items() if getattr(self, name) is None})

    def _from_stamp(self, world: EarthWorld) -> tuple[Self, str | None]:
        """A stamp says what is flown, from where, at which scale and in which colour."""
        if self.stamp is None or self.mode != "fly":
            return self, None
        stamp = world.stamps.get(self.stamp)
        if not stamp.flyable:
            raise RefusedError(f"stamp: {stamp.id} is a {stamp.type}, which is no aircraft")
        own = {name: stamp[name] for name in ("latitude", "longitude", "heading", "scale")}
        own = {"vehicle": stamp.type, **own}
        if given := [name for name in own if getattr(self, name) is not None]:
            raise InvalidInputError(f"{given[0]}: the stamp sets it")
        return self.model_copy(update=own), stamp.color

    def _type(self, world: EarthWorld) -> VehicleType | None:
        for name, modes in _MODES_THAT_TAKE.items():
            if getattr(self, name) is not None and self.mode not in modes:
                raise InvalidInputError(f"{name}: only mode {' or '.join(modes)} takes it")
        unfit = ("speed", "stamp", "scale") if self.airfield or self.airborne is False else ()
        for name in (*unfit, "altitude", "airborne") if self.airfield else unfit:
            if getattr(self, name) not in (None, False):
                raise InvalidInputError(f"{name}: a start on the ground does not take it")
        if self.mode == "orbit" or self.mode == "walk":
            if self.vehicle is not None:
                raise InvalidInputError(f"vehicle: mode {self.mode} takes none")
            return None
        design = world.catalogue.for_mode(self.mode, self.vehicle)
        if self.power is not None and "power" not in kind_of(design.spec).controls.model_fields:
            raise InvalidInputError(f"power: the {design.label} has no such control")
        return design

    def _waiting(self, moves: Moves, wanted: VehicleType, start: GeoPose) -> Body | None:
        """An empty one that stands on the very spot, or the one that was left for this orbit."""
        own = moves.player.mode_vehicles
        if self.altitude is not None and (self.mode == "drive" or self.airborne is False):
            names, reach = [*own, *moves.world.airfield.aircraft.values()], wanted.spec.length / 2
        elif moves.player.person is None and self.model_dump(exclude_defaults=True).keys() <= _PLAIN:
            names, reach = own[-1:], _STOPPING_DISTANCE
        else:
            return None
        for body in moves.empty_vehicles(names, start, reach):
            if body.design is wanted or (self.vehicle is None and body.kind.name == wanted.kind):
                return body
        return None


class Recover(Command):
    access: ClassVar[Access] = "anyone"

    def run(self, world: EarthWorld, player: Player) -> None:
        if not recover_in_race(player):
            Moves(world, player).recover()


class Release(Command):
    access: ClassVar[Access] = "anyone"

    def run(self, world: EarthWorld, player: Player) -> None:
        with world.changing():
            Moves(world, player).release()
