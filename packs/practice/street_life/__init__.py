"""What stands in and beside the streets. Each module gives one kind of thing."""

from ..osm import Feature
from . import buildings, landmarks


def street_life() -> list[Feature]:
    return [
        *buildings.features(),
        *landmarks.features(),
    ]
