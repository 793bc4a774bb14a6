"""A car's trip in a snapshot."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from earth_view.worlds.autopilots.autopilot import MOST_WAYPOINTS, Waypoint
from earth_view.worlds.autopilots.driving.course import CarCourse, Cursor
from earth_view.worlds.autopilots.driving.drivers import Drivers
from earth_view.worlds.autopilots.driving.journey import Journey
from sim.autopilots.car.state import DEAD_END, LINE, LINE_POINT, TRIP, WINDOW
from sim.kinds.bodies import Body
from sim.parsing import parse
from sim.schema import COUNT, FAR, FLAG, HEIGHT, SIGNED, USUAL, Columns, Schema
from sim.specs import Latitude, Longitude, Model
from sim.traffic.guests import GUEST, PATH_NODE
from terrain.errors import InvalidInputError
from terrain.sampling.stop_lines import CROSSING_SIGNAL, STOP

_Count = Annotated[int, Field(ge=0, le=2**62)]
_ASIDE, _SIZE = (-20.0, 20.0), (0.0, 1000.0)
_TRIP = Schema(
    {
        "rush waited stuck holding": (0.0, 1e12),
        "kerb margin": SIGNED,
        "points": (1, LINE),
        "traced checked wish": (0, WINDOW),
        "ending": (0, DEAD_END),
        "is_whole is_driving is_there has_retreated": FLAG,
    }
)
_GUEST = Schema({"along": FAR, "speed": USUAL, "clear head wish": (0, WINDOW)})
_LINE = Schema(
    {
        "x z left": FAR,
        "y": HEIGHT,
        "heading": USUAL,
        "speed": (0.05, 2000.0),
        "shift": _ASIDE,
        "arm": (0, 2**31 - 1),
        "to_line": _ASIDE,
        "cycle offset green amber": (0.0, 1e8),
        "rule": (0, CROSSING_SIGNAL),
        "can_stop can_wait gives_way turns_back": FLAG,
    }
)
_PATH = Schema(
    {
        "x z along": FAR,
        "bottom top": HEIGHT,
        "heading curvature speed": USUAL,
        "sin cos sense": SIGNED,
        "half_length half_width": _SIZE,
        "order": COUNT,
        "spot": (0, LINE - 1),
        "can_stop can_wait gives_way is_planned halts": FLAG,
    }
)


class _SavedJourney(Model):
    waypoints: Annotated[list[Waypoint], Field(min_length=1, max_length=MOST_WAYPOINTS)]
    course: CarCourse
    cursor: Cursor
    avoid: list[int]
    problem: str | None
    retry_at: _Count
    room_at: _Count
    obstacle: str | None
    obstacle_at: float
    taboo: tuple[Latitude, Longitude, float]
    setbacks: _Count
    setback_at: float


class _SavedTrip(Model):
    journey: _SavedJourney
    trip: Columns
    guest: Columns
    line: Columns
    path: Columns
    """From the node that the car is at, by which the others are numbered."""


def save_trip(drivers: Drivers, body: Body) -> dict[str, Any]:
    roster, journey = drivers.roster, drivers.journeys[body]
    roster.carry(body)
    trip, guest = np.array([roster.trip(body)], TRIP), np.array([roster.guest(body)], GUEST)
    tail = guest[0].tail
    path = roster.path(body)[tail : trip[0].traced + 1].copy()
    for records, name in ((trip, "traced"), (trip, "checked"), (guest, "clear"), (guest, "head")):
        records[name] -= tail
    # What a node that is not claimed holds there is left from before.
    path["order"][guest[0].head + 1 :] = 0
    saved = _SavedTrip(
        journey=_SavedJourney.model_construct(**vars(journey)),
        trip=_TRIP.write(trip),
        guest=_GUEST.write(guest),
        line=_LINE.write(roster.line(body)[: trip[0].points]),
        path=_PATH.write(path),
    )
    return saved.model_dump(mode="json")


def load_trip(drivers: Drivers, body: Body, document: dict[str, Any]) -> None:
    saved, where = parse(_SavedTrip, document, stored=True), f"world.trips.{body.id}"
    trips, guests, journey = np.zeros(1, TRIP), np.zeros(1, GUEST), Journey(**dict(saved.journey))
    _TRIP.read(saved.trip, trips, f"{where}.trip")
    _GUEST.read(saved.guest, guests, f"{where}.guest")
    trip, guest, arms = trips[0], guests[0], journey.course.arms
    line, path = np.zeros(trip.points, LINE_POINT), np.zeros(trip.traced + 1, PATH_NODE)
    _LINE.read(saved.line, line, f"{where}.line")
    _PATH.read(saved.path, path, f"{where}.path")
    fits = guest.clear <= guest.head <= trip.traced - guest.wish and trip.checked <= trip.traced
    fits &= path["spot"].max() < trip.points and line["arm"].max() < len(arms)
    fits &= (line["cycle"][line["rule"] > STOP] >= 1).all()
    fits &= len(journey.course.legs) == len(journey.waypoints) and trip.is_whole == journey.is_whole
    if not fits or not (journey.is_whole or journey.cursor.lane < arms[journey.cursor.arm].lanes):
        raise InvalidInputError(f"{where}: its route, line and path do not fit each other")
    roster = drivers.roster
    roster.add(body)
    roster.trips[-1], roster.line(body)[: len(line)], roster.path(body)[: len(path)] = trip, line, path
    for name in _GUEST.columns:
        roster.guest(body)[name] = guest[name]
    drivers.journeys[body] = journey
