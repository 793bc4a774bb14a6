"""Routes for the vehicles, people, traffic and airfield of a view."""

from collections.abc import Sequence
from typing import Annotated

from flask import Response

from earth_view.service.api import Api
from earth_view.service.replies import AnyControls, AnyStatus, Named, OfEachKind, created
from earth_view.service.routes.packs import GLB
from earth_view.service.routes.views import require_itinerary
from earth_view.service.views import Views
from earth_view.worlds.autopilots.autopilot import Itinerary
from earth_view.worlds.commands.actors import SetBehaviour, SpawnActor
from earth_view.worlds.commands.autopilot import Engage
from earth_view.worlds.commands.modes import Release
from earth_view.worlds.commands.settings import BuildAirfield, SetTraffic
from earth_view.worlds.commands.steering import SetBatchControls, SetControls
from earth_view.worlds.commands.vehicles import Alight, Board, SpawnVehicle, SpawnVehicleNear
from earth_view.worlds.statuses import (
    AirfieldStatus,
    Behaviour,
    LightCar,
    PedestrianStatus,
    SignalStatus,
    WalkerStatus,
)
from sim.specs import Model
from sim.statuses import Status
from sim.traffic.ambient import TrafficSettings

_Statuses = Annotated[Sequence[Status], OfEachKind("status", is_list=True)]
_Created = Annotated[Response, Named]


class EngineFailure(Model):
    failed: bool


def crowd_routes(views: Views) -> Api:
    api = Api("crowd", "/api/views/<view_id>")

    def named(route: str, view_id: str, name: str) -> Response:
        return created(Named(id=name), route, view_id=view_id, name=name)

    @api.on("GET /vehicles", "The status of each vehicle")
    def vehicles(view_id: str) -> _Statuses:
        return views.get(view_id).vehicles.list()

    @api.on("POST /vehicles", "Spawn a vehicle at a point", status=201)
    def spawn(view_id: str, body: SpawnVehicle) -> _Created:
        return named(".vehicle", view_id, views.get(view_id).do(body))

    @api.on("PATCH /vehicles", "Set some controls of many vehicles")
    def batch_controls(view_id: str, body: SetBatchControls) -> None:
        views.get(view_id).do(body)

    @api.on("POST /vehicles/near", "Spawn a vehicle where there is room for it", status=201)
    def spawn_near(view_id: str, body: SpawnVehicleNear) -> _Created:
        return named(".vehicle", view_id, views.get(view_id).do(body))

    @api.on("GET /vehicles/<name>", "A vehicle's status, once it is placed")
    def vehicle(view_id: str, name: str) -> AnyStatus:
        return views.get(view_id).vehicles.status(name)

    @api.on("DELETE /vehicles/<name>", "Remove a vehicle")
    def remove_vehicle(view_id: str, name: str) -> None:
        views.get(view_id).vehicles.remove(name)

    @api.on("PATCH /vehicles/<name>/controls", "Set some of a vehicle's controls")
    def controls(
        view_id: str, name: str, body: Annotated[bytes, AnyControls]
    ) -> Annotated[Model, AnyControls]:
        return views.get(view_id).do(SetControls(vehicle=name, changes=body))

    @api.on("PUT /vehicles/<name>/autopilot", "Hand a vehicle over to its autopilot")
    def engage(view_id: str, name: str, body: Itinerary) -> AnyStatus:
        return views.get(view_id).do(Engage(vehicle=name, itinerary=body))

    @api.on("GET /vehicles/<name>/autopilot", "Where that autopilot was told to go")
    def itinerary(view_id: str, name: str) -> Itinerary:
        return require_itinerary(views.get(view_id), name)

    @api.on("DELETE /vehicles/<name>/autopilot", "Switch that off")
    def disengage(view_id: str, name: str) -> AnyStatus:
        return views.get(view_id).disengage(name)

    @api.on("PUT /vehicles/<name>/engines/<engine>", "Fail or mend an engine")
    def engine(view_id: str, name: str, engine: str, body: EngineFailure) -> AnyStatus:
        return views.get(view_id).vehicles.set_engine_failed(name, engine, body.failed)

    @api.on("POST /board", "Get into a vehicle")
    def board(view_id: str, body: Board) -> AnyStatus:
        return views.steer(view_id, body)

    @api.on("POST /alight", "Get out at a free exit")
    def alight(view_id: str) -> AnyStatus:
        return views.steer(view_id, Alight())

    @api.on("POST /release", "Get out wherever that is")
    def release(view_id: str) -> AnyStatus:
        return views.steer(view_id, Release())

    @api.on("GET /actors", "The status of each actor")
    def actors(view_id: str) -> Sequence[WalkerStatus]:
        return views.get(view_id).actors.list()

    @api.on("POST /actors", "Spawn an actor", status=201)
    def spawn_actor(view_id: str, body: SpawnActor) -> _Created:
        return named(".actor", view_id, views.get(view_id).do(body))

    @api.on("GET /actors/<name>", "An actor's status")
    def actor(view_id: str, name: str) -> WalkerStatus:
        return views.get(view_id).actors.status(name)

    @api.on("DELETE /actors/<name>", "Remove an actor")
    def remove_actor(view_id: str, name: str) -> None:
        views.get(view_id).actors.remove(name)

    @api.on("PUT /actors/<name>/behaviour", "Give an actor a goal")
    def behaviour(view_id: str, name: str, body: Behaviour) -> WalkerStatus:
        return views.get(view_id).do(SetBehaviour(actor_id=name, behaviour=body))

    @api.on("GET /traffic", "The settings of the ambient traffic")
    def traffic(view_id: str) -> TrafficSettings:
        return views.get(view_id).traffic.settings

    @api.on("PATCH /traffic", "Change them, and start the traffic over")
    def change_traffic(view_id: str, body: SetTraffic) -> TrafficSettings:
        return views.get(view_id).do(body)

    @api.on("GET /traffic/cars", "The ambient cars")
    def traffic_cars(view_id: str) -> list[LightCar]:
        return views.get(view_id).traffic.cars()

    @api.on("GET /traffic/pedestrians", "The ambient pedestrians")
    def traffic_pedestrians(view_id: str) -> list[PedestrianStatus]:
        return views.get(view_id).traffic.pedestrians()

    @api.on("GET /signals", "The traffic lights near the player")
    def signals(view_id: str) -> list[SignalStatus]:
        return views.get(view_id).signals()

    @api.on("PUT /airfield", "Raise the practice airfield")
    def build_airfield(view_id: str, body: BuildAirfield) -> AirfieldStatus:
        return views.get(view_id).do(body)

    @api.on("GET /airfield", "The practice airfield")
    def airfield(view_id: str) -> AirfieldStatus:
        return views.get(view_id).airfield.status()

    @api.on("DELETE /airfield", "Remove the practice airfield")
    def remove_airfield(view_id: str) -> None:
        views.get(view_id).airfield.remove()

    @api.on("GET /airfield.glb", "The practice airfield's mesh")
    def airfield_mesh(view_id: str) -> Annotated[Response, GLB]:
        return Response(views.get(view_id).airfield.mesh(), content_type=GLB)

    return api
