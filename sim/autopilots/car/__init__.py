"""The autopilot of cars: from a line along lanes to a path, its claims, and the controls."""
