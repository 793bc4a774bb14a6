"""`earth.fleet()`: many vehicles on a real place, steered and read as arrays."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from earth_view.catalogue import Catalogue, VehicleType
from earth_view.formats.envelope import Document, seal, unseal
from earth_view.models import GeoPose
from earth_view.saving.bodies import SavedWorld, Spare, load_world, save_world
from earth_view.saving.ground import settle_world
from earth_view.stamps.collection import Stamps
from earth_view.tiles.feed import keys_of
from earth_view.tiles.place_data import PlaceData
from earth_view.worlds.scattering import ScatterRequest, scatter
from earth_view.worlds.streaming import TileStreamer
from sim.conditions import Conditions
from sim.core import WorldCore
from sim.fleet.fleet import STATE, BaseFleet, is_many
from sim.fleet.starts import Spawn, settle_all, spawn_rows
from sim.fleet.stepper import Stepper
from sim.parsing import parse
from sim.physics.body import STEPS_PER_SECOND
from sim.pool import Body, BodySpec
from sim.specs import Model
from terrain.arrays import Floats, Ints, Records
from terrain.errors import InvalidInputError, RefusedError
from terrain.geodesy.frame import Frame, Position
from terrain.geodesy.mercator import ground_scales, to_cells, to_map

# In metres from the fleet's middle. Its frame holds for 6 km more, which nothing flies between two checks.
REACH = 24_000.0
_CHECK_STEPS = 10 * STEPS_PER_SECOND
# Tiles are dropped when there are twice as many as the fleet last needed, and at least this many.
_SPARE_TILES = 256
# The metres about a point that it takes to set a vehicle down.
_FOOTING = 30.0
_CORNERS = np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
_GEODETIC = [*STATE, ("latitude", "f8"), ("longitude", "f8"), ("altitude", "f8")]


class _SavedFleet(Model):
    world: SavedWorld
    spare: Spare
    collisions: bool
    conditions: Conditions


class Fleet(BaseFleet):
    """Made by `Earth.fleet`. It waits for its tiles, and has no traffic, parked cars or people."""

    def __init__(
        self,
        place_data: PlaceData,
        catalogue: Catalogue,
        stamps: Stamps,
        home: GeoPose,
        conditions: Conditions,
        *,
        threads: int | None,
        collisions: bool,
    ) -> None:
        self._supplies = TileStreamer(place_data, stamps, waits=True)
        self._conditions = conditions
        world = self._new_world(Frame(latitude=home.latitude, longitude=home.longitude))
        super().__init__(world, Stepper(threads, collisions, lambda keys: self._supplies.feed.load(keys)))
        self._place_data = place_data
        self._catalogue = catalogue
        self._home = home
        self._needed_tiles: int | None = None

    @property
    def frame(self) -> Position:
        """The anchor of the frame that `x`, `z`, `vx` and `vz` are in. It follows the fleet."""
        return self._world.frame.anchor

    def add(
        self,
        type: str | Sequence[str],
        *,
        latitude: ArrayLike,
        longitude: ArrayLike,
        altitude: ArrayLike | None = None,
        heading: ArrayLike = 0.0,
        airspeed: ArrayLike | None = None,
    ) -> Any:
        """Returns an id, or for arrays, an array of them. An aircraft with an `altitude` flies."""
        given = {"latitude": latitude, "longitude": longitude, "altitude": altitude}
        given |= {"heading": heading, "airspeed": airspeed}
        rows = spawn_rows(len(type) if is_many(type) else None, "altitude", **given)
        types = [self._catalogue.find(str(name), "type") for name in self._types(type, len(rows))]
        ids = self._add(types, self._starts([x.spec for x in types], rows, ()))
        return ids if any(map(is_many, (type, *given.values()))) else int(ids[0])

    def scatter(
        self,
        type: str,
        count: int,
        *,
        latitude: float | None = None,
        longitude: float | None = None,
        radius: float = 1000.0,
        seed: int = 0,
    ) -> Ints:
        """Add some at random, clear of each other: cars in lanes, boats on open water, aircraft in flight."""
        fields = {"latitude": latitude, "longitude": longitude, "radius": radius, "seed": seed}
        request, design = (
            parse(ScatterRequest, {"count": count, **fields}),
            self._catalogue.find(type, "type"),
        )
        types: list[VehicleType] = self._types(design, request.count)
        rows = scatter(self._place_data, design, request, request.resolve(self._home), self._taken())
        return self._add(types, self._starts([design.spec] * len(rows), rows, ()))

    def place(
        self,
        ids: ArrayLike | None = None,
        /,
        *,
        latitude: ArrayLike,
        longitude: ArrayLike,
        altitude: ArrayLike | None = None,
        heading: ArrayLike = 0.0,
        airspeed: ArrayLike | None = None,
    ) -> None:
        """Start some afresh, as `add` does."""
        bodies = self._bodies(ids)
        given = {"latitude": latitude, "longitude": longitude, "altitude": altitude}
        rows = spawn_rows(len(bodies), "altitude", **given, heading=heading, airspeed=airspeed)
        self._place(bodies, self._starts([body.spec for body in bodies], rows, bodies))

    def snapshot(self) -> dict[str, Any]:
        """Its whole state, ready for `json.dump`."""
        saved = _SavedFleet(
            world=save_world(self._world),
            spare=self._spare,
            collisions=self._stepper.collisions,
            conditions=self._conditions,
        )
        first = self._read(self.ids[:1])[["latitude", "longitude"]].tolist()
        return seal("fleet snapshot", saved, self._place_data, Position(*first[0]) if first else self.frame)

    def restore(self, snapshot: Document) -> None:
        """From a snapshot, its JSON text or a `Path` to that. A refusal changes nothing."""
        saved = unseal("fleet snapshot", snapshot, _SavedFleet, self._place_data)
        supplies = TileStreamer(self._place_data, self._supplies.stamps, waits=True)
        world = load_world(saved.world, supplies.terrain, self._catalogue)
        for name, body in world.bodies.items():
            is_numbered = (
                name.isdecimal() and name == str(int(name[:18])) and int(name) < world.named["vehicle"]
            )
            if body.kind == "walker" or not (is_numbered and world.is_awake(body)):
                raise InvalidInputError(f"world.order: the body {name!r} is none of a fleet's")
        world.reach = math.inf
        settle_world(world, self._place_data)
        self._world, self._supplies, self._directory = world, supplies, None
        self._spare, self._stepper.collisions = saved.spare, saved.collisions
        self._conditions = saved.conditions

    def _new_world(self, frame: Frame) -> WorldCore:
        water, wind = self._conditions.water, self._conditions.wind
        world = WorldCore(frame, self._supplies.terrain, waves=water.waves, current=water.current, wind=wind)
        world.reach = math.inf
        return world

    def _advance(self, last: int) -> None:
        world = self._world
        if world.steps % _CHECK_STEPS == 0:
            self._keep_together()
            self._drop_old_tiles()
        self._supplies.use_solids(self._supplies.stamps.solids(), world)
        self._stepper.advance(world, min(last, (world.steps // _CHECK_STEPS + 1) * _CHECK_STEPS))

    def _keep_together(self) -> None:
        pools = (np.asarray(states) for states in self._world.records if len(states))
        if any(np.hypot(states["x"], states["z"]).max() > REACH for states in pools):
            self._anchor_at(self._middle_of(self._points(), "bring back or remove those that have strayed"))

    def _drop_old_tiles(self) -> None:
        resident = self._world.resident
        if self._needed_tiles is None:
            self._needed_tiles = len(resident)
        elif len(resident) > max(2 * self._needed_tiles, _SPARE_TILES):
            resident.clear()
            self._needed_tiles = None

    def _starts(self, specs: Sequence[BodySpec], rows: Floats, leaving: Sequence[Body]) -> list[Spawn]:
        """For rows of `spawn_rows`. The frame moves to them only once none is refused."""
        if not len(rows):
            return []
        (latitudes, longitudes), frame, staying = (
            rows[:, :2].T.copy(),
            self._world.frame,
            self._points(leaving),
        )
        if not len(staying):
            frame = Frame(latitude=latitudes[0], longitude=longitudes[0])
        points = np.vstack([np.column_stack(frame.to_locals(latitudes, longitudes)), staying])
        if not len(staying) or not (points**2).sum(axis=1).max() <= REACH**2:
            frame = self._middle_of(points, "use one fleet for each area", frame)
        x, z = frame.to_locals(latitudes, longitudes)
        on_map = to_map(latitude=latitudes, longitude=longitudes)
        corners = on_map[:, None] + _CORNERS * (_FOOTING / ground_scales(on_map))[:, None, None]
        self._supplies.feed.load(np.unique(keys_of(to_cells(corners.reshape(-1, 2)))).tolist())
        wished = np.column_stack([x, z, rows[:, 2], rows[:, 3] - frame.north_offsets(x, z), rows[:, 4]])
        starts = settle_all(specs, self._world.ground._replace(cell_fit=frame.cell_fit), wished)
        if frame is not self._world.frame:
            self._anchor_at(frame)
        return starts

    def _middle_of(self, points: Floats, remedy: str, frame: Frame | None = None) -> Frame:
        """A frame that holds all these points of another."""
        cloud = shapely.multipoints(np.nan_to_num(points, nan=1e9, posinf=1e9, neginf=-1e9))
        if (radius := shapely.minimum_bounding_radius(cloud)) > REACH:
            # A frame stretches what lies far round the Earth.
            needed = f"{2 * radius / 1000:.1f} km" if radius < 10 * REACH else "far more"
            raise RefusedError(
                f"a fleet must fit in a circle {2 * REACH / 1000:g} km across, and this one needs"
                f" {needed}: {remedy}"
            )
        middle = shapely.minimum_bounding_circle(cloud).centroid.coords[0] if radius else points[0].tolist()
        return Frame(**(frame or self._world.frame).to_position(*middle)._asdict())

    def _anchor_at(self, frame: Frame) -> None:
        world = self._world
        if world.bodies:
            world.move_to(frame)
        else:
            # Wind and waves start true to north, however far from home the first vehicles are.
            self._world = self._new_world(frame)
            self._world.steps, self._world.named = world.steps, world.named
        self._directory = None

    def _points(self, without: Sequence[Body] = ()) -> Floats:
        """(x, z) of the vehicles, in no useful order."""
        pools = [(pool, np.asarray(pool.states)) for pool in self._world.pools.values() if pool.bodies]
        found = [np.column_stack([states["x"], states["z"]]) for _, states in pools]
        if without:
            found = [
                np.delete(x, [b.row for b in without if b.pool is pool], 0)
                for x, (pool, _) in zip(found, pools, strict=True)
            ]
        return np.concatenate([np.zeros((0, 2)), *found])

    def _taken(self) -> Floats:
        """The latitude, longitude, altitude and radius of each vehicle."""
        states = self._read(self.ids)
        radii = [math.hypot(body.spec.length, body.spec.breadth) / 2 for body in self._bodies(None)]
        return np.column_stack([states["latitude"], states["longitude"], states["altitude"], radii])

    def _read(self, ids: Ints, fields: list[tuple[str, str]] = _GEODETIC) -> Records:
        states, frame = super()._read(ids, fields), self._world.frame
        if len(states):
            x, z = states["x"].copy(), states["z"].copy()
            (states["latitude"], states["longitude"]), states["altitude"] = (
                frame.to_positions(x, z),
                states["y"],
            )
            states["heading"] = (states["heading"] + frame.north_offsets(x, z)) % math.tau
        return states
