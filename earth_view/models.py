"""Positions on the Earth and other small values, as Python and HTTP both take them."""

from typing import Annotated, Literal

from pydantic import Field

from sim.specs import Heading, Latitude, Longitude, Model, Result
from terrain.errors import InvalidInputError
from terrain.geodesy.frame import Position

MOST_POINTS = 100_000

Altitude = Annotated[float, Field(ge=-500, le=15_000)]
Color = Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")]
Scale = Annotated[float, Field(ge=0.02, le=4)]
Mode = Literal["orbit", "walk", "drive", "fly", "boat"]
Camera = Literal["chase", "cockpit"]


class Point(Model):
    latitude: Latitude
    longitude: Longitude

    @property
    def position(self) -> Position:
        return Position(self.latitude, self.longitude)


class GeoPose(Point):
    heading: Heading = 0.0


class PartialPose(Model):
    """Where something starts. What is left out stays as it is."""

    latitude: Latitude | None = None
    longitude: Longitude | None = None
    heading: Heading | None = None

    def resolve(self, otherwise: GeoPose) -> GeoPose:
        heading = otherwise.heading if self.heading is None else self.heading
        if self.latitude is not None and self.longitude is not None:
            return GeoPose(latitude=self.latitude, longitude=self.longitude, heading=heading)
        if self.latitude is not None or self.longitude is not None:
            raise InvalidInputError("latitude and longitude: give both or neither")
        return otherwise.model_copy(update={"heading": heading})


class Orbit(Model):
    """Where a page's camera is, from the point that it looks at."""

    distance: Annotated[float, Field(gt=0, le=1e8)]
    elevation: Annotated[float, Field(ge=-2, le=2)]


class Circle(Point):
    radius: Annotated[float, Field(ge=0, le=2000)] = 5.0


class NearestLane(GeoPose, Result):
    """The nearest point of a car lane, with its heading, and its height, width and distance in metres."""

    height: float
    width: float
    way_id: int
    distance: float
