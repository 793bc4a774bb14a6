"""The descriptor of boats."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from sim.kinds.boat.solver import BOAT, can_float, place_boat_box, set_down_boat, step_boat
from sim.kinds.boat.specs import BoatControls, BoatSpec, BoatStatus, BoatType
from sim.kinds.bodies import Body
from sim.kinds.kind import Controls, Kind
from sim.physics.body import DT, StepContext
from sim.schema import BODY_SCHEMA, FAR, FLAG, HEIGHT, SHARE, SIGNED, USUAL
from sim.specs import Spec
from terrain.arrays import Record
from terrain.geodesy.frame import Frame
from terrain.sampling.resident_tiles import ResidentTiles
from terrain.sampling.sampler import Ground


class Boat(Kind):
    name, medium, specs, document, status = "boat", "water", (BoatSpec,), BoatType, BoatStatus
    controls, state = BoatControls, BOAT
    step, place_boxes = step_boat, place_boat_box
    # It looks for open water well beyond its own length.
    margin, lookahead = 55.0, 2 * DT
    hands_off, unattended, attended = {"throttle": 0.0, "steering": 0.0}, {"anchor": True}, {"anchor": False}
    floor_field = "level"
    schema = BODY_SCHEMA.plus(
        {
            "headway yaw_rate pitch_rate roll_rate looked_ahead aim_speed": USUAL,
            "level": HEIGHT,
            "aim_x aim_z": FAR,
            "anchored in_open_water held_up on_route yielding off_course parked": FLAG,
            "controls.throttle controls.steering": SIGNED,
            "controls.anchor shelter": SHARE,
        }
    )

    def build(self, body: Body) -> None:
        # At a shore it swings about one end, and waves lift it far from its box.
        body.state.bound_radius, body.state.bound_height = 2 * body.state.bound_radius, math.inf

    def can_float(self, spec: Spec, around: StepContext, x: float, z: float, heading: float) -> bool:
        return can_float(spec, around, x, z, heading)

    def start(self, body: Body, around: StepContext, time: float, airspeed: float | None) -> None:
        set_down_boat(body.state, around, time)

    def steer(self, body: Body, changes: Controls) -> None:
        body.control(**{**self.attended, **changes} if body.state.parked else changes)
        body.state.on_route = body.state.parked = False

    def describe(self, body: Body, tiles: ResidentTiles, heading: float) -> dict[str, Any]:
        boat = body.state
        flags = {name: bool(boat[name]) for name in ("anchored", "grounded", "on_route")}
        return flags | {"speed": math.hypot(boat.vx, boat.vz), "headway": boat.headway}

    def columns(self, read: Callable[[str], Any]) -> dict[str, Any]:
        return {"speed": np.hypot(read("vx"), read("vz")), "blocked": read("held_up")}

    def parts(self, body: Body) -> dict[str, float]:
        boat = body.state
        return {
            "grounded": 0,
            "moored": int(boat.parked),
            "steeringInput": boat.controls.steering,
            "waterLevel": boat.level,
            "headway": boat.headway,
            "throttle": boat.headway / boat.spec.top_speed if boat.on_route else boat.controls.throttle,
        }

    def why_moving(self, body: Body, stopped: float) -> str:
        if abs(body.state.headway) <= stopped and not body.state.anchored:
            return "is drifting: drop its anchor first"
        return super().why_moving(body, stopped)

    def hold_back(self, state: Record) -> None:
        state.vx = state.vz = state.yaw_rate = 0.0
        state.held_up = True

    def carry(self, state: Record, old: Frame, new: Frame) -> None:
        state.aim_x, state.aim_z = new.to_local(**old.to_position(state.aim_x, state.aim_z)._asdict())

    def settle(self, body: Body, ground: Ground, floor: float, clearance: float) -> None:
        super().settle(body, ground, floor, clearance)
        body.state.looked_ahead = 0.0

    def warm_up(self, body: Body, around: StepContext) -> None:
        can_float(body.spec, around, 0.0, 0.0, 0.0)
