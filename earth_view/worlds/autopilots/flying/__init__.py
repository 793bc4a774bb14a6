"""The autopilot of aircraft. It plans a whole flight in three dimensions, which kernels then follow."""

from earth_view.worlds.autopilots.flying.autopilot import AircraftAutopilot

__all__ = ["AircraftAutopilot"]
