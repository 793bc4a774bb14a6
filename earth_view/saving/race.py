"""A world's race as a world snapshot holds it."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from earth_view.worlds.commons import Commons
from earth_view.worlds.races.models import MOST_RESULTS, RaceCourse, RaceGhost, RaceResult, RacerState
from earth_view.worlds.races.race import Race, Racer
from sim.specs import Latitude, Longitude, Model, Name, NotNegative

_Speed = Annotated[float, Field(ge=-1000, le=1000)]


class _SavedRacer(Model):
    player: str
    body: str | None
    vehicle: Name
    slot: Annotated[int, Field(ge=0)]
    state: RacerState
    launch: tuple[_Speed, _Speed, _Speed]
    start_step: Annotated[int, Field(ge=0, le=2**53)] | None
    began_at: float
    splits: list[NotNegative]
    penalty: NotNegative
    autopilot: bool
    problem: str | None
    fix: tuple[Latitude, Longitude, float]
    odometer: float


_PLAIN = [name for name in _SavedRacer.model_fields if name not in ("player", "body")]


class SavedRace(Model):
    course: RaceCourse
    anyone_starts: bool
    results: Annotated[list[RaceResult], Field(max_length=MOST_RESULTS)]
    ghost: RaceGhost | None
    finishes: Annotated[int, Field(ge=0)]
    racers: list[_SavedRacer]

    @model_validator(mode="after")
    def _check_racers(self) -> Self:
        for racer in self.racers:
            is_over = racer.state in ("finished", "retired")
            if racer.slot >= len(self.course.grid) or is_over != (racer.body is None):
                raise ValueError(
                    "racers: each should have a place on the grid, and a vehicle until its run is over"
                )
        return self


def save_race(race: Race) -> SavedRace:
    """The course, the results and the ghost never change in place, so they are not copied."""
    racers = [
        _SavedRacer(
            player=x.player.id, body=x.body and x.body.id, **{name: getattr(x, name) for name in _PLAIN}
        )
        for x in race.racers.values()
    ]
    return SavedRace(
        **{name: getattr(race, name) for name in ("course", "anyone_starts", "results", "ghost", "finishes")},
        racers=racers,
    )


def load_results(saved: SavedRace) -> Race:
    """The race with nobody in it."""
    race = Race(saved.course, saved.anyone_starts)
    race.results, race.ghost, race.finishes = saved.results, saved.ghost, saved.finishes
    return race


def load_race(saved: SavedRace, commons: Commons) -> Race:
    race, bodies = load_results(saved), commons.bodies
    for each in saved.racers:
        body = bodies.get(each.body or "")
        if (player := commons.players.get(each.player)) and (body or each.body is None):
            race.racers[player.id] = Racer(
                player, body=body, **{name: getattr(each, name) for name in _PLAIN}
            )
    race.announce()
    return race
