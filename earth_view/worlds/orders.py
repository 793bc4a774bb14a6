"""The small, frequent changes to a view, which a recording holds one by one. All need the lock."""

import math
from typing import Any

from earth_view.worlds.world import Simulation
from sim.conditions import Conditions, ConditionsChange
from sim.parsing import given_fields, parse
from sim.people.goals import assign
from sim.physics.body import wrap_angle
from sim.pool import CONTROLS, Body, Kind
from sim.specs import Model
from terrain.errors import RefusedError
from water.waves import wave_train

Changes = dict[str, Any] | bytes | str

AT_REST: dict[Kind, dict[str, Any]] = {
    "car": {"throttle": 0, "steering": 0},
    "boat": {"throttle": 0, "steering": 0},
    "aircraft": {"pitch": 0, "roll": 0, "yaw": 0, "guns": False},
    "walker": {"forward": 0, "right": 0, "run": False},
}


def steer(simulation: Simulation, body: Body, changes: Changes) -> Model:
    """Set some of a body's controls, and return them all."""
    parsed, state = parse(CONTROLS[body.kind], changes), body.state
    given = given_fields(parsed)
    if given.get("guns") and body is not simulation.world.practice.shooter:
        raise RefusedError(f"guns: the {body.design.label} has none that the player can fire")
    if body.kind == "walker":
        north = body.frame.north_offset(state.x, state.z)
        if "heading" in given:
            state.heading = wrap_angle(given["heading"] - north)
        given.setdefault("heading", (state.heading + north) % math.tau)
        if given.get("forward") or given.get("right"):
            assign(simulation.people, simulation.people.by_id[body.id], None)
    elif body.kind == "car" and state.parked:
        given.setdefault("brake", False)
    body.control(**given)
    if body.kind == "car":
        state.parked = False
    elif body.kind == "boat":
        state.on_route = False
    simulation.tape.note_order("controls", body.id, parsed.model_dump(mode="json", exclude_unset=True))
    return body.controls()


def change_conditions(simulation: Simulation, changes: Changes) -> Conditions:
    """What is left out keeps its value, also within `water`."""
    change, old, world = parse(ConditionsChange, changes), simulation.conditions, simulation.world
    water = given_fields(change.water) if change.water else {}
    new = Conditions(water=old.water.model_copy(update=water), wind=change.wind or old.wind)
    if new.water.waves != old.water.waves:
        world.waves = wave_train(new.water.waves)
    if "current" in water:
        world.current = new.water.current
    if change.wind:
        world.wind = change.wind
    simulation.conditions = new
    simulation.tape.note_order("conditions", None, change.model_dump(mode="json", exclude_unset=True))
    return new


def fire_missile(simulation: Simulation) -> None:
    simulation.world.practice.order_missile()
    simulation.tape.note_order("missile", None, {})
