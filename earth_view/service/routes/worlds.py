"""Routes for shared worlds and their players."""

from typing import Annotated

from flask import Response

from earth_view.api.opening import WorldRequest
from earth_view.api.world import SharedWorld
from earth_view.service.api import Api
from earth_view.service.keeping import KEPT_FOR
from earth_view.service.replies import WorldInfo, created
from earth_view.service.views import Views
from earth_view.service.visitors import asker
from earth_view.worlds.commands.settings import Step
from earth_view.worlds.commands.sharing import Invite, SetWorld


def world_routes(views: Views) -> Api:
    api = Api("worlds", "/api")

    @api.on("POST /worlds", "Make a shared world. Its id is the invitation", status=201)
    def create(body: WorldRequest) -> Annotated[Response, WorldInfo]:
        world = views.open_world(body, asker())
        return created(_describe(world), ".read", world_id=world.id)

    @api.on("GET /worlds/<world_id>", "A shared world and its players")
    def read(world_id: str) -> WorldInfo:
        return _describe(views.world(world_id))

    @api.on("DELETE /worlds/<world_id>", "Delete a world that is empty, or was made with the asker's key")
    def discard(world_id: str) -> None:
        views.discard(world_id, asker())

    @api.on("POST /worlds/<world_id>/step", "Advance a shared world's manual clock")
    def step(world_id: str, body: Step) -> WorldInfo:
        return _describe(views.step_world(world_id, body.seconds))

    @api.on("POST /views/<view_id>/world", "Let others join a view's world")
    def invite(view_id: str, body: Invite) -> WorldInfo:
        return _describe(views.invite(view_id, body))

    @api.on("PATCH /views/<view_id>/world", "As its maker, change a shared world's settings")
    def change(view_id: str, body: SetWorld) -> WorldInfo:
        view = views.get(view_id)
        view.do(body)
        return _describe(view.world)

    @api.on("DELETE /views/<view_id>/world", "As its maker, delete a shared world")
    def delete(view_id: str) -> None:
        views.end_world(view_id)

    @api.on("DELETE /views/<view_id>/players/<name>", "As a shared world's maker, send a player away")
    def send_away(view_id: str, name: str) -> None:
        views.send_away(view_id, name)

    return api


def _describe(world: SharedWorld) -> WorldInfo:
    clock = {"time": world.time, "clock": world.clock, "paused": world.paused}
    return WorldInfo(
        id=world.id, players=world.players(), kept_for=KEPT_FOR[True], **clock, **dict(world.settings)
    )
