"""Boats and ships. The origin is on the waterline, midway between the foremost and aftmost points."""

from collections.abc import Callable
from functools import partial

from ..geometry.mesh import Part
from .bulk_carrier import bulk_carrier
from .car_ferry import car_ferry
from .container_ship import container_ship
from .distant import STAND_INS
from .fishing_boat import fishing_boat
from .passenger_ferry import passenger_ferry
from .sailboat import sailboat
from .speedboat import speedboat
from .tug import tug
from .yachts import YACHTS, yacht

__all__ = ["BOATS"]

BOATS: dict[str, Callable[[], list[Part]]] = {
    "speedboat": speedboat,
    "sailboat": sailboat,
    "fishing-boat": fishing_boat,
    "tug": tug,
    "passenger-ferry": passenger_ferry,
    "car-ferry": car_ferry,
    "bulk-carrier": bulk_carrier,
    "container-ship": container_ship,
    **{name: partial(yacht, design) for name, design in YACHTS.items()},
    **{f"{name}-far": build for name, build in STAND_INS.items()},
}
