"""Routes that serve tiles."""

import json
from typing import Annotated, Any
from urllib.parse import urlencode

import mercantile
from flask import Response, request, url_for
from markupsafe import escape
from pydantic import Field

from earth_view.api.earth import Earth
from earth_view.search.labels import GROUPS
from earth_view.service.access import TOKEN
from earth_view.service.api import Api, TileAddress
from earth_view.service.caching import cacheable
from earth_view.tiles.products.registry import PRODUCTS, Product
from earth_view.tiles.products.terrarium import TERRAIN_TILE_SIZE
from earth_view.worlds.parked import parked_in_tile
from sim.parsing import parse
from sim.specs import Model
from terrain.errors import NotFoundError
from terrain.layout import PHYSICS_ZOOM

_GEOJSON = "application/geo+json"


class _Urgency(Model):
    distance: Annotated[float, Field(ge=0, alias="X-Tile-Distance")] = 0.0


def tile_routes(earth: Earth) -> Api:
    api = Api("tiles", "/tiles")

    @api.on("GET /terrain.json", "The TileJSON of the terrain tiles")
    def terrain_json() -> Annotated[Response, "application/json"]:
        base = url_for(".terrain_json", _external=True).removesuffix(".json")
        # A map client that was given the token in this address has no other way to send it.
        query = f"?{urlencode({TOKEN: request.args[TOKEN]})}" if TOKEN in request.args else ""
        document = {
            "tilejson": "3.0.0",
            "name": earth.name,
            "tiles": [base + "/{z}/{x}/{y}.png" + query],
            "encoding": "terrarium",
            "tileSize": TERRAIN_TILE_SIZE,
            "minzoom": 0,
            "maxzoom": PHYSICS_ZOOM,
            "bounds": earth.bounds,
            # Clients show this as HTML.
            "attribution": str(escape(" · ".join(earth.attribution))),
        }
        return cacheable(json.dumps(document).encode(), "application/json")

    @api.on("GET /parked/<z>/<x>/<y>.geojson", "A point for each parked car and moored boat")
    def parked(tile: TileAddress) -> Annotated[Response, _GEOJSON]:
        cars = parked_in_tile(earth.place_data, earth.catalogue, mercantile.Tile(**dict(tile)))
        return _points([car.model_dump(exclude={"speed"}) for car in cars])

    @api.on("GET /names/<z>/<x>/<y>.geojson", "A point for each name on the map")
    def names(tile: TileAddress) -> Annotated[Response, _GEOJSON]:
        labels = earth.labels(tile.z, tile.x, tile.y)
        return _points(
            [x._asdict() | {"group": GROUPS[x.kind], "prominence": round(x.prominence, 2)} for x in labels]
        )

    @api.on("GET /imagery/<z>/<x>/<y>.webp", "The imagery")
    def imagery(tile: TileAddress) -> Annotated[Response, "image/webp"]:
        if earth.imagery is None:
            raise NotFoundError("this service has no imagery: start it with --imagery")
        return cacheable(earth.imagery.tile(tile.z, tile.x, tile.y), "image/webp")

    for name, product in PRODUCTS.items():
        if product.route:
            _add_product(api, earth, name, product)
    return api


def _add_product(api: Api, earth: Earth, name: str, product: Product) -> None:
    folder, dot, suffix = product.route.partition(".")
    media_type = product.media_type

    @api.on(f"GET /{folder}/<z>/<x>/<y>{dot}{suffix}", product.summary, name=name)
    def built(tile: TileAddress) -> Annotated[Response, media_type]:
        # In a header, so that a tile has one URL for caches. Nearer tiles are built first.
        urgency = parse(_Urgency, {"X-Tile-Distance": request.headers.get("X-Tile-Distance", 0)})
        data = earth.place_data.tile(name, (tile.z, tile.x, tile.y), urgency.distance)
        return cacheable(data, media_type, is_gzipped=True)


def _points(rows: list[dict[str, Any]]) -> Response:
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [row.pop("longitude"), row.pop("latitude")]},
            "properties": {name: value for name, value in row.items() if value is not None},
        }
        for row in rows
    ]
    text = json.dumps({"type": "FeatureCollection", "features": features}, separators=(",", ":"))
    return cacheable(text.encode(), _GEOJSON)
