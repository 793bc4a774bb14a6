"""The descriptor of airplanes and helicopters, which share one record."""

import inspect
import math
from collections.abc import Callable
from typing import Any, ClassVar

from sim.kinds.aircraft import solver, specs
from sim.kinds.aircraft.airframe import AIRCRAFT, build_airframe, set_attitude
from sim.kinds.aircraft.engines import is_running, lever_of, set_engine_controls
from sim.kinds.aircraft.impacts import IMPACTS, crash
from sim.kinds.aircraft.specs import AircraftControls, AircraftSpec, EngineStatus
from sim.kinds.bodies import Body
from sim.kinds.kind import Controls, Kind
from sim.physics.body import StepContext
from sim.physics.rotation import Quaternion, from_angles
from sim.schema import ANY, BODY_SCHEMA, FAR, FLAG, HEIGHT, SHARE, SIGNED, USUAL
from terrain.arrays import Record
from terrain.geodesy.frame import Frame
from terrain.sampling.resident_tiles import ResidentTiles
from terrain.sampling.sampler import Ground

# On changed ground it keeps its altitude, unless that leaves less clearance than it had, up to these metres.
_CLEARANCE = 30.0

# As plain Python, since handing a large record to a kernel takes far longer than they do.
_is_running, _lever_of = inspect.unwrap(is_running), inspect.unwrap(lever_of)


