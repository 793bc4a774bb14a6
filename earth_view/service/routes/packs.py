"""Routes for what the packs hold."""

from typing import Annotated

from flask import Response

from earth_view.catalogue import Catalogue
from earth_view.catalogue.schemas import FOLDER
from earth_view.service.api import Api
from earth_view.service.caching import cacheable
from earth_view.service.replies import OfEachKind
from sim.kinds.walker.specs import WalkerType
from sim.vehicle_types import VehicleType
from terrain.errors import NotFoundError

GLB, _SCHEMA = "model/gltf-binary", "application/schema+json"


def pack_routes(catalogue: Catalogue) -> Api:
    api = Api("packs")

    @api.on("GET /api/types", "The vehicle types")
    def types() -> Annotated[list[VehicleType], OfEachKind("document", is_list=True)]:
        return list(catalogue.types.values())

    @api.on("GET /api/person", "The type of walkers and riders")
    def person() -> WalkerType:
        return catalogue.person

    @api.on("GET /models/<name>", "A type's model")
    def model(name: str) -> Annotated[Response, GLB]:
        return cacheable(catalogue.model(name), GLB)

    @api.on("GET /api/schemas/<name>", "The JSON Schema of a pack's documents")
    def schema(name: str) -> Annotated[Response, _SCHEMA]:
        files = {path.name: path for path in sorted(FOLDER.iterdir())}
        if name not in files:
            raise NotFoundError(f"name: the schemas are {', '.join(files)}")
        return cacheable(files[name].read_bytes(), _SCHEMA)

    return api
