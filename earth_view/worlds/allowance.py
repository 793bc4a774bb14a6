"""What a world's players may add to it. Only a public service sets limits."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from earth_view.worlds.players import HOST
from sim.kinds.bodies import Body
from sim.parking import bay_of

if TYPE_CHECKING:
    from earth_view.worlds.commons import Commons


class Allowance:
    """This one allows everything. Another raises `QuotaError` from its checks."""

    is_limited = False
    share = 1.0
    """Of the memory that a recording, and a player's tracks of vehicles, may usually take."""

    def check_vehicles(self, more: Mapping[str, int]) -> None:
        """So many more vehicles and actors are to be those of each player."""

    def check_recording(self) -> None:
        """One is to begin."""


def vehicle_counts(commons: "Commons", otherwise: str | None = None) -> Counter[str]:
    """How many vehicles and actors each player has. Needs the lock.

    What nobody owns is the player's in a private world, and else counts for the player `otherwise`.
    """
    names = {name for name, placing in commons.placing.copy().items() if not placing.done()}
    for region in commons.regions:
        ferries, bodies = region.ferries.voyages, region.bodies.values()
        names |= {x.id for x in bodies if x.kind.is_vehicle and not (x in ferries or is_parked(x))}
        names |= region.people.by_id.keys()
    otherwise = otherwise if commons.is_shared else HOST
    owners = (commons.owners.get(name, otherwise) for name in names - commons.players.keys())
    return Counter(filter(None, owners))


def is_parked(body: Body) -> bool:
    """Whether it is one of the map's parked cars that nothing has touched."""
    return bool(body.state.parked) and bay_of(body.id) is not None


def check_adoption(commons: "Commons", loaded: "Commons") -> None:
    """Before a world takes on a loaded state."""
    if commons.allowance.is_limited:
        with commons.lock:
            commons.allowance.check_vehicles(vehicle_counts(loaded, HOST) - vehicle_counts(commons))
