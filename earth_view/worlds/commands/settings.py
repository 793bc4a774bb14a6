"""Changes to the clock, the camera, the traffic and the airfield."""

from collections.abc import Callable
from typing import Annotated, ClassVar

from pydantic import Field

from earth_view.models import Camera, PartialPose
from earth_view.worlds import regions
from earth_view.worlds.airfield import raise_airfield, require_airfield, take_down
from earth_view.worlds.commands.command import Access, Command
from earth_view.worlds.commons import Commons
from earth_view.worlds.players import Player
from earth_view.worlds.statuses import AirfieldStatus
from earth_view.worlds.systems import start_traffic
from earth_view.worlds.world import EarthWorld
from sim.traffic.ambient import TrafficSettings
from terrain.errors import RefusedError

LONGEST_STEP = 3600.0


class Step(Command):
    access: ClassVar[Access] = "anyone"
    is_light: ClassVar[bool] = True
    seconds: Annotated[float, Field(ge=0, le=LONGEST_STEP)]

    def run(self, world: EarthWorld, player: Player) -> None:
        self.advance(world.commons, player.check_waiting)

    def advance(self, commons: Commons, check: Callable[[], None]) -> None:
        if not commons.is_manual:
            raise RefusedError('this view runs in real time: create one with clock "manual" to step it')
        with commons.lock:
            regions.run(commons, self.seconds, check)


class SetPaused(Command):
    paused: bool

    def run(self, world: EarthWorld, player: Player) -> None:
        if world.is_manual:
            raise RefusedError("paused: this view has a manual clock, which moves only in a step")
        with world.lock:
            world.commons.paused = self.paused


class SetCamera(Command):
    access: ClassVar[Access] = "anyone"
    view: Camera

    def run(self, world: EarthWorld, player: Player) -> None:
        with world.changing():
            if player.person is None:
                raise RefusedError("an orbit has only one camera")
            player.cameras[player.person.seat is not None] = self.view


class SetTraffic(TrafficSettings, Command):
    """What is left out keeps its value. The traffic starts over."""

    def run(self, world: EarthWorld, player: Player | None = None) -> TrafficSettings:
        with world.changing():
            settings = world.traffic.settings.model_copy(update=self.model_dump(exclude_unset=True))
            for region in world.commons.regions:
                start_traffic(region, settings)
            world.commons.notices += 1
            return settings


class BuildAirfield(PartialPose, Command):
    access: ClassVar[Access] = "anyone"

    def run(self, world: EarthWorld, player: Player) -> AirfieldStatus:
        return raise_airfield(world, player, self.resolve(player.pose), self.heading)


class RemoveAirfield(Command):
    def run(self, world: EarthWorld, player: Player) -> None:
        with world.changing():
            require_airfield(world)
            take_down(world, player)
