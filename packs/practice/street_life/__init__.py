"""What stands in and beside the streets. Each module gives one kind of thing."""

from ..osm import Feature
from . import buildings, lamps, landmarks, railways, rules


def street_life() -> list[Feature]:
    return [
        *buildings.features(),
        *lamps.features(),
        *landmarks.features(),
        *rules.features(),
        *railways.features(),
    ]
