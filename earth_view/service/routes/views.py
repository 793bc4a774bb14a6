"""Routes that create and steer views."""

from typing import Annotated

import numpy as np
from flask import Response
from pydantic import Field
from werkzeug.exceptions import Forbidden

from earth_view.api.earth import Earth
from earth_view.api.opening import ViewRequest
from earth_view.api.view import View
from earth_view.models import MOST_POINTS, Point
from earth_view.service.access import Access
from earth_view.service.api import Api
from earth_view.service.processes import name_other_process
from earth_view.service.replies import AnyControls, AnyStatus, ViewInfo, WaveHeights, created
from earth_view.service.views import Views
from earth_view.service.visitors import asker
from earth_view.worlds.autopilots.autopilot import Itinerary
from earth_view.worlds.commands.autopilot import Disengage, Engage
from earth_view.worlds.commands.modes import Recover, SetMode
from earth_view.worlds.commands.settings import SetCamera, SetPaused, Step
from earth_view.worlds.commands.steering import FireMissile, SetConditions, SetControls
from earth_view.worlds.membership import PlayerName
from sim.conditions import Conditions
from sim.specs import Latitude, Longitude, Model
from terrain.errors import NotFoundError


class WavesRequest(Model):
    points: Annotated[list[tuple[Latitude, Longitude]], Field(max_length=MOST_POINTS)]
    time: Annotated[float, Field(ge=-1e9, le=1e9)] | None = None


class ViewChange(Model):
    paused: bool | None = None
    name: PlayerName | None = None
    away: bool = False
    """The player waits out of the world, until the view is next used."""


def view_routes(earth: Earth, views: Views, access: Access) -> Api:
    api = Api("views", "/api")

    @api.on("POST /views", "Open a private view, or join a shared world", status=201)
    def create(body: ViewRequest) -> Annotated[Response, ViewInfo]:
        if body.world is not None:
            name_other_process(earth, body.world)
        view = views.open(body, asker())
        return created(_describe(view), ".read", view_id=view.id)

    @api.on("GET /views/<view_id>", "A view")
    def read(view_id: str) -> ViewInfo:
        return _describe(views.get(view_id, wakes=False))

    @api.on("PATCH /views/<view_id>", "Stop or restart a real-time clock, be away, or take a name")
    def change(view_id: str, body: ViewChange) -> ViewInfo:
        view = views.get(view_id, wakes=not body.away)
        if body.paused is not None:
            view.do(SetPaused(paused=body.paused))
        if body.name is not None:
            view.rename(body.name)
        if body.away:
            view.set_away(True)
        return _describe(view)

    @api.on("DELETE /views/<view_id>", "Close a view")
    def delete(view_id: str) -> None:
        views.remove(view_id)

    @api.on("POST /views/<view_id>/mode", "Orbit, walk, or take a vehicle")
    def mode(view_id: str, body: SetMode) -> AnyStatus:
        if body.mode != "orbit":
            earth.solvers.wait(earth.catalogue.kind_for(body.mode, body.vehicle))
        return views.steer(view_id, body)

    @api.on("POST /views/<view_id>/view", "Choose the camera")
    def camera(view_id: str, body: SetCamera) -> AnyStatus:
        return views.steer(view_id, body)

    @api.on("PATCH /views/<view_id>/controls", "Set some of the player's controls")
    def controls(view_id: str, body: Annotated[bytes, AnyControls]) -> Annotated[Model, AnyControls]:
        return views.steer(view_id, SetControls(changes=body))

    @api.on("PUT /views/<view_id>/autopilot", "Hand the player's vehicle over to its autopilot")
    def engage(view_id: str, body: Itinerary) -> AnyStatus:
        return views.steer(view_id, Engage(itinerary=body))

    @api.on("GET /views/<view_id>/autopilot", "Where that autopilot was told to go")
    def itinerary(view_id: str) -> Itinerary:
        return require_itinerary(views.get(view_id))

    @api.on("DELETE /views/<view_id>/autopilot", "Switch that off")
    def disengage(view_id: str) -> AnyStatus:
        return views.steer(view_id, Disengage())

    @api.on("POST /views/<view_id>/step", "Advance a manual clock")
    def step(view_id: str, body: Step) -> AnyStatus:
        return views.steer(view_id, body)

    @api.on("POST /views/<view_id>/recover", "Start afresh nearby")
    def recover(view_id: str) -> AnyStatus:
        return views.steer(view_id, Recover())

    @api.on("POST /views/<view_id>/missile", "Fire a missile")
    def missile(view_id: str) -> AnyStatus:
        return views.steer(view_id, FireMissile())

    @api.on("GET /views/<view_id>/conditions", "The waves, current and wind")
    def conditions(view_id: str) -> Conditions:
        return views.get(view_id).conditions

    @api.on("PATCH /views/<view_id>/conditions", "Change the waves, current or wind")
    def change_conditions(view_id: str, body: SetConditions) -> Conditions:
        return views.get(view_id).do(body)

    @api.on("POST /views/<view_id>/waves", "The waves' heights above the mean level")
    def waves(view_id: str, body: WavesRequest) -> WaveHeights:
        view = views.get(view_id)
        time = view.vehicle_status().time if body.time is None else body.time
        latitude, longitude = np.reshape(body.points, (-1, 2)).T
        heights = view.sample_waves(latitude=latitude, longitude=longitude, time=time)
        return WaveHeights(time=time, heights=heights.tolist())

    @api.on("GET /views/<view_id>/vehicleStatus", "The player's status")
    def status(view_id: str) -> AnyStatus:
        return views.get(view_id).vehicle_status()

    @api.on("GET /vehicleStatus", "The status of the view that was last steered")
    def last_status() -> AnyStatus:
        if not access.is_private:
            raise Forbidden("this service may have other visitors: ask /api/views/{id}/vehicleStatus")
        return views.last_steered().vehicle_status()

    return api


def require_itinerary(view: View, vehicle: str | None = None) -> Itinerary:
    if (itinerary := view.itinerary(vehicle)) is None:
        raise NotFoundError("the autopilot is not engaged")
    return itinerary


def _describe(view: View) -> ViewInfo:
    return ViewInfo(
        **{
            name: getattr(view, name)
            for name in ("id", "clock", "paused", "tape", "player", "name", "is_maker")
        },
        frame=Point(**view.frame._asdict()),
        world=view.world.id if view.is_shared else None,
        away=view.is_away,
    )
