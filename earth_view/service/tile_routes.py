"""Routes that serve tiles."""

import gzip
import json
import zlib
from typing import Annotated, Any

import mercantile
from flask import Blueprint, Response, request, url_for
from markupsafe import escape
from pydantic import Field

from earth_view.earth import Earth
from earth_view.parked import parked_in_tile
from earth_view.tiles.products import TERRAIN_TILE_SIZE
from earth_view.tiles.store import PRODUCTS, compress
from sim.parsing import parse
from sim.specs import Model
from terrain.errors import NotFoundError
from terrain.layout import PHYSICS_ZOOM


class _Urgency(Model):
    distance: Annotated[float, Field(ge=0)] = 0.0


def tile_routes(earth: Earth) -> Blueprint:
    routes = Blueprint("tiles", __name__, url_prefix="/tiles")

    @routes.get("/terrain.json")
    def terrain_json() -> dict[str, Any]:
        base = url_for(".terrain_json", _external=True).removesuffix(".json")
        return {
            "tilejson": "3.0.0",
            "name": earth.name,
            "tiles": [base + "/{z}/{x}/{y}.png"],
            "encoding": "terrarium",
            "tileSize": TERRAIN_TILE_SIZE,
            "minzoom": 0,
            "maxzoom": PHYSICS_ZOOM,
            "bounds": earth.bounds,
            # Clients show this as HTML.
            "attribution": str(escape(" · ".join(earth.attribution))),
        }

    @routes.get("/parked/<int:z>/<int:x>/<int:y>.geojson")
    def parked(z: int, x: int, y: int) -> Response:
        features = [
            {
                "type": "Feature",
                "geometry": {"type": "Point", "coordinates": [car.longitude, car.latitude]},
                "properties": car.model_dump(exclude={"latitude", "longitude", "speed"}),
            }
            for car in parked_in_tile(earth.geography, earth.catalogue.mix, mercantile.Tile(x, y, z))
        ]
        text = json.dumps({"type": "FeatureCollection", "features": features}, separators=(",", ":"))
        return _tile_response(compress(text.encode()), "application/geo+json")

    @routes.get("/imagery/<int:z>/<int:x>/<int:y>.webp")
    def imagery(z: int, x: int, y: int) -> Response:
        if earth.imagery is None:
            raise NotFoundError("this service has no imagery: start it with --imagery")
        data = earth.imagery.tile(z, x, y)
        return revalidated(Response(data, content_type="image/webp"), data)

    @routes.get("/<any(terrain, lanes, graph, water, mesh):product>/<int:z>/<int:x>/<int:y>.<suffix>")
    def tile(product: str, z: int, x: int, y: int, suffix: str) -> Response:
        if suffix != PRODUCTS[product].suffix:
            raise NotFoundError(f"{product} tiles end in .{PRODUCTS[product].suffix}")
        # In a header, so that a tile has one URL for caches. Nearer tiles are built first.
        urgency = parse(_Urgency, {"distance": request.headers.get("X-Tile-Distance", 0)})
        data = earth.geography.tile(product, (z, x, y), urgency.distance)
        return _tile_response(data, PRODUCTS[product].media_type)

    return routes


def _tile_response(data: bytes, media_type: str) -> Response:
    """`data` is gzipped."""
    response = Response(content_type=media_type, headers={"Vary": "Accept-Encoding"})
    if request.accept_encodings.quality("gzip"):
        response.data, response.content_encoding = data, "gzip"
    else:
        response.data = gzip.decompress(data)
    return revalidated(response, data)


def revalidated(response: Response, data: bytes) -> Response:
    # The next place that is served on this port has the same URLs, so browsers must ask each time.
    response.cache_control.no_cache = True
    response.set_etag(f"{zlib.crc32(data):08x}-{len(data):x}", weak=True)
    response.make_conditional(request)
    return response
