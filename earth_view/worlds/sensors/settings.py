"""The settings of sensors and of lines of sight, with their limits, as Python and HTTP both take them."""

import math
from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from earth_view.models import Altitude, Point
from sim.fleet.arguments import numbers
from sim.parsing import parse
from sim.specs import Model

CHANNELS = "road", "lane_lines", "route", "buildings", "water", "vehicles", "people"
"""Of the bird's-eye masks, in their order."""
# Of a viewshed, along a side.
MOST_CELLS = 2001

_Range = Annotated[float, Field(gt=0, le=1000)]
_Height = Annotated[float, Field(ge=0, le=15_000)]
_Elevation = Annotated[float, Field(ge=-math.pi / 2, le=math.pi / 2)]


class LidarSettings(Model):
    beams: Annotated[int, Field(ge=1, le=4096)] = 240
    range: _Range = 50.0
    height: Annotated[float, Field(ge=-50, le=50)] = 1.0
    elevations: Annotated[tuple[_Elevation, ...], Field(min_length=1, max_length=128)] = (0.0,)

    @classmethod
    def of(cls, beams: int, range: float, height: float, elevations: ArrayLike) -> Self:
        angles = np.atleast_1d(numbers("elevations", elevations)).tolist()
        return parse(cls, {"beams": beams, "range": range, "height": height, "elevations": angles})


class MaskSettings(Model):
    pixels: Annotated[int, Field(ge=1, le=1024)]
    metres: Annotated[float, Field(ge=1, le=1000)]

    @property
    def route_length(self) -> float:
        """So much of a route is drawn, which takes in a hairpin that comes back into view."""
        return 3 * self.metres


class TableSettings(Model):
    range: _Range
    count: Annotated[int, Field(ge=1, le=256)] = 1


class SightPoint(Point):
    altitude: Altitude


class SightSettings(Model):
    refraction: Annotated[float, Field(ge=-1, le=1)] = 0.0


class SightQuery(SightSettings):
    start: Annotated[SightPoint, Field(alias="from")]
    end: Annotated[SightPoint, Field(alias="to")]


class ViewshedQuery(Point, SightSettings):
    radius: Annotated[float, Field(ge=1, le=20_000)] = 1000.0
    resolution: Annotated[float, Field(ge=0.1, le=1000)] = 10.0
    height: _Height = 2.0
    altitude: Altitude | None = None
    target_height: _Height = 0.0

    @property
    def side(self) -> int:
        """In cells. The observer is in the middle one."""
        return 2 * math.ceil(self.radius / self.resolution) + 1

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        if self.side > MOST_CELLS:
            least = self.radius / (MOST_CELLS // 2)
            raise ValueError(
                f"resolution: a viewshed has at most {MOST_CELLS:,} cells along a side, so this radius"
                f" needs {least:g} m or more"
            )
        return self
