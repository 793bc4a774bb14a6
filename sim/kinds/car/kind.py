"""The descriptor of cars."""

import math
from collections.abc import Callable
from typing import Any

from sim.kinds.bodies import Body
from sim.kinds.car.solver import CAR, is_car_resting, set_down_car, step_car, take_shove
from sim.kinds.car.specs import CarControls, CarSpec, CarStatus, CarType
from sim.kinds.car.streets import street_of
from sim.kinds.kind import Controls, Kind
from sim.physics.body import StepContext, to_body, to_frame
from sim.physics.rotation import Quaternion, Vector
from sim.schema import BODY_SCHEMA, COUNT, FAR, FLAG, HEIGHT, SHARE, SIGNED, USUAL
from terrain.arrays import Record
from terrain.geodesy.frame import frame_to_cells
from terrain.geodesy.mercator import from_cell
from terrain.layout import CELLS
from terrain.sampling.resident_tiles import ResidentTiles, tile_key
from terrain.sampling.sampler import Ground

# Seconds of getting nowhere until a car is reported as blocked. A program wants to know sooner than a person.
_BLOCKED_AFTER, _BLOCKED_IN_A_FLEET = 1.5, 0.5


class Car(Kind):
    name, medium, specs, document, status = "car", "land", (CarSpec,), CarType, CarStatus
    controls, state = CarControls, CAR
    step, is_resting, react = step_car, is_car_resting, take_shove
    hands_off, unattended, attended = {"throttle": 0.0, "steering": 0.0}, {"brake": True}, {"brake": False}
    floor_field, layer_field = "wheel_heights", "layer"
    schema = BODY_SCHEMA.plus(
        {
            "speed steer_angle wheel_angle room layer": USUAL,
            "contacts room_y": HEIGHT,
            "held_up front_u front_v": FAR,
            "red_lights_run ran_red_at": COUNT,
            "parked": FLAG,
            "controls.throttle controls.steering": SIGNED,
            "controls.brake": SHARE,
        },
        fields={"held_up": "blocked_for", "contacts": "wheel_heights"},
    )

    def build(self, body: Body) -> None:
        state = body.state
        state.tightest = math.tan(state.spec.steering_lock) / state.spec.wheelbase
        state.shoved_mass = state.spec.mass

    def start(self, body: Body, around: StepContext, time: float, airspeed: float | None) -> None:
        set_down_car(body.state, around.ground)

    def steer(self, body: Body, changes: Controls) -> None:
        body.control(**{**self.attended, **changes} if body.state.parked else changes)
        body.state.parked = False

    def describe(self, body: Body, tiles: ResidentTiles, heading: float) -> dict[str, Any]:
        car = body.state
        u, v = frame_to_cells(body.frame.cell_fit, car.x, car.z)
        roadside = tiles.roadsides.get(tile_key(int(u // CELLS), int(v // CELLS)))
        street = street_of(body, roadside, from_cell(u, v), car.y, heading) if roadside else None
        name, limit, is_inferred = street or (None, None, False)
        return {
            "speed": abs(car.speed),
            "grounded": bool(car.grounded),
            "parked": bool(car.parked),
            "blocked": bool(car.blocked_for > _BLOCKED_AFTER),
            "right_hand_drive": body.is_right_hand_drive,
            "street": name,
            "speed_limit": limit,
            "speed_limit_inferred": is_inferred,
            "red_lights_run": int(car.red_lights_run),
            "ran_red_light_at": float(car.ran_red_at) if car.red_lights_run else None,
        }

    def columns(self, read: Callable[[str], Any]) -> dict[str, Any]:
        return {"speed": abs(read("speed")), "blocked": read("blocked_for") > _BLOCKED_IN_A_FLEET}

    def parts(self, body: Body) -> dict[str, float]:
        car = body.state
        controls = car.controls
        return super().parts(body) | {
            "wheelAngle": car.wheel_angle,
            "steerAngle": car.steer_angle,
            "throttle": controls.throttle,
            "brake": controls.brake,
            "rightHandDrive": int(body.is_right_hand_drive),
        }

    def pose(self, state: Record, attitude: Quaternion, impact: int) -> None:
        super().pose(state, attitude, impact)
        state.speed = to_body(state.heading, state.vx, state.vz)[0] / math.cos(state.pitch)

    def footprints(self, state: Record) -> list[Vector]:
        ahead, right, heights = state.spec.wheelbase / 2, state.spec.track / 2, state.wheel_heights.tolist()
        wheels = (to_frame(state.heading, a * ahead, b * right) for a in (1, -1) for b in (-1, 1))
        return [(state.x + x, y, state.z + z) for (x, z), y in zip(wheels, heights, strict=True)]

    def settle(self, body: Body, ground: Ground, floor: float, clearance: float) -> None:
        car = body.state
        was_grounded, car.y = car.grounded, floor
        set_down_car(car, ground)
        car.y, car.grounded, car.room = car.y + clearance, was_grounded, 0.0
