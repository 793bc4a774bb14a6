"""Routes that cast rays."""

from typing import Annotated, Any

from flask import Response

from earth_view.api.earth import Earth
from earth_view.service.api import Api
from earth_view.service.views import Views
from earth_view.worlds.sensors.settings import LidarSettings, SightPoint, SightQuery, ViewshedQuery
from sim.specs import Model

_GEOTIFF = "image/tiff"


class Obstruction(SightPoint):
    distance: float
    what: str


class SightReply(Model):
    visible: bool
    hit: Obstruction | None = None
    leaves_data: bool | None = None
    """It is true if the line has passed outside the place's data."""


class LidarScan(Model):
    time: float
    distances: list[list[float]]
    """For each elevation, the metres that its beams travel."""


def sensor_routes(earth: Earth, views: Views) -> Api:
    api = Api("sensors", "/api")

    @api.on("POST /lineOfSight", "Whether one point can be seen from another")
    def line_of_sight(body: SightQuery) -> Annotated[dict[str, Any], SightReply]:
        start, end = ((x.latitude, x.longitude, x.altitude) for x in (body.start, body.end))
        sight = earth.line_of_sight(start, end, refraction=body.refraction)
        hit = vars(sight.hit) | {
            name: round(getattr(sight.hit, name), 3) for name in ("altitude", "distance")
        }
        reply = {"visible": True} if sight.visible else {"visible": False, "hit": hit}
        return reply | ({"leavesData": True} if sight.leaves_data else {})

    @api.on("POST /viewshed", "What can be seen from a point, as a GeoTIFF")
    def viewshed(body: ViewshedQuery) -> Annotated[Response, _GEOTIFF]:
        return Response(earth.viewshed(**dict(body)).to_geotiff(), content_type=_GEOTIFF)

    @api.on("POST /views/<view_id>/lidar", "A lidar scan from the player")
    def lidar(view_id: str, body: LidarSettings) -> Annotated[dict[str, Any], LidarScan]:
        time, distances = views.get(view_id).scan(body)
        return {"time": time, "distances": distances.astype(float).round(3).tolist()}

    return api
