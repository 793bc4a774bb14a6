"""Keeps ferries on the mapped routes around the player, while there is traffic."""

import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from earth_view.geography import Geography
from earth_view.tiles.feed import keys_around
from sim.fleet import Body
from sim.people.seating import People
from sim.sea.ferries import Ferries, Route, Start
from terrain.frame import Position

# The routes are looked up again when the player has gone this many metres.
_STRAY = 1000.0
# Seconds between tries to put a ferry on a route that has none.
_RETRY = 10.0
_SEARCHERS = ThreadPoolExecutor(2, "ferries")


class FerryService:
    def __init__(
        self, geography: Geography, people: People, ferries: Ferries, fetch: Callable[[list[int]], bool]
    ) -> None:
        """`fetch` asks for tiles, and says whether they are resident."""
        self._geography = geography
        self._people = people
        self._world = people.world
        self._ferries = ferries
        self._fetch = fetch
        self._search: tuple[Position, Future[list[Route]]] | None = None
        self._starts: list[Start] = []
        self._next_try = 0.0
        self._is_fresh = True

    def stop(self) -> None:
        """Those with someone aboard go on."""
        self._remove(list(self._ferries.voyages))
        self._search, self._starts = None, []

    def keep_up(self, position: Position, *, wait: bool) -> None:
        world = self._world
        x, z = world.frame.to_local(**position._asdict())
        self._remove(self._ferries.lost(x, z))
        strayed = self._search and math.dist(world.frame.to_local(**self._search[0]._asdict()), (x, z))
        if self._search is None or (strayed and strayed > _STRAY):
            self._is_fresh = not strayed or strayed > 2 * _STRAY
            self._search = position, _SEARCHERS.submit(self._geography.ferry_routes, position)
            self._next_try = world.time
        search = self._search[1]
        if world.time >= self._next_try and (wait or (search.done() and not search.exception())):
            seed = world.traffic.settings.seed, world.steps
            self._starts = self._ferries.starts(search.result(), x, z, seed, self._is_fresh)
            self._next_try, self._is_fresh = world.time + _RETRY, False
        self._starts = [start for start in self._starts if not self._launch(start)]

    def _launch(self, start: Start) -> bool:
        """False while its tiles are on their way."""
        if start.track.frame is self._world.frame:
            position = self._world.frame.to_position(*start.track.at(start.along))
            if not self._fetch(keys_around(position, start.spec.length)):
                return False
            self._ferries.launch(start)
        return True

    def _remove(self, boats: list[Body]) -> None:
        for boat in boats:
            if boat.id in self._world.bodies and boat.state.on_route and not self._people.riders(boat):
                self._world.remove(boat)
                del self._ferries.voyages[boat]
