"""`Route`: the way between some points, for Python and for HTTP."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from earth_view.catalogue import Catalogue
from earth_view.models import Altitude
from earth_view.tiles.place_data import PlaceData
from earth_view.tiles.routing.models import Maneuver, RouteMode, RouteRequest
from sim.kinds.registry import KINDS
from sim.specs import Heading, Latitude, Longitude, Model, Result, Spec
from terrain.arrays import Floats
from terrain.errors import InvalidInputError

MOST_ROUTE_POINTS = 1000


class RouteQuery(Model):
    points: Annotated[list[tuple[Latitude, Longitude]], Field(min_length=2, max_length=MOST_ROUTE_POINTS)]
    mode: RouteMode = "drive"
    vehicle: str | None = None
    """The id of a type of car or boat. By default it is the mode's usual one."""
    heading: Heading | None = None
    """The way that a car faces at the first point."""
    altitude: Altitude | None = None
    """Of the first point, which tells a bridge from the road under it."""
    ferries: bool = True
    heights: bool = True
    """Without them the heights, the ascent and the descent are zero, and a first answer comes sooner."""


class RouteStep(Result):
    """What to do at a point, with the name of the way on, and the metres and seconds to the next step.

    `turn` is the kind of maneuver, and `exit` the number of a roundabout's exit.
    """

    instruction: str
    name: str
    distance: float
    duration: float
    latitude: float
    longitude: float
    turn: Maneuver
    exit: int | None


@dataclass(frozen=True, eq=False)
class Route:
    """The way between some points. Shapely and GeoPandas read it through `__geo_interface__`.

    Attributes:
        line: An array of longitude, latitude and height, along the middle of each way.
        distance, ascent, descent: In metres. The distance is measured on the level.
        duration: In seconds, with no other traffic.
        way_ids: The ids of the map's ways, in the order in which they are taken.
        steps: Turn by turn, from the departure to the arrival.
        legs: The metres along the line at which each point after the first is reached.
    """

    distance: float
    duration: float
    ascent: float
    descent: float
    line: Floats = field(repr=False)
    way_ids: list[int] = field(repr=False)
    steps: list[RouteStep] = field(repr=False)
    legs: list[float] = field(repr=False)

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        """The GeoJSON Feature that `POST /api/route` gives."""
        coordinates = np.column_stack([self.line[:, :2].round(7), self.line[:, 2].round(2)]).tolist()
        return {
            "type": "Feature",
            "geometry": {"type": "LineString", "coordinates": coordinates},
            "properties": {
                **{name: getattr(self, name) for name in ("distance", "duration", "ascent", "descent")},
                "wayIds": list(self.way_ids),
                "steps": [dict(step) for step in self.steps],
                "legs": list(self.legs),
            },
        }


def find_route(place: PlaceData, catalogue: Catalogue, query: RouteQuery) -> Route:
    spec = _spec_for(catalogue, query)
    start = query.heading, query.altitude
    plan = place.route(
        RouteRequest(query.points, query.mode, spec, *start, ferries=query.ferries, heights=query.heights)
    )
    steps = [RouteStep(**step._asdict()) for step in plan.steps]
    totals = plan.distance, plan.duration, plan.ascent, plan.descent
    return Route(*totals, plan.line, plan.way_ids, steps, plan.legs)


def _spec_for(catalogue: Catalogue, query: RouteQuery) -> Spec | None:
    if query.mode == "walk":
        if query.vehicle is not None:
            raise InvalidInputError("vehicle: mode walk takes none")
        return None
    found = catalogue.for_mode(query.mode, query.vehicle)
    if query.mode == "drive" and KINDS[found.kind].medium != "land":
        raise InvalidInputError(f"vehicle: {found.id} is of kind {found.kind}, whose routes are in mode boat")
    return found.spec
