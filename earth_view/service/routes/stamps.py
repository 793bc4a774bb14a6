"""Routes for the stamps, which all views share."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

from flask import Response, request
from pydantic import Field

from earth_view.runtime.callers import current_payer
from earth_view.service.api import LARGEST_DOCUMENT, Api
from earth_view.service.metering import Meter
from earth_view.service.replies import created
from earth_view.service.routes.saving import Saved, SavedBody
from earth_view.service.visitors import asker
from earth_view.stamps.collection import Stamper, Stamps
from earth_view.stamps.models import Stamp, StampChange, StampRequest
from sim.specs import Latitude, Longitude, Model
from terrain.errors import InvalidInputError
from terrain.geodesy.frame import Position

# In seconds of a visitor's processor time. Every world files its solids afresh, and every page asks again.
_PRICE_OF_A_CHANGE = 0.05


class _Near(Model):
    lat: Latitude | None = None
    lon: Longitude | None = None
    radius: Annotated[float, Field(ge=0, le=100_000)] = 5000.0


class StampInfo(Stamp):
    is_own: bool | None = None
    """Whether it is the asker's, who can change no other. Only a public service says that."""


_Shown = Annotated[Stamp, StampInfo]


def stamp_routes(stamps: Stamps, meter: Meter | None) -> Api:
    api = Api("stamps", "/api/stamps")

    def stamper() -> Stamper | None:
        return Stamper(asker(), partial(meter.quotas.check, "stamps")) if meter else None

    def shown(found: Sequence[Stamp]) -> Sequence[Stamp]:
        if meter is None:
            return found
        visitor = asker()
        own = {name for name, owner in stamps.owners().items() if owner.id == visitor.id}
        return [StampInfo.model_construct(**vars(stamp), is_own=stamp.id in own) for stamp in found]

    @api.after_request
    def charge(response: Response) -> Response:
        if request.method != "GET" and response.status_code < 300 and (payer := current_payer.get()):
            payer.pay(_PRICE_OF_A_CHANGE)
        return response

    @api.on("GET", "All stamps, or those near a point")
    def listed(query: _Near) -> Annotated[Sequence[Stamp], Sequence[StampInfo]]:
        if not query.model_fields_set:
            return shown(stamps.list())
        if query.lat is None or query.lon is None:
            raise InvalidInputError("lat and lon: give both")
        return shown(stamps.near(Position(query.lat, query.lon), query.radius))

    @api.on("POST", "Place a stamp", status=201)
    def add(body: StampRequest) -> Annotated[Response, StampInfo]:
        (stamp,) = shown([stamps.add(**dict(body), by=stamper())])
        return created(stamp, ".read", name=stamp.id)

    @api.on("GET /snapshot", "Save the stamps")
    def snapshot() -> Saved:
        return stamps.snapshot()

    @api.on("PUT /snapshot", "Put saved stamps in place of all the asker's", largest=LARGEST_DOCUMENT)
    def restore(body: SavedBody) -> None:
        stamps.restore(body, by=stamper())

    @api.on("POST /snapshot", "Add saved stamps to those that there are")
    def merge(body: SavedBody) -> None:
        stamps.merge(body, by=stamper())

    @api.on("GET /<name>", "A stamp")
    def read(name: str) -> _Shown:
        return shown([stamps.get(name)])[0]

    @api.on("PATCH /<name>", "Move, turn, scale or paint a stamp")
    def change(name: str, body: Annotated[bytes, StampChange]) -> _Shown:
        return shown([stamps.change(name, body, by=stamper())])[0]

    @api.on("DELETE /<name>", "Remove a stamp")
    def remove(name: str) -> None:
        stamps.remove(name, by=stamper())

    return api
