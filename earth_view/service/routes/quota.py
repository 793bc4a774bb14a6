"""The route that tells a visitor of a public service what is used and what is allowed."""

from earth_view.service.api import Api
from earth_view.service.metering import Meter
from earth_view.service.views import Views
from earth_view.service.visitors import asker, has_key
from earth_view.stamps.collection import Stamps
from sim.specs import Model
from terrain.errors import NotFoundError


class QuotaUse(Model):
    used: float
    limit: float


class QuotaInfo(Model):
    visitor: dict[str, QuotaUse]
    address: dict[str, QuotaUse]
    worlds: list[str]
    """The ids of the shared worlds that were made with this key."""


def quota_routes(meter: Meter | None, views: Views, stamps: Stamps) -> Api:
    api = Api("quota", "/api")

    @api.on("GET /quota", "What the asker has used of a public service's quotas")
    def read() -> QuotaInfo:
        if meter is None or views.holdings is None:
            raise NotFoundError("this service has no quotas: only one that is started with --public has")
        visitor = asker()
        used = {
            **{str(name): tuple(x) for name, x in views.holdings.used(visitor).items()},
            "stamps": stamps.counts(visitor),
            "cpu": meter.budgets.used("cpu", visitor),
            "tiles": meter.budgets.used("tiles", visitor),
        }
        own, of_address = (
            {name: QuotaUse(used=round(used[name][side], 3), limit=limit) for name, limit in quota}
            for side, quota in enumerate(meter.quotas)
        )
        worlds = views.holdings.worlds_of(visitor) if has_key(visitor) else []
        return QuotaInfo(visitor=own, address=of_address, worlds=worlds)

    return api
