"""Turn-by-turn steps."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from earth_view.tiles.routing.models import Maneuver, PlanStep
from terrain.arrays import Floats, Records

# In degrees: the most by which a way goes straight on, bears off, and turns without doing so sharply.
_STRAIGHT, _SLIGHT, _SHARP = 25.0, 50.0, 130.0
_COMPASS = "north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"
_TURNS: dict[Maneuver, str] = {
    "straight": "Continue",
    "slight left": "Bear left",
    "left": "Turn left",
    "sharp left": "Turn sharp left",
    "slight right": "Bear right",
    "right": "Turn right",
    "sharp right": "Turn sharp right",
}


class Cue(NamedTuple):
    """A step, before the way to the next has been measured."""

    row: int
    """Of the route's line."""
    turn: Maneuver
    instruction: str
    name: str = ""
    exit: int | None = None


def departure(heading: float, name: str) -> Cue:
    point = _COMPASS[round(heading / math.tau * len(_COMPASS)) % len(_COMPASS)]
    return Cue(0, "depart", f"Head {point}" + (f" on {_spoken(name)}" if name else ""), name)


def arrival(row: int, leg: int, is_last: bool, name: str) -> Cue:
    if is_last:
        return Cue(row, "arrive", "Arrive at the destination", name)
    return Cue(row, "waypoint", f"Pass waypoint {leg + 1}", name)


def turning(row: int, angle: float, name: str = "") -> Cue:
    """`angle` is in degrees to the left."""
    size, is_left = abs(angle), angle > 0
    turn: Maneuver = "straight"
    if size > _SHARP:
        turn = "sharp left" if is_left else "sharp right"
    elif size > _SLIGHT:
        turn = "left" if is_left else "right"
    elif size > _STRAIGHT:
        turn = "slight left" if is_left else "slight right"
    return Cue(row, turn, _onto(_TURNS[turn], name), name)


def junction_cues(arms: Records, turns: Records, names: Sequence[str], rows: Sequence[int]) -> Iterator[Cue]:
    """Yield what has to be said along one leg, whose arms begin at some rows of the route's line."""
    kinds = arms[["is_ferry", "is_roundabout", "rank"]].tolist()
    facts = turns[["angle", "rival", "is_back", "passes_exit"]].tolist()
    name, entered, exits = names[0], rows[0], 0
    for i, (angle, rival, is_back, passes_exit) in enumerate(facts, 1):
        (was_ferry, was_ring, old_rank), (is_ferry, is_ring, rank), row = kinds[i - 1], kinds[i], rows[i]
        cue = None
        if is_ferry:
            if not was_ferry or names[i] != names[i - 1]:
                cue = Cue(row, "ferry", "Take the ferry" + (f": {names[i]}" if names[i] else ""), names[i])
        elif was_ferry:
            cue = Cue(row, "straight", _onto("Leave the ferry", names[i]), names[i])
        elif is_ring:
            entered, exits = (entered, exits + passes_exit) if was_ring else (row, 0)
        elif was_ring:
            words = f"At the roundabout, take the {_ordinal(exits + 1)} exit"
            cue = Cue(entered, "roundabout", _onto(words, names[i]), names[i], exits + 1)
        elif is_back:
            cue = Cue(row, "uturn", "Turn round at the end of the road", names[i])
        elif abs(angle) < _SLIGHT and abs(rival) < _SLIGHT and abs(rival) < abs(angle) + _STRAIGHT:
            side: Maneuver = "slight left" if angle > rival else "slight right"
            cue = Cue(row, side, _onto(f"Keep {side.split()[1]}", names[i]), names[i])
        else:
            # A road that only bends needs no word, nor does a bridge that lacks its street's name.
            is_other = names[i] != names[i - 1] or rank != old_rank
            is_choice = abs(rival) < abs(angle) + _STRAIGHT or (is_other and abs(angle) > _SLIGHT)
            if (is_choice and abs(angle) > _STRAIGHT) or names[i] not in ("", name):
                cue = turning(row, angle, names[i])
        if cue:
            name = cue.name
            yield cue


def measured(cues: Sequence[Cue], line: Floats, distances: Floats, seconds: Floats) -> list[PlanStep]:
    rows = [cue.row for cue in cues]
    ends = [*rows[1:], rows[-1]]
    spans = (distances[ends] - distances[rows]).tolist(), (seconds[ends] - seconds[rows]).tolist()
    return [
        PlanStep(cue.instruction, cue.name, distance, duration, latitude, longitude, cue.turn, cue.exit)
        for cue, distance, duration, (longitude, latitude) in zip(
            cues, *spans, line[rows, :2].tolist(), strict=True
        )
    ]


def _onto(words: str, name: str) -> str:
    return f"{words} onto {_spoken(name)}" if name else words


def _spoken(name: str) -> str:
    """A road without a name goes by its number."""
    return f"road {name}" if name.isdigit() else name


def _ordinal(number: int) -> str:
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"
