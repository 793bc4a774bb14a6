"""What reaches a world at times of its own: tiles, ferry routes and stamps.

A manual clock waits for them. A real-time one does without, and that is all that sets two of its runs apart.
"""

from collections.abc import Collection, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from earth_view.stamps.collection import Stamps
from earth_view.stamps.solids import colliders_of
from earth_view.tiles.feed import NEEDED_NOW, NEEDED_SOON, keys_of
from earth_view.tiles.place_data import PlaceData
from earth_view.worlds.replay_hooks import ReplayHooks, Source
from sim.core import WorldCore
from sim.kinds.bodies import Body
from sim.traffic.ambient import Traffic
from sim.traffic.network import LaneNetwork
from terrain.arrays import Records, lattice
from terrain.geodesy.frame import Frame, move_to_cells
from terrain.sampling.traffic_tile import TrafficTile

# Tiles are fetched this many metres around the path of the next seconds.
_PREFETCH_RADIUS = 120.0
# A city's first tile takes ten seconds or more to build, in which a fighter covers two of them.
_PREFETCH_SECONDS = np.arange(0.0, 30.1, 1.0)
# With its middles, since near the poles a tile is smaller than the square that is fetched.
_SQUARE = lattice(np.linspace(-1, 1, 3), np.linspace(-1, 1, 3))
# Joining a town's lanes takes several ticks, for which a real-time clock does not wait.
_JOINER = ThreadPoolExecutor(1, "earth-view lanes")


class TileStreamer:
    def __init__(self, place_data: PlaceData, stamps: Stamps, *, waits: bool) -> None:
        self.place_data = place_data
        self.stamps = stamps
        self.waits = waits
        self.hooks = ReplayHooks()
        self.terrain, self.feed = place_data.new_terrain(is_shared=not waits)
        self.solids = stamps.solids()
        """Of the stamps, as the world has them."""
        self.needed_tiles: int | None = None
        """How many a fleet had soon after it last dropped them all."""
        self._traffic_feed = place_data.new_traffic_feed()
        self._stamped_in: Frame | None = None
        self._joining: tuple[frozenset[int], Frame, Future[LaneNetwork]] | None = None

    def load(self, keys: Iterable[int], world: WorldCore) -> None:
        self.feed.load(keys)
        self.use_solids(self.stamps.solids(), world)

    def collect(self, world: WorldCore) -> None:
        """Take in what has come, unless a replay says when it comes."""
        if not self.hooks.is_playing:
            arrived = self.feed.collect()
            self.use_solids(self.stamps.solids(), world)
            self.hooks.note_arrivals(arrived)

    def use_solids(self, solids: Records, world: WorldCore) -> None:
        if solids is not self.solids or (len(solids) and world.frame is not self._stamped_in):
            self.solids, self._stamped_in = solids, world.frame
            world.colliders = colliders_of(solids, world.frame)

    def fetch(self, keys: list[int]) -> bool:
        """Whether the tiles are resident."""
        if self.waits:
            self.feed.load(keys)
        elif not (self.feed.is_backing_off or self.hooks.is_playing):
            self.feed.request(keys, NEEDED_NOW)
        return all(key in self.feed.resident for key in keys)

    def wait_for_traffic(self, keys: Collection[int]) -> dict[int, TrafficTile]:
        return self._traffic_feed.gather(keys, wait=True) or {}

    def supply_traffic(self, traffic: Traffic, keys: Collection[int], frame: Frame) -> None:
        """Have it drive on these tiles, once all have come and are joined up."""
        if self.hooks.was_late("traffic"):
            return
        waits = self.waits or self.hooks.is_playing
        if (tiles := self._traffic_feed.gather(keys, wait=waits)) is None:
            self.hooks.note_lateness("traffic")
        elif waits or tiles.keys() == traffic.tiles.keys():
            self._joining = None
            traffic.use(tiles, frame)
        elif network := self._joined(tiles, frame):
            traffic.use(tiles, frame, network)
        else:
            self.hooks.note_lateness("traffic")

    def _joined(self, tiles: dict[int, TrafficTile], frame: Frame) -> LaneNetwork | None:
        if self._joining is None or self._joining[:2] != (frozenset(tiles), frame):
            if self._joining:
                self._joining[2].cancel()
            work = _JOINER.submit(LaneNetwork.from_tiles, [tiles[key] for key in sorted(tiles)], frame)
            self._joining = frozenset(tiles), frame, work
        elif (work := self._joining[2]).done():
            self._joining = None
            return work.result()
        return None

    def has_routes(self, search: Future[Any]) -> bool:
        return self.has_come("ferries", [_is_done(search)])

    def has_lanes(self, keys: Iterable[int]) -> bool:
        """Whether an autopilot can have these tiles of lanes now."""
        return self.has_come("lanes", map(_is_done, self.place_data.lane_tiles.request(keys, NEEDED_SOON)))

    def has_come(self, source: Source, are_there: Iterable[bool]) -> bool:
        """Whether to use something now. A replay does as its run did."""
        if self.waits or self.hooks.is_playing:
            return not self.hooks.was_late(source)
        if not (has_come := all(are_there)):
            self.hooks.note_lateness(source)
        return has_come

    def give_up(self) -> None:
        """On all that has not come."""
        self.feed.keep_only(())
        self.wait_for_traffic(())

    def prefetch(self, bodies: list[Body]) -> None:
        """Along their ways. They are all in one frame."""
        if self.feed.is_backing_off or not bodies or (self.hooks.is_playing and not self.waits):
            return
        states = [body.state for body in bodies]
        x, z, vx, vz, radii = np.array([(a.x, a.z, a.vx, a.vz, a.radius) for a in states]).T
        middles = np.multiply.outer(_PREFETCH_SECONDS, np.transpose([vx, vz])) + np.transpose([x, z])
        squares = np.multiply.outer(_PREFETCH_RADIUS + radii, _SQUARE)
        points = np.ascontiguousarray((middles[:, :, None] + squares).reshape(-1, 2))
        move_to_cells(bodies[0].frame.cell_fit, points)
        keys, firsts = np.unique(keys_of(points), return_index=True)
        times = _PREFETCH_SECONDS[firsts // (len(_SQUARE) * len(bodies))]
        wanted = dict(zip(keys.tolist(), times.tolist(), strict=True))
        for key in sorted(wanted, key=wanted.__getitem__):
            self.feed.request([key], NEEDED_SOON + wanted[key])
        self.feed.keep_only(wanted)


def _is_done(future: Future[Any]) -> bool:
    return future.done() and not future.exception()
