"""Packs, and the vehicle types that they add up to."""

from earth_view.catalogue.catalogue import Catalogue, core_catalogue, vehicle_types

__all__ = ["Catalogue", "core_catalogue", "vehicle_types"]
