"""`view.vehicles`, `view.actors`, `view.airfield`, and the `traffic` of a view or a fleet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from earth_view.worlds.airfield import airfield_status, require_airfield
from earth_view.worlds.airfield_mesh import airfield_glb
from earth_view.worlds.commands import actors, vehicles
from earth_view.worlds.commands.command import Executor
from earth_view.worlds.commands.modes import Release
from earth_view.worlds.commands.settings import BuildAirfield, RemoveAirfield, SetTraffic
from earth_view.worlds.commands.steering import SetBatchControls, SetControls
from earth_view.worlds.crowd import ambient_cars, pedestrians
from earth_view.worlds.players import Player
from earth_view.worlds.reports import person_status, vehicle_status
from earth_view.worlds.statuses import AirfieldStatus, Behaviour, LightCar, PedestrianStatus, WalkerStatus
from earth_view.worlds.world import EarthWorld
from sim.fleet.fleet import is_many
from sim.parsing import parse
from sim.specs import Model
from sim.statuses import Status
from sim.traffic.ambient import TrafficSettings


@dataclass(repr=False)
class _ViewPart:
    _region: Callable[[], EarthWorld]
    _do: Executor

    @property
    def _world(self) -> EarthWorld:
        return self._region()


@dataclass(repr=False)
class Vehicles(_ViewPart):
    """The vehicles of a view's world. An unknown id raises `NotFoundError`."""

    _player: Player

    def spawn(
        self,
        type: str,
        *,
        latitude: float,
        longitude: float,
        heading: float = 0.0,
        altitude: float | None = None,
        color: str | None = None,
    ) -> str:
        """Put a vehicle exactly there, on the top surface or the highest under `altitude`. Return its id."""
        return self._do(vehicles.SpawnVehicle.of(locals()))

    def spawn_near(
        self,
        type: str,
        *,
        latitude: float,
        longitude: float,
        heading: float = 0.0,
        avoid: Sequence[dict[str, float]] = (),
        color: str | None = None,
    ) -> str:
        """Put a vehicle on the nearest clear ground or open water, and return its id.

        It keeps out of the circles in `avoid`, each `{"latitude", "longitude", "radius"}`.
        """
        return self._do(vehicles.SpawnVehicleNear.of(locals()))

    def when_placed(self, vehicle_id: str) -> Status:
        """Wait until a new vehicle stands on its terrain and return its status, or raise why it cannot."""
        return self.status(vehicle_id)

    def status(self, vehicle_id: str) -> Status:
        """Return a vehicle's status. A parked car becomes a full vehicle for that."""
        vehicle = vehicles.find_vehicle(world := self._world, vehicle_id)
        with world.lock:
            return vehicle_status(world.commons.region_of(vehicle), vehicle, self._player.person)

    def list(self) -> Sequence[Status]:
        """Return the status of each vehicle, including the parked cars that are full vehicles just now."""
        with (world := self._world).lock:
            found = [(x, body) for x in world.commons.regions for body in x.bodies.values()]
            return [vehicle_status(x, body, self._player.person) for x, body in found if body.kind.is_vehicle]

    def control(self, vehicle_id: str | Sequence[str], **changes: Any) -> Model | None:
        """Set some controls of any vehicle, and return them all.

        Given a list of ids it returns None. Each control is then one value or one for each vehicle, and a
        kind that lacks it passes it over.
        """
        if not is_many(vehicle_id):
            return self._do(SetControls.of({"vehicle": str(vehicle_id), "changes": changes}))
        self._do(SetBatchControls.of({"ids": [*vehicle_id], "controls": changes}))
        return None

    def set_engine_failed(self, vehicle_id: str, engine: str, failed: bool = True) -> Status:
        """Fail or repair one engine of an aircraft, such as `main`, and return the aircraft's status."""
        return self._do(vehicles.SetEngineFailed.of(locals()))

    def remove(self, vehicle_id: str) -> None:
        """Remove a vehicle, and set its riders down beside it."""
        self._do(vehicles.RemoveVehicle.of(locals()))

    def board(self, vehicle_id: str | None = None, *, seat: str | None = None, force: bool = False) -> Status:
        """Seat the player, by default at the wheel of the vehicle in reach, and return the status.

        The player walks to a vehicle that is out of reach. `force` skips the walk and the checks.
        """
        return self._do(vehicles.Board.of({"vehicle": vehicle_id, "seat": seat, "force": force}))

    def alight(self) -> Status:
        """Get the player out of a stopped vehicle by its first free exit, and return the status."""
        return self._do(vehicles.Alight())

    def release(self) -> Status:
        """Put the player on foot even if the vehicle moves or has no free exit, and return the status."""
        return self._do(Release())