class Aircraft(Kind):
    document, status, controls, state = specs.AircraftType, specs.AircraftStatus, AircraftControls, AIRCRAFT
    name, medium, specs = "aircraft", "air", (specs.AirplaneSpec, specs.HelicopterSpec)
    step, place_boxes = solver.step_aircraft, solver.place_hit_boxes
    is_resting, react = solver.is_aircraft_resting, solver.crash_if_struck
    hands_off: ClassVar[Controls] = {"pitch": 0.0, "roll": 0.0, "yaw": 0.0, "guns": False}
    unattended, attended = {"power": 0.0, "brake": True, "engine": False}, {"brake": False}
    player_controls, floor_field = ("guns",), "floor"
    schema = BODY_SCHEMA.plus(
        {
            "qw qx qy qz": (-1.001, 1.001),
            "pitch_rate roll_rate yaw_rate thrust_yaw_rate airspeed rise_ahead rise_right load": USUAL,
            "turn_speed wind_x wind_z looked_ahead engines.rotor_angle": USUAL,
            "floor abyss origin_y": HEIGHT,
            "ceiling": ANY,
            "gear_position flap_position engines.own_power engines.rpm": SHARE,
            "engines.thrust": FAR,
            "impact": (0, len(IMPACTS) - 1),
            "stalled turning_back has_looked engines.enabled engines.failed": FLAG,
            "controls.pitch controls.roll controls.yaw": SIGNED,
            "controls.power controls.brake controls.engine controls.gear controls.flaps controls.guns": SHARE,
        },
        may_be_nan=("floor", "engines.own_power"),
    )

    def build(self, body: Body) -> None:
        build_airframe(body.state, _spec(body), body.scale)

    def renew(self, body: Body, old: Record) -> None:
        body.state.engines["failed"] = old["engines"]["failed"]

    def start(self, body: Body, around: StepContext, time: float, airspeed: float | None) -> None:
        craft, power = body.state, _spec(body).start_power
        if airspeed is None:
            body.control(engine=False, gear=True, brake=True)
            solver.set_down_aircraft(craft, around.ground)
        else:
            solver.trim_aircraft(craft, around, time, float(airspeed))
            power = float(craft.controls.power) if power is None else power
            body.set_controls(AircraftControls(power=power, gear=bool(craft.gear_position)))

    def write_controls(self, body: Body, controls: AircraftControls) -> None:
        set_engine_controls(body.state, _spec(body), controls)

    def engines(self, body: Body) -> dict[str, Record]:
        engines = body.state.engines
        return {name: engines[i] for i, name in enumerate(_spec(body).engines_by_id)}

    def describe(self, body: Body, tiles: ResidentTiles, heading: float) -> dict[str, Any]:
        craft, controls = body.state, body.state.controls
        engines = {
            name: EngineStatus(
                rpm=own.rpm,
                rotor_angle=own.rotor_angle,
                thrust=own.thrust,
                running=_is_running(craft, own),
                failed=bool(own.failed),
            )
            for name, own in self.engines(body).items()
        }
        on_ground = "rolling" if craft.vx or craft.vz else "landed"
        return super().describe(body, tiles, heading) | {
            "model": body.design.id,
            "airspeed": craft.airspeed,
            "altitude_agl": None if math.isnan(craft.floor) else craft.y - craft.floor,
            "vertical_speed": craft.vy,
            "power": controls.power,
            "engine": any(engine.running for engine in engines.values()),
            "rpm": max(engine.rpm for engine in engines.values()),
            "rotor_angle": craft.engines[0].rotor_angle,
            "engines": engines,
            "gear_down": bool(craft.gear_position == 1),
            "flaps": bool(controls.flaps and not craft.is_helicopter),
            **{name: bool(craft[name]) for name in ("stalled", "grounded", "turning_back")},
            "crashed": bool(craft.impact),
            "impact": IMPACTS[craft.impact],
            "phase": "crashed" if craft.impact else on_ground if craft.grounded else "flying",
            "scale": body.scale,
            "weapons": None,
        }

    def columns(self, read: Callable[[str], Any]) -> dict[str, Any]:
        own = {"altitude_agl": read("y") - read("floor"), "crashed": read("impact") != 0}
        return super().columns(read) | own | {name: read(name) for name in ("airspeed", "stalled")}

    def parts(self, body: Body) -> dict[str, float]:
        craft, controls = body.state, body.state.controls
        found = {
            "grounded": int(craft.grounded and not craft.impact),
            "rpm": max(craft.engines["rpm"].tolist()),
            "rotorAngle": craft.engines[0].rotor_angle,
            "power": controls.power,
            "scale": body.scale,
            "altitude": craft.y,
            "heading": craft.heading + body.north,
            **{name: craft[name] for name in ("airspeed", "pitch", "roll")},
            "verticalSpeed": craft.vy,
            "gearPosition": craft.gear_position,
            "flapPosition": craft.flap_position,
            **{f"{name}Input": controls[name] for name in ("pitch", "roll", "yaw")},
        }
        for name, engine in self.engines(body).items():
            found[f"engines.{name}.rpm"] = engine.rpm
            found[f"engines.{name}.rotorAngle"] = engine.rotor_angle
            found[f"engines.{name}.power"] = _lever_of(engine, controls.power)
            found[f"engines.{name}.running"] = int(_is_running(craft, engine))
        return found

    def why_not_shut_down(self, body: Body) -> str | None:
        engines, label = self.engines(body), body.design.label
        if running := [name for name, engine in engines.items() if is_running(body.state, engine)]:
            which = "engine" if len(engines) == 1 else f"engine {running[0]}"
            return f"the {label}'s {which} is running: shut it down first"
        if any(engine.rpm for engine in engines.values()):
            rotor = "rotor" if body.state.is_helicopter else "propeller"
            return f"the {label}'s {rotor} is still turning: wait until it stops"
        return None

    def impact(self, state: Record) -> int:
        return int(state.impact)

    def carry(self, state: Record, old: Frame, new: Frame) -> None:
        set_attitude(state, from_angles(state.heading, state.pitch, state.roll))

    def pose(self, state: Record, attitude: Quaternion, impact: int) -> None:
        set_attitude(state, attitude)
        state.impact = impact
        if impact:
            crash(state, impact)

    def settle(self, body: Body, ground: Ground, floor: float, clearance: float) -> None:
        craft, lowest = body.state, floor + min(clearance, _CLEARANCE * body.scale)
        y = floor + clearance if craft.grounded else max(craft.y, lowest)
        craft.origin_y += y - craft.y
        craft.y, craft.floor, craft.looked_ahead = y, floor, 0.0
        if craft.grounded and not (craft.impact or craft.vx or craft.vz):
            solver.set_down_aircraft(craft, ground)

    def warm_up(self, body: Body, around: StepContext) -> None:
        crash(body.state, 0)
        self.parts(body)


def _spec(body: Body) -> AircraftSpec:
    assert isinstance(body.spec, AircraftSpec)
    return body.spec
