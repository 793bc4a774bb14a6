"""A view's waves, current and wind."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earth_view.models import Conditions, ConditionsChange, given_fields, parse
from earth_view.queries import checked_degrees
from earth_view.views.simulation import Simulation
from water.waves import wave_heights, wave_train


def change_conditions(simulation: Simulation, changes: dict[str, Any] | bytes | str) -> Conditions:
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
    return new


def waves_at(simulation: Simulation, latitude: ArrayLike, longitude: ArrayLike, time: float | None) -> Any:
    world = simulation.world
    x, z = world.frame.to_locals(*checked_degrees(latitude, longitude))
    heights = wave_heights(world.waves, np.asarray(x), np.asarray(z), world.time if time is None else time)
    return heights if heights.ndim else float(heights)
