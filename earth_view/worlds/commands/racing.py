"""Setting up a race, entering it and starting it."""

from collections.abc import Iterable
from typing import Annotated, ClassVar

from pydantic import Field

from earth_view.worlds.commands.command import Access, Command
from earth_view.worlds.commons import Commons
from earth_view.worlds.moves import Moves
from earth_view.worlds.players import Placement, Player
from earth_view.worlds.races.air_courses import air_course
from earth_view.worlds.races.models import MOST_SLOTS, GridSlot, RaceCourse, RaceMode, RaceRequest, RaceStatus
from earth_view.worlds.races.race import Race
from earth_view.worlds.races.starts import behind_gate, room_at
from earth_view.worlds.races.surface_courses import surface_course
from earth_view.worlds.regions import heading_for
from earth_view.worlds.world import ELBOW_ROOM, EarthWorld
from sim.kinds.bodies import Body
from sim.kinds.registry import kind_of
from sim.physics.body import STEPS_PER_SECOND
from sim.specs import Spec
from sim.vehicle_types import VehicleType
from terrain.errors import InvalidInputError, NotFoundError, RefusedError

# A grid has room for a class, or for all in a larger world, and some places more since some may be blocked.
_CLASS, _SPARE_SLOTS = 25, 7


class SetRace(RaceRequest, Command):
    """It replaces any earlier race, with its results."""

    def run(self, world: EarthWorld, player: Player) -> RaceCourse:
        design, commons = _type_for(world, self.mode, self.vehicle), world.commons
        slots = self.slots or min(max(len(commons.players), _CLASS) + _SPARE_SLOTS, MOST_SLOTS)
        course = (air_course if self.mode == "fly" else surface_course)(world.place_data, self, design, slots)
        _replace(commons, Race(course, self.anyone_starts))
        return course


class RemoveRace(Command):
    def run(self, world: EarthWorld, player: Player) -> None:
        require_race(world.commons)
        _replace(world.commons, None)


class EnterRace(Command):
    """The player leaves whatever it is in, and any run, for a new vehicle on the grid."""

    access: ClassVar[Access] = "anyone"
    vehicle: str | None = None
    """A type of the race's mode. By default it is the one that the course was laid out for."""

    def run(self, world: EarthWorld, player: Player) -> None:
        race = require_race(commons := world.commons)
        grid = race.course.grid
        design = _type_for(world, race.course.mode, self.vehicle or race.course.vehicle)
        for slot in grid[:: len(grid) // 4 + 1]:
            world.place_data.build_around(slot.position, ELBOW_ROOM + 2 * design.spec.length)
        with heading_for(player, grid[0].position) as region, region.lock:
            if commons.race is not race:
                raise RefusedError("the race was changed meanwhile: try again")
            if player.world.hooks.state in ("recording", "full"):
                raise RefusedError("a wait on the grid cannot be recorded: stop recording first")
            moves, taken = (
                Moves(region, player),
                {x.slot for x in race.racers.values() if x.is_held and x.player is not player},
            )
            free = [slot for number, slot in enumerate(grid) if number not in taken]
            with region.changing():
                if not (found := _first_with_room(region, design.spec, free, moves.mode_vehicle())):
                    raise RefusedError(
                        f"none of the grid's {len(grid)} places has room for a {design.label}:"
                        " wait for the next start"
                    )
                moves.take_at(design, found[1])
                race.withdraw(player)
                race.enter(player, player.require_steering().body, grid.index(found[0]))


class WithdrawFromRace(Command):
    """The player keeps the vehicle."""

    access: ClassVar[Access] = "anyone"

    def run(self, world: EarthWorld, player: Player) -> None:
        with world.lock:
            require_race(world.commons).withdraw(player)


class StartRace(Command):
    """The race itself says who may, since that depends on whether the maker is present."""

    access: ClassVar[Access] = "anyone"
    countdown: Annotated[float, Field(ge=0, le=600)] = 5.0

    def run(self, world: EarthWorld, player: Player) -> RaceStatus:
        with world.lock:
            race, now = require_race(world.commons), world.commons.steps
            if not race.may_start(player):
                raise RefusedError(
                    "only the maker of this world may start its race, while the maker is present"
                )
            if not race.status(player, 0).waiting:
                raise RefusedError("nobody is waiting on the grid: enter the race first")
            race.start(now + round(self.countdown * STEPS_PER_SECOND), now)
            return race.status(player)


def require_race(commons: Commons) -> Race:
    if (race := commons.race) is None:
        raise NotFoundError("this world has no race: set one up first")
    return race


def recover_in_race(player: Player) -> bool:
    """Take a player who is in a run back to the last gate, or to the grid. Return false for any other."""
    commons = player.world.commons
    with commons.lock:
        racer = (race := commons.race) and race.racers.get(player.id)
        if not (race and racer and racer.is_aboard and (body := racer.body)):
            return False
        if not racer.is_held:
            course, passed = race.course, len(racer.splits)
            slots = behind_gate(course, passed - 1, body.spec) if passed else course.grid[racer.slot :]
            if not (found := _first_with_room(player.world, body.spec, slots, body)):
                raise RefusedError("there is no room at the last gate just now: try again")
            Moves(player.world, player).start_again(body, found[1])
            race.note_recovery(racer, body)
        return True


def _type_for(world: EarthWorld, mode: RaceMode, vehicle: str | None) -> VehicleType:
    """The mode `drive` takes boats too, and a race by road does not."""
    design = world.catalogue.for_mode(mode, vehicle)
    if mode == "drive" and kind_of(design.spec).medium != "land":
        raise InvalidInputError(f"vehicle: {design.id} is of kind {design.kind}, which races in mode boat")
    return design


def _first_with_room(
    world: EarthWorld, spec: Spec, slots: Iterable[GridSlot], leaving: Body | None
) -> tuple[GridSlot, Placement] | None:
    return next(((slot, found) for slot in slots if (found := room_at(world, spec, slot, leaving))), None)


def _replace(commons: Commons, race: Race | None) -> None:
    with commons.lock:
        if old := commons.race:
            for racer in list(old.racers.values()):
                old.withdraw(racer.player)
        commons.race = race
