"""Routes for a view's snapshots, recordings and tracks."""

from typing import Annotated, Any

from flask import Response

from earth_view.api.tracks import TrackSettings
from earth_view.formats.envelope import Envelope
from earth_view.saving.commands import Restore
from earth_view.service.api import LARGEST_DOCUMENT, Api
from earth_view.service.replies import AnyStatus, Length
from earth_view.service.views import Views
from earth_view.worlds.tracks.track import MEDIA_TYPES

SavedBody = Annotated[bytes, Envelope]
Saved = Annotated[dict[str, Any], Envelope]


def saving_routes(views: Views) -> Api:
    api = Api("saving", "/api/views/<view_id>")

    @api.on("GET /snapshot", "Save a view's whole state")
    def snapshot(view_id: str) -> Saved:
        return views.get(view_id).snapshot()

    @api.on("PUT /snapshot", "Restore a snapshot", largest=LARGEST_DOCUMENT)
    def restore(view_id: str, body: SavedBody) -> AnyStatus:
        return views.steer(view_id, Restore(snapshot=body))

    @api.on("POST /recording", "Start recording")
    def start_recording(view_id: str) -> None:
        views.get(view_id).start_recording()

    @api.on("GET /recording", "The recording so far")
    def recording(view_id: str) -> Saved:
        return views.get(view_id).recording()

    @api.on("DELETE /recording", "Stop recording, and take the recording")
    def stop_recording(view_id: str) -> Saved:
        return views.get(view_id).stop_recording()

    @api.on("PUT /replay", "Play a recording as the view's clock runs", largest=LARGEST_DOCUMENT)
    def replay(view_id: str, body: SavedBody) -> Length:
        return Length(seconds=views.get(view_id).replay(body))

    @api.on("PUT /vehicles/<name>/track", "Let a vehicle keep a track")
    def start_track(view_id: str, name: str, body: TrackSettings) -> None:
        views.get(view_id).tracks.start(name, every=body.every)

    @api.on("DELETE /vehicles/<name>/track", "End a vehicle's track. Its points stay")
    def stop_track(view_id: str, name: str) -> None:
        views.get(view_id).tracks.stop(name)

    @api.on("DELETE /tracks", "Forget the points of all vehicles' tracks")
    def clear_tracks(view_id: str) -> None:
        views.get(view_id).tracks.clear()

    for suffix, media_type in MEDIA_TYPES.items():

        @api.on(f"GET /track.{suffix}", "Where the player has been", name=f"track_{suffix}")
        def track(view_id: str, suffix: str = suffix) -> Annotated[Response, media_type]:
            return Response(views.get(view_id).track.export(suffix), mimetype=MEDIA_TYPES[suffix])

        @api.on(f"GET /vehicles/<name>/track.{suffix}", "Where a vehicle has been", name=f"vehicle_{suffix}")
        def vehicle_track(view_id: str, name: str, suffix: str = suffix) -> Annotated[Response, media_type]:
            return Response(views.get(view_id).tracks[name].export(suffix), mimetype=MEDIA_TYPES[suffix])

        @api.on(f"GET /tracks.{suffix}", "The tracks of all vehicles", name=f"tracks_{suffix}")
        def tracks(view_id: str, suffix: str = suffix) -> Annotated[Response, media_type]:
            return Response(views.get(view_id).tracks.export(suffix), mimetype=MEDIA_TYPES[suffix])

    return api
