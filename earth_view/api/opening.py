"""Making worlds, opening kept ones again, and seating players in them."""

from typing import Literal

from earth_view.models import GeoPose, PartialPose
from earth_view.saving.shared import WorldSnapshot, load_shared
from earth_view.tiles.place_data import PlaceData
from earth_view.worlds import membership
from earth_view.worlds.commons import Commons
from earth_view.worlds.membership import PlayerName
from earth_view.worlds.placement import surface_height
from earth_view.worlds.players import Placement, Player
from earth_view.worlds.regions import regroup
from earth_view.worlds.reports import publish_own
from earth_view.worlds.systems import VIEW_SYSTEMS, keep_traffic, start_traffic
from earth_view.worlds.world import EarthWorld, Setting
from sim.conditions import Conditions
from sim.parsing import given_fields
from sim.specs import Model
from sim.traffic.ambient import TrafficSettings
from terrain.errors import RefusedError


class WorldRequest(PartialPose, Conditions):
    clamp: bool = False
    """Whether a start up to 5 km beyond the data moves to its edge, where it would be refused."""
    clock: Literal["realtime", "manual"] = "realtime"
    traffic: TrafficSettings | None = None
    """By default there is some in real time, and none on a manual clock."""

    @property
    def conditions(self) -> Conditions:
        return Conditions(water=self.water, wind=self.wind)

    def start(self, place_data: PlaceData, otherwise: GeoPose) -> GeoPose:
        start = self.resolve(otherwise)
        if (self.clamp or self.latitude is None) and place_data.is_near(start):
            start = place_data.nearest_inside(start)
        place_data.check_inside(start)
        return start


class ViewRequest(WorldRequest):
    world: str | None = None
    """The id of a shared world to join. Without one, the view gets a private world."""
    name: PlayerName | None = None


def new_world(setting: Setting, request: WorldRequest, home: GeoPose, world_id: str) -> Commons:
    """It is private, and has no player yet."""
    start, is_manual = request.start(setting.place_data, home), request.clock == "manual"
    world = EarthWorld(setting, start.position, request.conditions, VIEW_SYSTEMS, is_manual=is_manual)
    world.commons.id, world.commons.start = world_id, start
    start_traffic(world, request.traffic or (TrafficSettings(density=0) if is_manual else TrafficSettings()))
    return world.commons


def reopen_world(setting: Setting, saved: WorldSnapshot, world_id: str) -> Commons:
    """In real time, its players are away until each comes back."""
    like = EarthWorld(
        setting, saved.start.position, saved.conditions, VIEW_SYSTEMS, is_manual=saved.is_manual
    )
    commons = load_shared(saved, like).commons
    commons.id = world_id
    for player in commons.players.values():
        player.is_away = not saved.is_manual
        publish_own(player)
    regroup(commons)
    return commons


def seat_player(commons: Commons, request: ViewRequest, *, may_be_maker: bool = True) -> Player:
    """Unless the request says where, it is by the first player who is present."""
    place_data = commons.regions[0].place_data
    if commons.is_shared:
        _check_agrees(commons, request)
    players = sorted(commons.players.copy().values(), key=lambda x: x.is_away)
    start = request.start(place_data, players[0].pose if players else commons.start)
    focus = Placement(start, surface_height(place_data, start))
    with commons.lock:
        player = membership.join(commons, focus, request.name, may_be_maker=may_be_maker)
        if len(player.world.players) == 1:
            player.world.traffic.greet()
            keep_traffic(player.world)
        return player


def _check_agrees(commons: Commons, request: ViewRequest) -> None:
    world = commons.regions[0]
    own = {"clock": "manual" if commons.is_manual else "realtime", "traffic": world.traffic.settings}
    for name, value in (own | dict(world.conditions)).items():
        asked = given_fields(request).get(name)
        if isinstance(asked, Model) and isinstance(value, Model):
            asked = value.model_copy(update=given_fields(asked))
        if asked not in (None, value):
            raise RefusedError(f"{name}: this world has another, and a view that joins it cannot choose")
