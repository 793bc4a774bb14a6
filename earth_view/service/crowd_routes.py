"""Routes for the vehicles, people, traffic and airfield of a view."""

from typing import Any

from flask import Blueprint, Response, url_for

from earth_view.models import (
    ActorRequest,
    BoardRequest,
    FailureRequest,
    SpawnNearRequest,
    SpawnRequest,
    Start,
)
from earth_view.service.view_routes import json_body
from earth_view.service.views import Views
from sim.parsing import parse

Created = tuple[dict[str, str], int, dict[str, str]]


def crowd_routes(views: Views) -> Blueprint:
    routes = Blueprint("crowd", __name__, url_prefix="/api/views/<view_id>")

    def created(route: str, view_id: str, name: str) -> Created:
        return {"id": name}, 201, {"Location": url_for(route, view_id=view_id, name=name)}

    @routes.get("/vehicles")
    def vehicles(view_id: str) -> list[dict[str, Any]]:
        return [status.model_dump() for status in views.get(view_id).vehicles.list()]

    @routes.post("/vehicles")
    def spawn(view_id: str) -> Created:
        return created(
            ".vehicle", view_id, views.get(view_id).vehicles.order(parse(SpawnRequest, json_body()))
        )

    @routes.post("/vehicles/near")
    def spawn_near(view_id: str) -> Created:
        return created(
            ".vehicle", view_id, views.get(view_id).vehicles.order(parse(SpawnNearRequest, json_body()))
        )

    @routes.get("/vehicles/<name>")
    def vehicle(view_id: str, name: str) -> dict[str, Any]:
        return views.get(view_id).vehicles.status(name).model_dump()

    @routes.delete("/vehicles/<name>")
    def remove_vehicle(view_id: str, name: str) -> tuple[str, int]:
        views.get(view_id).vehicles.remove(name)
        return "", 204

    @routes.patch("/vehicles/<name>/controls")
    def controls(view_id: str, name: str) -> dict[str, Any]:
        return views.get(view_id).vehicles.change_controls(name, json_body()).model_dump()

    @routes.put("/vehicles/<name>/engines/<engine>")
    def engine(view_id: str, name: str, engine: str) -> dict[str, Any]:
        failed = parse(FailureRequest, json_body()).failed
        return views.get(view_id).vehicles.set_engine_failed(name, engine, failed).model_dump()

    @routes.post("/board")
    def board(view_id: str) -> dict[str, Any]:
        view = views.get(view_id)
        return views.steered(view, view.vehicles.enter(parse(BoardRequest, json_body())))

    @routes.post("/alight")
    def alight(view_id: str) -> dict[str, Any]:
        view = views.get(view_id)
        return views.steered(view, view.vehicles.alight())

    @routes.post("/release")
    def release(view_id: str) -> dict[str, Any]:
        view = views.get(view_id)
        return views.steered(view, view.vehicles.release())

    @routes.get("/actors")
    def actors(view_id: str) -> list[dict[str, Any]]:
        return [status.model_dump() for status in views.get(view_id).actors.list()]

    @routes.post("/actors")
    def spawn_actor(view_id: str) -> Created:
        return created(".actor", view_id, views.get(view_id).actors.add(parse(ActorRequest, json_body())))

    @routes.get("/actors/<name>")
    def actor(view_id: str, name: str) -> dict[str, Any]:
        return views.get(view_id).actors.status(name).model_dump()

    @routes.delete("/actors/<name>")
    def remove_actor(view_id: str, name: str) -> tuple[str, int]:
        views.get(view_id).actors.remove(name)
        return "", 204

    @routes.put("/actors/<name>/behaviour")
    def behaviour(view_id: str, name: str) -> dict[str, Any]:
        return views.get(view_id).actors.set_behaviour(name, json_body()).model_dump()

    @routes.get("/traffic")
    def traffic(view_id: str) -> dict[str, Any]:
        return views.get(view_id).traffic.settings.model_dump()

    @routes.patch("/traffic")
    def change_traffic(view_id: str) -> dict[str, Any]:
        return views.get(view_id).traffic.change(json_body()).model_dump()

    @routes.get("/traffic/cars")
    def traffic_cars(view_id: str) -> list[dict[str, Any]]:
        return [car.model_dump() for car in views.get(view_id).traffic.cars()]

    @routes.put("/airfield")
    def build_airfield(view_id: str) -> dict[str, Any]:
        return views.get(view_id).airfield.order(parse(Start, json_body())).model_dump()

    @routes.get("/airfield")
    def airfield(view_id: str) -> dict[str, Any]:
        return views.get(view_id).airfield.status().model_dump()

    @routes.delete("/airfield")
    def remove_airfield(view_id: str) -> tuple[str, int]:
        views.get(view_id).airfield.remove()
        return "", 204

    @routes.get("/airfield.glb")
    def airfield_mesh(view_id: str) -> Response:
        return Response(views.get(view_id).airfield.mesh(), content_type="model/gltf-binary")

    return routes
