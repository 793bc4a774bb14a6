"""Routes that create and steer views."""

from typing import Any

import numpy as np
from flask import Blueprint, request, url_for

from earth_view.earth import Earth
from earth_view.models import CameraRequest, ModeRequest, StepRequest, ViewChange, ViewRequest, WavesRequest
from earth_view.service.views import Views
from earth_view.views.view import View
from sim.parsing import parse


def view_routes(earth: Earth, views: Views) -> Blueprint:
    routes = Blueprint("views", __name__, url_prefix="/api")

    @routes.post("/views")
    def create() -> tuple[dict[str, Any], int, dict[str, str]]:
        view = earth.create_view(parse(ViewRequest, json_body()))
        views.add(view)
        return _describe(view), 201, {"Location": url_for(".read", view_id=view.id)}

    @routes.get("/views/<view_id>")
    def read(view_id: str) -> dict[str, Any]:
        return _describe(views.get(view_id))

    @routes.patch("/views/<view_id>")
    def change(view_id: str) -> dict[str, Any]:
        view = views.get(view_id)
        view.set_paused(parse(ViewChange, json_body()).paused)
        return _describe(view)

    @routes.delete("/views/<view_id>")
    def delete(view_id: str) -> tuple[str, int]:
        views.remove(view_id)
        return "", 204

    @routes.post("/views/<view_id>/mode")
    def mode(view_id: str) -> dict[str, Any]:
        view = views.get(view_id)
        return views.steered(view, view.enter(parse(ModeRequest, json_body())))

    @routes.post("/views/<view_id>/view")
    def camera(view_id: str) -> dict[str, Any]:
        view = views.get(view_id)
        return views.steered(view, view.set_view(parse(CameraRequest, json_body()).view))

    @routes.patch("/views/<view_id>/controls")
    def controls(view_id: str) -> dict[str, Any]:
        view = views.get(view_id)
        return views.steered(view, view.change_controls(json_body()))

    @routes.post("/views/<view_id>/step")
    def step(view_id: str) -> dict[str, Any]:
        view = views.get(view_id)
        return views.steered(view, view.step(parse(StepRequest, json_body()).seconds))

    @routes.post("/views/<view_id>/recover")
    def recover(view_id: str) -> dict[str, Any]:
        view = views.get(view_id)
        return views.steered(view, view.recover())

    @routes.post("/views/<view_id>/missile")
    def missile(view_id: str) -> dict[str, Any]:
        view = views.get(view_id)
        return views.steered(view, view.fire_missile())

    @routes.get("/views/<view_id>/conditions")
    def conditions(view_id: str) -> dict[str, Any]:
        return views.get(view_id).conditions.model_dump()

    @routes.patch("/views/<view_id>/conditions")
    def change_conditions(view_id: str) -> dict[str, Any]:
        return views.get(view_id).change_conditions(json_body()).model_dump()

    @routes.post("/views/<view_id>/waves")
    def waves(view_id: str) -> dict[str, Any]:
        view, body = views.get(view_id), parse(WavesRequest, json_body())
        time = view.vehicle_status().time if body.time is None else body.time
        latitude, longitude = np.reshape(body.points, (-1, 2)).T
        return {
            "time": time,
            "heights": view.sample_waves(latitude=latitude, longitude=longitude, time=time).tolist(),
        }

    @routes.get("/views/<view_id>/vehicleStatus")
    def status(view_id: str) -> dict[str, Any]:
        return views.get(view_id).vehicle_status().model_dump()

    @routes.get("/vehicleStatus")
    def last_status() -> dict[str, Any]:
        return views.last_steered().vehicle_status().model_dump()

    return routes


def json_body() -> bytes:
    """Read as JSON whatever its declared type, so that a plain `curl -d` works."""
    return request.get_data() or b"{}"


def _describe(view: View) -> dict[str, Any]:
    return {
        "id": view.id,
        "clock": view.clock,
        "paused": view.paused,
        "tape": view.tape,
        "frame": view.frame._asdict(),
    }
