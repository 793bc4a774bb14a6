"""What the players of a shared world are told of each other. It never holds a view's id."""

from earth_view.worlds.commons import Commons, WorldSettings
from earth_view.worlds.players import Player
from sim.conditions import Conditions
from sim.specs import Result
from sim.traffic.ambient import TrafficSettings


class Member(Result):
    """`player` is the id that this player has as an actor, and in the `riders` of a vehicle."""

    player: str
    name: str
    color: str
    is_maker: bool
    away: bool


class PlayerStatus(Member):
    """A player in orbit has no `kind`, `type` or `vehicle`, and is at the point that it looks at."""

    kind: str | None
    type: str | None
    vehicle: str | None
    latitude: float
    longitude: float
    altitude: float


class Roster(WorldSettings):
    """What changes seldom in a shared world."""

    id: str
    players: list[Member]
    conditions: Conditions
    traffic: TrafficSettings


def player_statuses(commons: Commons) -> list[PlayerStatus]:
    """From the latest reports, so it needs no lock."""
    statuses = [(player, player.report.status) for player in list(commons.players.values())]
    return [
        PlayerStatus(
            **_member(player),
            **{name: status[name] for name in ("kind", "type", "latitude", "longitude", "altitude")},
            vehicle=status.id if status.seat else None,
        )
        for player, status in statuses
    ]


def roster_of(commons: Commons) -> Roster:
    """It needs no lock, and changes only when `commons.notices` has."""
    world, players = commons.regions[0], [_member(player) for player in list(commons.players.values())]
    shared = {"conditions": world.conditions, "traffic": world.traffic.settings, **dict(commons.settings)}
    return Roster(id=commons.id, players=players, **shared)


def _member(player: Player) -> Member:
    return Member(
        player=player.id, name=player.name, color=player.color, is_maker=player.is_maker, away=player.is_away
    )
