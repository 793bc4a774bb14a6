"""Each kind's autopilot. One is imported when it is first engaged, so a world without any pays nothing."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from earth_view.worlds.autopilots.autopilot import Autopilot
from sim.kinds.bodies import Body
from terrain.errors import RefusedError

if TYPE_CHECKING:
    from earth_view.worlds.world import EarthWorld

AUTOPILOTS = {
    "car": "earth_view.worlds.autopilots.driving.autopilot:CarAutopilot",
    "aircraft": "earth_view.worlds.autopilots.flying:AircraftAutopilot",
    "boat": "earth_view.worlds.autopilots.boating:BoatAutopilot",
}


def autopilot_for(world: "EarthWorld", body: Body) -> Autopilot[Any]:
    kind = body.kind.name
    if kind not in AUTOPILOTS:
        what = f"the {body.design.label} has" if body.kind.is_vehicle else "a person on foot has"
        raise RefusedError(f"{what} no autopilot: take a car, an aircraft or a boat")
    if kind not in world.autopilots:
        # Replaced whole, since a step in another thread may be going through it.
        world.autopilots = dict(
            sorted({**world.autopilots, kind: resolve_name(AUTOPILOTS[kind])(world)}.items())
        )
    return world.autopilots[kind]


def steer_all(world: "EarthWorld") -> None:
    for autopilot in world.autopilots.values():
        if world.steps % autopilot.period == 0:
            autopilot.steer()
