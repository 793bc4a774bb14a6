"""The kinds of train. Each is the same both ways, and so can reverse."""

from typing import NamedTuple

from terrain.sampling.rail_records import RAILCAR, TRAIN, TRAM


class RollingStock(NamedTuple):
    """In metres and seconds."""

    name: str
    cars: int
    size: tuple[float, float, float]
    """The length, width and height of each car."""
    top_speed: float
    acceleration: float
    braking: float
    hardest_braking: float
    dwell: float
    headway: float
    """The mean wait for the next, once a line is free."""
    colors: tuple[str, ...]

    @property
    def length(self) -> float:
        return self.cars * self.size[0]


STOCK = {
    TRAIN: RollingStock(
        "train", 4, (19.0, 2.8, 3.9), 25.0, 0.8, 0.8, 1.3, 30.0, 90.0, ("#b3242a", "#27508f")
    ),
    RAILCAR: RollingStock(
        "railcar", 2, (15.0, 2.4, 3.5), 14.0, 0.9, 1.0, 2.0, 20.0, 90.0, ("#b3242a", "#2f6b4a")
    ),
    TRAM: RollingStock("tram", 3, (9.0, 2.3, 3.3), 11.0, 1.1, 1.2, 2.8, 15.0, 30.0, ("#8f1f35", "#d9a921")),
}
