"""Routes in a sketch's own metres."""

import numpy as np
import shapely

from earth_view.tiles.routing.models import RouteRequest


def degrees(sketch, points):
    return [tuple(sketch.at(*point).values()) for point in points]


def route(place, *points, heights=False, **options):
    return place.earth.route(degrees(place.sketch, points), heights=heights, **options)


def plan(place, *points, **options):
    """What an autopilot gets."""
    return place.earth.place_data.route(RouteRequest(degrees(place.sketch, points), heights=False, **options))


def line_of(place, found):
    longitude, latitude, height = found.line.T
    return shapely.LineString(np.column_stack([*place.sketch.local(latitude, longitude), height]))


def turns_of(found):
    return [step.turn for step in found.steps]


def links_in(queries, bounds):
    """A question for a place's backend."""
    return [(x.id, sorted(x.successors), x.points.tolist(), round(x.pace, 2)) for x in queries.links(bounds)]
