"""A scripted baseline policy for each task and its default vehicle. It sees only observations."""

from collections.abc import Callable
from typing import Any

import numpy as np

from terrain.errors import InvalidInputError

Policy = Callable[[Any], Any]


def scripted_policy(env_id: str) -> Policy:
    """Return a baseline policy for an environment's id. It maps an observation, or a batch, to actions."""
    rules = {
        "LaneKeeping": _keep_lane,
        "WaypointFlight": _fly_to_waypoint,
        "BoatNavigation": _sail_to_waypoint,
    }
    rule = next((rule for task, rule in rules.items() if task in env_id), None)
    if rule is None:
        raise InvalidInputError(f"env_id: should name {', '.join(rules)}, not {env_id!r}")
    return lambda seen: np.stack(rule(*np.moveaxis(seen, -1, 0)), axis=-1).clip(-1, 1).astype(np.float32)


def _keep_lane(*seen: Any) -> tuple[Any, ...]:
    """Pure pursuit of a point that lies farther ahead with speed. Full steering turns less at speed too."""
    offset, _, speed, _, advised, near, far, *_ = seen
    share = (2 * speed - 1).clip(0, 1)
    curvature = 2 * np.sin(near) / 5.4 * (1 - share) + 2 * np.sin(far) / 9.4 * share
    tightest = np.minimum(0.22, 0.088 / np.maximum(speed**2, 1e-3))
    return 5 * (0.9 * advised - speed), curvature / tightest - 0.2 * offset


def _fly_to_waypoint(*seen: Any) -> tuple[Any, ...]:
    bearing, _, rise, airspeed, climb, _, roll = seen
    return (
        0.8 * (rise.clip(-1.5, 1.5) - climb),
        2 * ((3 * bearing).clip(-0.9, 0.9) - roll),
        8 * (1.05 - airspeed),
    )


def _sail_to_waypoint(*seen: Any) -> tuple[Any, ...]:
    bearing, _, headway, yaw_rate, *rays = seen
    shying = (rays[5] + rays[4] - rays[2] - rays[1]) / 2
    wanted = 0.3 + 0.6 * rays[3] * np.cos(bearing).clip(0, 1)
    return 4 * (wanted - headway), 2.5 * bearing - yaw_rate + shying
