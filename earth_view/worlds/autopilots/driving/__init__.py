"""The autopilot of cars, on the Earth."""
