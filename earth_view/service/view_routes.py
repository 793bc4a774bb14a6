"""Routes that create and steer views."""

from typing import Any

from flask import Blueprint, request, url_for

from earth_view.earth import Earth
from earth_view.models import ModeRequest, StepRequest, ViewRequest, parse
from earth_view.service.views import Views
from earth_view.view import View
from sim.specs import Model


def view_routes(earth: Earth, views: Views) -> Blueprint:
    routes = Blueprint("views", __name__, url_prefix="/api")

    def steered(view: View, reply: Model) -> dict[str, Any]:
        views.note_steered(view)
        return reply.model_dump()

    @routes.post("/views")
    def create() -> tuple[dict[str, Any], int, dict[str, str]]:
        view = earth.create_view(parse(ViewRequest, _body()))
        views.add(view)
        return _describe(view), 201, {"Location": url_for(".read", view_id=view.id)}

    @routes.get("/views/<view_id>")
    def read(view_id: str) -> dict[str, Any]:
        return _describe(views.get(view_id))

    @routes.delete("/views/<view_id>")
    def delete(view_id: str) -> tuple[str, int]:
        views.remove(view_id)
        return "", 204

    @routes.post("/views/<view_id>/mode")
    def mode(view_id: str) -> dict[str, Any]:
        view = views.get(view_id)
        return steered(view, view.enter(parse(ModeRequest, _body())))

    @routes.patch("/views/<view_id>/controls")
    def controls(view_id: str) -> dict[str, Any]:
        view = views.get(view_id)
        return steered(view, view.change_controls(_body()))

    @routes.post("/views/<view_id>/step")
    def step(view_id: str) -> dict[str, Any]:
        view = views.get(view_id)
        return steered(view, view.step(parse(StepRequest, _body()).seconds))

    @routes.post("/views/<view_id>/recover")
    def recover(view_id: str) -> dict[str, Any]:
        view = views.get(view_id)
        return steered(view, view.recover())

    @routes.get("/views/<view_id>/vehicleStatus")
    def status(view_id: str) -> dict[str, Any]:
        return views.get(view_id).vehicle_status().model_dump()

    @routes.get("/vehicleStatus")
    def last_status() -> dict[str, Any]:
        return views.last_steered().vehicle_status().model_dump()

    return routes


def _body() -> bytes:
    """Read as JSON whatever its declared type, so that a plain `curl -d` works."""
    return request.get_data() or b"{}"


def _describe(view: View) -> dict[str, Any]:
    return {"id": view.id, "clock": view.clock, "frame": view.frame._asdict()}
