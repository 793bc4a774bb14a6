"""`earth.fleet()`: many vehicles on a real place, steered and read as arrays."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from earth_view.api.members import AmbientTraffic
from earth_view.api.tracks import Tracks
from earth_view.formats.envelope import Document, seal, unseal
from earth_view.models import GeoPose
from earth_view.saving.fleet import FleetSnapshot, load_fleet, save_fleet
from earth_view.worlds.autopilots.autopilot import Itinerary
from earth_view.worlds.commands.autopilot import engage_all
from earth_view.worlds.fleets import spawns_for
from earth_view.worlds.scattering import ScatterRequest, scatter
from earth_view.worlds.sensors.settings import CHANNELS, LidarSettings, MaskSettings, TableSettings
from earth_view.worlds.systems import keep_traffic
from earth_view.worlds.world import EarthWorld
from sim.fleet.arguments import numbers, one_for_each
from sim.fleet.fleet import STATE, BaseFleet, is_many
from sim.fleet.starts import Spawn, spawn_rows
from sim.parsing import parse
from sim.physics.body import WAKING_DISTANCE
from sim.piloting import AutopilotStatus
from terrain.arrays import Floats, Ints, Records
from terrain.geodesy.frame import FRAME_RADIUS, Position

if TYPE_CHECKING:
    from earth_view.worlds.sensors.sensors import Carriers, Sensors

_GEODETIC = [
    *STATE,
    ("latitude", "f8"),
    ("longitude", "f8"),
    ("altitude", "f8"),
    ("autopilot", "U9"),
    ("remaining", "f8"),
]


class Fleet(BaseFleet[EarthWorld]):
    """Many vehicles on a real place, made by `Earth.fleet`, and steered and read as arrays.

    Lengths are in metres, and angles in radians. It waits for its tiles, and is for one calling thread.

    Attributes:
        traffic: The ambient cars, which keep near the fleet's land and water vehicles.
        tracks: Where vehicles have been, once they are told to keep a track.
        channels: The names of the channels of `birds_eye`, in their order.
    """

    channels = CHANNELS

    def __init__(self, world: EarthWorld, home: GeoPose) -> None:
        super().__init__(world)
        self._home, world.reach = home, FRAME_RADIUS
        self.traffic = AmbientTraffic(lambda: world, lambda command: command.run(world, None))
        self.tracks = Tracks(lambda: world, self._bodies)

    @property
    def frame(self) -> Position:
        """The anchor of the metric frame that `x`, `z`, `vx` and `vz` are in. It follows the fleet."""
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
        """Add vehicles of a type, or of one type each. Return an id, or for arrays, an array of them.

        An aircraft with an `altitude` above sea level starts in level flight. A point without the right
        ground or water raises `RefusedError`, and then none is added.
        """
        given = {"latitude": latitude, "longitude": longitude, "altitude": altitude}
        given |= {"heading": heading, "airspeed": airspeed}
        rows = spawn_rows(len(type) if is_many(type) else None, "altitude", **given)
        types = [self._world.catalogue.find(str(name), "type") for name in self._types(type, len(rows))]
        ids = self._add(types, spawns := spawns_for(self._world, [x.spec for x in types], rows))
        self._arrive(spawns)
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
        """Add vehicles at random within `radius` of a point, by default home, and return their ids.

        Cars start in lanes, boats on open water and aircraft in flight, all clear of each other. Too little
        room raises `RefusedError`.
        """
        fields = {"latitude": latitude, "longitude": longitude, "radius": radius, "seed": seed}
        request = parse(ScatterRequest, fields | {"count": count})
        design = self._world.catalogue.find(type, "type")
        types = self._types(design, request.count)
        rows = scatter(self._world.place_data, design, request, request.resolve(self._home), self._taken())
        ids = self._add(types, spawns := spawns_for(self._world, [design.spec] * len(rows), rows))
        self._arrive(spawns)
        return ids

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
        """Start existing vehicles afresh at new points, which are given as for `add`."""
        bodies = self._bodies(ids)
        given = {"latitude": latitude, "longitude": longitude, "altitude": altitude}
        rows = spawn_rows(len(bodies), "altitude", **given, heading=heading, airspeed=airspeed)
        self._place(bodies, spawns := spawns_for(self._world, [x.spec for x in bodies], rows, bodies))
        self._arrive(spawns)

    def go_to(
        self,
        ids: ArrayLike | None = None,
        /,
        *,
        latitude: ArrayLike,
        longitude: ArrayLike,
        altitude: ArrayLike | None = None,
        altitude_agl: ArrayLike | None = None,
        speed: ArrayLike | None = None,
        land: bool = False,
    ) -> None:
        """Send vehicles by autopilot to one goal, or each to its own. See `View.follow` for the arguments.

        The columns `autopilot` and `remaining` of `states` then say how each trip stands. If any vehicle has
        no way, `RefusedError` names it, and none is sent.
        """
        bodies = self._bodies(ids)
        given = {"latitude": latitude, "longitude": longitude, "altitude": altitude}
        given |= {"altitude_agl": altitude_agl, "speed": speed}
        columns = [one_for_each(name, numbers(name, x), len(bodies)).tolist() for name, x in given.items()]
        goals = (
            {
                name: x
                for name, x in zip(given, row, strict=True)
                if name in Position._fields or not math.isnan(x)
            }
            for row in zip(*columns, strict=True)
        )
        engage_all(self._world, bodies, [parse(Itinerary, {"waypoints": [x], "land": land}) for x in goals])

    def follow(
        self, ids: ArrayLike | None, waypoints: Sequence[Mapping[str, Any]], land: bool = False
    ) -> None:
        """Send vehicles by autopilot along the same waypoints, which are given as for `View.follow`."""
        bodies, itinerary = self._bodies(ids), parse(Itinerary, {"waypoints": waypoints, "land": land})
        engage_all(self._world, bodies, [itinerary] * len(bodies))

    def autopilots(self, ids: ArrayLike | None = None) -> list[AutopilotStatus | None]:
        """Return each vehicle's `state`, `remaining` metres and `problem`, or None if it has no autopilot."""
        pilots = self._world.pilots
        return [pilots[body].status(body) if body in pilots else None for body in self._bodies(ids)]

    def disengage(self, ids: ArrayLike | None = None) -> None:
        """Switch off the autopilots of some vehicles, by default all."""
        for body in self._bodies(ids):
            self._world.take_over(body)

    def lidar(
        self,
        ids: ArrayLike | None = None,
        beams: int = 240,
        range: float = 50.0,
        height: float = 1.0,
        elevations: ArrayLike = (0.0,),
        *,
        out: Floats | None = None,
    ) -> Floats:
        """Return the metres that beams travel from each vehicle, as float32 (vehicles, elevations, beams).

        The beams run clockwise from straight ahead, and tilt with the vehicle, which they do not hit.

        Args:
            beams: How many there are at each elevation, up to 4,096.
            range: In metres, up to 1,000. A beam that hits nothing has this distance.
            height: The metres from the vehicle's position up to the sensor.
            elevations: Up to 128 angles above the vehicle's own level, in radians.
            out: An array to fill in place of a new one.
        """
        settings = LidarSettings.of(beams, range, height, elevations)
        return self._sensors.lidar(self._sensors.moment(self._world, self._carriers(ids)), settings, out)

    def birds_eye(
        self, ids: ArrayLike | None = None, pixels: int = 84, metres: float = 60.0, *, out: Ints | None = None
    ) -> Ints:
        """Return masks of 0 and 255 about each vehicle, as uint8 (vehicles, pixels, pixels, channels).

        The vehicle is in the middle, heads up, and is not drawn itself. `channels` names the last axis.

        Args:
            pixels, metres: The side of a mask, up to 1,024 pixels and 1,000 m.
            out: An array to fill in place of a new one.
        """
        settings, carriers = parse(MaskSettings, {"pixels": pixels, "metres": metres}), self._carriers(ids)
        moment = self._sensors.moment(self._world, carriers)
        return self._sensors.birds_eye(moment, settings, moment.routes(carriers, settings.route_length), out)

    def nearest_vehicles(self, ids: ArrayLike | None = None, count: int = 8, range: float = 50.0) -> Records:
        """Return the others within `range` metres, nearest first, as a record array (vehicles, count).

        A row that is `present` has the other's `kind`, `length`, `width` and `id`, which is -1 if it is not
        the fleet's. Its `distance`, `ahead`, `right`, `up`, `heading`, `speed_ahead` and `speed_right` are
        relative to the vehicle. In the spare rows `distance` is `range`, and the other measures are zero.
        """
        settings = parse(TableSettings, {"count": count, "range": range})
        return self._sensors.nearest_vehicles(
            self._sensors.moment(self._world, self._carriers(ids)), settings
        )

    def next_signal(self, ids: ArrayLike | None = None, range: float = 100.0) -> Records:
        """Return a record array with the next traffic light on each one's route, or else straight ahead.

        `distance` is the metres from the vehicle's front to the stop line. `state` is `red`, `amber` or
        `green`, and stays so for the seconds `remaining`. With none in `range`, they are that, empty and 0.
        """
        reach, carriers = parse(TableSettings, {"range": range}).range, self._carriers(ids)
        moment = self._sensors.moment(self._world, carriers)
        return self._sensors.next_signal(moment, reach, moment.routes(carriers, reach))

    def snapshot(self) -> dict[str, Any]:
        """Return the fleet's whole state as a dictionary for `json.dump`."""
        position = next((body.position for body in self._bodies(self.ids[:1])), self.frame)
        return seal("fleet snapshot", save_fleet(self._world), self._world.place_data, position)

    def restore(self, snapshot: Document) -> None:
        """Go back to a snapshot, given as a dictionary, its JSON text or a `Path`."""
        world = self._world
        world.adopt(load_fleet(unseal("fleet snapshot", snapshot, FleetSnapshot, world.place_data), world))

    @cached_property
    def _sensors(self) -> "Sensors":
        # Only now, so that a program without sensors does not load them.
        from earth_view.worlds.sensors.sensors import Sensors

        return Sensors()

    def _carriers(self, ids: ArrayLike | None) -> "Carriers":
        self._world.streamer.use_solids(self._world.stamps.solids(), self._world)
        return self._by_pool(self._chosen(ids))

    def _arrive(self, spawns: Sequence[Spawn]) -> None:
        world = self._world
        if spawns and world.parking.is_on:
            world.parking.wake(np.array([(x, z, WAKING_DISTANCE) for (x, _, z), *_ in spawns]))
        if spawns and world.traffic.is_on:
            if len(spawns) == len(self):
                world.traffic.greet()
            keep_traffic(world)

    def _taken(self) -> Floats:
        """The latitude, longitude, altitude and radius of each vehicle and ambient car."""
        world, cars = self._world, self._world.traffic.roads.cars[self._world.traffic.slots]
        things = [
            (x.state, x.spec.length, x.spec.breadth) for x in world.bodies.values() if world.is_awake(x)
        ]
        things += [(car, car["length"], car["width"]) for car in cars]
        rows = [(at["x"], at["z"], at["y"], math.hypot(length, width) / 2) for at, length, width in things]
        x, z, *rest = np.reshape(rows, (-1, 4)).T.copy()
        return np.column_stack([*world.frame.to_positions(x, z), *rest])

    def _read(self, ids: Ints, fields: list[tuple[str, str]] = _GEODETIC) -> Records:
        states, frame = super()._read(ids, fields), self._world.frame
        if len(states):
            x, z = states["x"].copy(), states["z"].copy()
            states["latitude"], states["longitude"] = frame.to_positions(x, z)
            states["altitude"] = states["y"]
            states["heading"] = (states["heading"] + frame.north_offsets(x, z)) % math.tau
        states["remaining"], world = np.nan, self._world
        for row, number in enumerate(ids.tolist() if world.pilots else ()):
            if pilot := world.pilots.get(body := world.bodies[str(number)]):
                trip = pilot.status(body)
                states["autopilot"][row], states["remaining"][row] = trip.state, trip.remaining
        return states
