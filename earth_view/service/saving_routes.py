"""Routes for a view's snapshots, recordings and track."""

from typing import Any

from flask import Blueprint, Response, request

from earth_view.saving.track import MEDIA_TYPES
from earth_view.service.views import Views

LARGEST_DOCUMENT = 64 * 2**20


def saving_routes(views: Views) -> Blueprint:
    routes = Blueprint("saving", __name__, url_prefix="/api/views/<view_id>")

    @routes.get("/snapshot")
    def snapshot(view_id: str) -> dict[str, Any]:
        return views.get(view_id).snapshot()

    @routes.put("/snapshot")
    def restore(view_id: str) -> dict[str, Any]:
        view = views.get(view_id)
        return views.steered(view, view.restore(saved_body()))

    @routes.post("/recording")
    def start_recording(view_id: str) -> tuple[str, int]:
        views.get(view_id).start_recording()
        return "", 204

    @routes.get("/recording")
    def recording(view_id: str) -> dict[str, Any]:
        return views.get(view_id).recording()

    @routes.delete("/recording")
    def stop_recording(view_id: str) -> dict[str, Any]:
        return views.get(view_id).stop_recording()

    @routes.put("/replay")
    def replay(view_id: str) -> dict[str, Any]:
        return {"seconds": views.get(view_id).replay(saved_body())}

    @routes.get("/track.<any(gpx, geojson, csv):suffix>")
    def track(view_id: str, suffix: str) -> Response:
        return Response(views.get(view_id).track.export(suffix), mimetype=MEDIA_TYPES[suffix])

    return routes


def saved_body() -> bytes:
    request.max_content_length = LARGEST_DOCUMENT
    return request.get_data()
