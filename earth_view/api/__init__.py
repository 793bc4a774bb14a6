"""The Python interface: `Earth`, and its views and fleets."""
