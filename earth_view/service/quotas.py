"""How much a public service gives each visitor, and all the visitors at one address together."""

from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from earth_view.errors import QuotaError
from sim.parsing import parse
from sim.specs import Model
from terrain.errors import InvalidInputError

Holding = Literal["views", "worlds", "vehicles", "stamps", "recordings", "disk"]
_Count = Annotated[int, Field(ge=0)]
_Amount = Annotated[float, Field(gt=0, le=1e9)]

# Of the size that a saved document, a recording and a player's tracks may have on other services.
PUBLIC_SHARE = 0.25
_WORDS: dict[Holding, tuple[str, str]] = {
    "views": ("open views", "close one"),
    "worlds": ("shared worlds", "delete one"),
    "vehicles": ("vehicles and actors", "remove some"),
    "stamps": ("stamps", "remove some"),
    "recordings": ("recordings under way", "stop one"),
    "disk": ("MB of kept worlds", "delete a world"),
}


class Quota(Model):
    views: _Count
    worlds: _Count
    """Shared ones."""
    vehicles: _Count
    """With actors."""
    stamps: _Count
    recordings: _Count
    disk: _Amount
    """In MB."""
    cpu: _Amount
    """The seconds of processor time in a minute, for requests and for the clocks of worlds."""
    tiles: _Amount
    """The same for building new tiles."""


VISITOR = Quota(views=10, worlds=30, vehicles=200, stamps=100, recordings=2, disk=50, cpu=15, tiles=120)
# With room for a school of several classes.
ADDRESS = Quota(views=120, worlds=600, vehicles=3000, stamps=4000, recordings=40, disk=500, cpu=40, tiles=240)


class Quotas(NamedTuple):
    visitor: Quota
    address: Quota

    @classmethod
    def of(cls, visitor: Mapping[str, object], address: Mapping[str, object], *, is_public: bool) -> "Quotas":
        """The defaults, with some changes."""
        if (visitor or address) and not is_public:
            raise InvalidInputError("--quota and --address-quota: only a service with --public has quotas")
        return cls(_changed(VISITOR, visitor, "quota"), _changed(ADDRESS, address, "address-quota"))

    def check(self, name: Holding, own: float, of_address: float) -> None:
        """Raise `QuotaError` unless a visitor and that visitor's address may have so much."""
        what, advice = _WORDS[name]
        if own > (most := getattr(self.visitor, name)):
            raise QuotaError(f"{name}: a visitor may have {most:,g} {what}: {advice} first")
        if of_address > (most := getattr(self.address, name)):
            raise QuotaError(f"{name}: the visitors at your address may have {most:,g} {what} together")


def _changed(quota: Quota, changes: Mapping[str, object], option: str) -> Quota:
    try:
        return parse(Quota, {**dict(quota), **changes})
    except InvalidInputError as error:
        raise InvalidInputError(f"--{option}: {error}") from None
