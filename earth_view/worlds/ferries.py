"""Keeps ferries on the mapped routes around the player, while there is traffic."""

import math
from concurrent.futures import Future, ThreadPoolExecutor

from earth_view.tiles.feed import keys_around
from earth_view.worlds.streaming import TileStreamer
from sim.ferries import Departure, Ferries, FerryRoute
from sim.kinds.bodies import Body
from sim.people.seating import People
from terrain.geodesy.frame import Position

# The routes are looked up again when the player has gone this many metres.
_STRAY = 1000.0
# Seconds between tries to put a ferry on a route that has none.
_RETRY = 10.0
_SEARCHERS = ThreadPoolExecutor(2, "ferries")


class FerryService:
    def __init__(self, streamer: TileStreamer, people: People, ferries: Ferries) -> None:
        self._streamer = streamer
        self._people = people
        self.world = people.world
        self._ferries = ferries
        self.search: tuple[Position, Future[list[FerryRoute]]] | None = None
        self.starts: list[Departure] = []
        self.next_try = 0.0
        self.is_fresh = True

    def stop(self) -> None:
        """Those with someone aboard go on."""
        self._remove(list(self._ferries.voyages))
        self.search, self.starts = None, []

    def search_from(self, position: Position) -> None:
        self.search = position, _SEARCHERS.submit(self._streamer.place_data.ferry_routes, position)

    def keep_up(self, position: Position) -> None:
        world = self.world
        x, z = world.frame.to_local(**position._asdict())
        self._remove(self._ferries.lost(x, z))
        strayed = self.search and math.dist(world.frame.to_local(**self.search[0]._asdict()), (x, z))
        if self.search is None or (strayed and strayed > _STRAY):
            self.is_fresh = not strayed or strayed > 2 * _STRAY
            self.search_from(position)
            self.next_try = world.time
        assert self.search
        search = self.search[1]
        if world.time >= self.next_try and self._streamer.has_routes(search):
            seed = world.traffic.settings.seed, world.steps
            self.starts = self._ferries.starts(search.result(), x, z, seed, self.is_fresh)
            self.next_try, self.is_fresh = world.time + _RETRY, False
        self.starts = [start for start in self.starts if not self._launch(start)]

    def _launch(self, start: Departure) -> bool:
        """False while its tiles are on their way."""
        if start.track.frame is self.world.frame:
            position = self.world.frame.to_position(*start.track.at(start.along))
            if not self._streamer.fetch(keys_around(position, start.spec.length)):
                return False
            self._ferries.launch(start)
        return True

    def _remove(self, boats: list[Body]) -> None:
        for boat in boats:
            if boat.id in self.world.bodies and boat.state.on_route and not self._people.riders(boat):
                self.world.remove(boat)
                del self._ferries.voyages[boat]
