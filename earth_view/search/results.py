"""What a search finds."""

from sim.specs import Latitude, Longitude, Model


class SearchResult(Model):
    """A position that a search has found, in degrees, with what is known of it."""

    name: str
    latitude: Latitude
    longitude: Longitude
    kind: str | None = None
    """Such as `town`, `peak`, `street`, `address`, `restaurant` or `coordinates`."""
    near: str | None = None
    """What tells it from others of its name: the nearest settlement, or its town, state and country."""
    span: float | None = None
    """Roughly how many metres it is across."""
    elevation: float | None = None
    """Of a peak, as the map has it."""
