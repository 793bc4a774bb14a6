"""Packs, and the vehicle types that they add up to."""

from earth_view.catalogue.catalogue import Catalogue, core_catalogue, vehicle_types
from earth_view.catalogue.types import AircraftType, BoatType, CarType, VehicleType

__all__ = [
    "AircraftType",
    "BoatType",
    "CarType",
    "Catalogue",
    "VehicleType",
    "core_catalogue",
    "vehicle_types",
]