class Actors(_ViewPart):
    """The people in a view's world. Except in orbit, each player is one: see `View.player`."""

    def spawn(
        self,
        *,
        latitude: float,
        longitude: float,
        heading: float = 0.0,
        altitude: float | None = None,
        color: str | None = None,
    ) -> str:
        """Stand a person there, on the top surface or the highest under `altitude`. Return the id."""
        return self._do(actors.SpawnActor.of(locals()))

    def status(self, actor_id: str) -> WalkerStatus:
        """Return a person's status, or raise `NotFoundError`."""
        with self._world.lock:
            return person_status(*actors.find_actor(self._world, actor_id))

    def list(self) -> Sequence[WalkerStatus]:
        """Return the status of each person, whether on foot or in a seat."""
        with self._world.lock:
            return [self.status(name) for name in self._world.commons.people]

    def remove(self, actor_id: str) -> None:
        """Remove a person other than a player."""
        self._do(actors.RemoveActor.of(locals()))

    def set_behaviour(self, actor_id: str, behaviour: dict[str, Any] | bytes | str) -> WalkerStatus:
        """Give a person a goal to pursue as time passes, and return the status.

        The `kind` of the behaviour is `board` with a `vehicle` and perhaps a `seat`, `walk` with a
        `latitude` and `longitude`, `alight` or `idle`. A status's `problem` says what hinders it.
        """
        return self._do(
            actors.SetBehaviour.of({"actor_id": actor_id, "behaviour": parse(Behaviour, behaviour)})
        )


class Airfield(_ViewPart):
    """The practice airfield, a runway on piers with parked aircraft. A world has at most one."""

    def build(
        self, *, latitude: float | None = None, longitude: float | None = None, heading: float | None = None
    ) -> AirfieldStatus:
        """Raise the airfield about a point, by default the player's, in place of any earlier one.

        Without a heading, the runway takes the direction in which the land suits it best.
        """
        return self._do(BuildAirfield.of(locals()))

    def status(self) -> AirfieldStatus:
        """Return where the airfield is and which aircraft belong there, or raise `NotFoundError`."""
        with self._world.lock:
            return airfield_status(self._world)

    def mesh(self) -> bytes:
        """Return the airfield as binary glTF, in the form of a mesh tile."""
        return airfield_glb(require_airfield(self._world))

    def remove(self) -> None:
        """Remove the airfield with the vehicles on it. People are set down on the ground."""
        self._do(RemoveAirfield())


class AmbientTraffic(_ViewPart):
    """The cars, pedestrians, ferries and trains that come and go by themselves."""

    @property
    def settings(self) -> TrafficSettings:
        """The `density` of cars, `pedestrians`, `radius`, `limit`, `ferries`, `trains` and `seed`."""
        return self._world.traffic.settings

    def set(self, **changes: Any) -> TrafficSettings:
        """Change some of the `settings`, start the traffic over, and return them all."""
        return self._do(SetTraffic.of(changes))

    def cars(self) -> list[LightCar]:
        """Return the id, type, colour, pose and speed of each ambient car."""
        with self._world.lock:
            return ambient_cars(self._world)

    def pedestrians(self) -> list[PedestrianStatus]:
        """Return the id, colour, pose and speed of each pedestrian, and whether they walk, wait or cross."""
        with self._world.lock:
            return pedestrians(self._world)
