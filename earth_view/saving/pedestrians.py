"""Ambient pedestrians in a snapshot."""

import numpy as np
from pydantic import Field

from earth_view.saving.bodies import Count
from sim.schema import COUNT, MOTION, SHARE, Columns
from sim.specs import Model
from sim.traffic.ambient import Traffic
from sim.traffic.pedestrian_state import ASTRAY, PEDESTRIAN, list_in_road
from sim.traffic.pedestrians.population import find_legs, leg_keys, settle
from terrain.errors import InvalidInputError

# A leg goes by its key, since its number changes with the tiles.
_PEOPLE = MOTION.plus(
    {
        "pace": (0.1, 10.0),
        "habit": SHARE,
        "least_demand": (0.0, 10.0),
        "waited pause": (0.0, 1e9),
        "seed turns": (0, 2**31),
        "serial leg onward": COUNT,
        "doing": (0, ASTRAY),
    }
)


class SavedPedestrians(Model):
    made: Count
    is_deserted: bool
    slots: list[Count] = Field(max_length=2000)
    people: Columns


def save_pedestrians(traffic: Traffic) -> SavedPedestrians | None:
    pedestrians, slots = traffic.roads.pedestrians, traffic.walking
    if not pedestrians.made[0] and traffic.is_deserted:
        return None
    people = pedestrians.people[slots]
    for name in ("leg", "onward"):
        people[name] = leg_keys(traffic.roads.network.footpaths, people[name])
    return SavedPedestrians(
        made=int(pedestrians.made[0]),
        is_deserted=traffic.is_deserted,
        slots=slots.tolist(),
        people=_PEOPLE.write(people),
    )


def load_pedestrians(saved: SavedPedestrians, traffic: Traffic) -> None:
    """Into traffic that has its settings and its tiles."""
    pedestrians, network = traffic.roads.pedestrians, traffic.roads.network.footpaths
    slots, people = np.array(saved.slots, int), np.zeros(len(saved.slots), PEDESTRIAN)
    if (np.diff([*slots, len(pedestrians.people)]) <= 0).any():
        raise InvalidInputError("traffic.pedestrians.slots: they are out of order, or over the limit")
    _PEOPLE.read(saved.people, people, "traffic.pedestrians.people")
    for name in ("leg", "onward"):
        people[name] = find_legs(network, people[name])
    pedestrians.people[slots], pedestrians.made[0] = settle(people, network), saved.made
    traffic.is_deserted = saved.is_deserted
    list_in_road(pedestrians)
