"""Changes to the clock, the camera, the traffic and the airfield."""

from typing import Annotated

from pydantic import Field

from earth_view.models import Camera, PartialPose
from earth_view.worlds.airfield import raise_airfield, require_airfield, take_down
from earth_view.worlds.commands.command import Command
from earth_view.worlds.players import Player
from earth_view.worlds.statuses import AirfieldStatus
from earth_view.worlds.systems import start_traffic
from earth_view.worlds.world import EarthWorld
from sim.traffic.ambient import TrafficSettings
from terrain.errors import RefusedError

LONGEST_STEP = 3600.0


class Tick(Command):
    seconds: Annotated[float, Field(ge=0, le=LONGEST_STEP)]

    def run(self, world: EarthWorld, player: Player) -> None:
        with world.lock:
            world.run(self.seconds, player.check_waiting)


class Step(Tick):
    def run(self, world: EarthWorld, player: Player) -> None:
        if not world.is_manual:
            raise RefusedError('this view runs in real time: create one with clock "manual" to step it')
        super().run(world, player)


class SetPaused(Command):
    paused: bool

    def run(self, world: EarthWorld, player: Player) -> None:
        if world.is_manual:
            raise RefusedError("paused: this view has a manual clock, which moves only in a step")
        with world.lock:
            world.paused = self.paused


class SetCamera(Command):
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
            start_traffic(
                world, world.traffic.settings.model_copy(update=self.model_dump(exclude_unset=True))
            )
            return world.traffic.settings


class BuildAirfield(PartialPose, Command):
    def run(self, world: EarthWorld, player: Player) -> AirfieldStatus:
        return raise_airfield(world, player, self.resolve(player.pose), self.heading)


class RemoveAirfield(Command):
    def run(self, world: EarthWorld, player: Player) -> None:
        with world.changing():
            require_airfield(world)
            take_down(world)
