"""What an aircraft can do, from its figures and the solvers' own formulas."""

import math
from functools import cached_property

import numpy as np

from sim.autopilots.airplane import FLARE_TIME, LIFT_OFF, TOUCH_SINK
from sim.physics.body import GRAVITY, SEA_LEVEL_DENSITY
from terrain.arrays import Bools, Floats, Record, Records

# Airspeeds as multiples of that of the stall: the least in a turn, and with the flaps on a final approach.
_MANOEUVRING, _APPROACH = 1.38, 1.32
# A planned turn is no steeper than this, and takes at most these shares of the bank limit, of the wing's lift
# and of the spare thrust.
_STEEPEST_BANK, _BANK_SHARE, _LIFT_SHARE, _THRUST_SHARE = 0.78, 0.65, 0.66, 0.4
# The shares of the best that a plan counts on: of the brakes, and of the steepest descent without power.
_BRAKE_SHARE, _DESCENT_SHARE = 0.8, 0.75
# Any airspeed that can be asked for.
_SPEEDS = np.arange(1.0, 300.5, 0.5)
# As in the solver.
_POWER_LAPSE = 0.7


class AirplanePerformance:
    """In air of one density, with the engines that have not failed. Gradients are through the air."""

    def __init__(self, spec: Record, engines: Records, density: float) -> None:
        self._spec, self._engines, self._density = spec, engines[~engines["failed"]], density
        self._weight = spec["mass"] * GRAVITY
        self.stall = self._speed_at(spec["lift_slope"] * spec["stall_angle"])
        landing = self._speed_at(spec["lift_slope"] * spec["stall_angle"] + spec["flap_lift"])
        # On its wheels, it may not be able to raise its nose as far as the stall.
        incidence = min(spec["ground_pitch_limit"] + spec["camber"], spec["stall_angle"])
        nose_up = self._speed_at(spec["lift_slope"] * max(incidence, 0.01) + spec["flap_lift"])
        self.lift_off = max(LIFT_OFF * landing, 1.05 * nose_up)
        self.approach = max(_APPROACH * landing, 1.2 * nose_up)
        self.slowest = max(_MANOEUVRING * self.stall, 1.1 * self.approach)

    @cached_property
    def fastest(self) -> float:
        """In level flight. It is zero if there is none."""
        return float(_SPEEDS[(self.spare_thrust(_SPEEDS) > 0) & (self.slowest <= _SPEEDS)].max(initial=0))

    def spare_thrust(self, speed: Floats | float, flaps: bool = False) -> Floats:
        """As a share of the weight, in level flight. The flaps come with the gear."""
        return self._thrust(speed) - self._drag(speed, flaps, flaps)

    def bank(self, speed: Floats | float) -> Floats:
        """The tangent of the bank of a planned turn."""
        load = np.maximum(_LIFT_SHARE * (speed / self.stall) ** 2, 1.0)
        spare = self.spare_thrust(self.climbing_speed(speed)).clip(0)
        square = np.minimum(load**2 - 1, _THRUST_SHARE * spare / self._induced(self.climbing_speed(speed)))
        steepest = math.tan(min(_STEEPEST_BANK, _BANK_SHARE * self._spec["bank_limit"]))
        return np.asarray(np.minimum(np.sqrt(square).clip(0.3), steepest))

    def radius(self, speed: Floats | float, wind: float) -> Floats:
        """Of a circle over the ground, which it has to hold with the wind behind it too."""
        return (speed + wind) ** 2 / (GRAVITY * self.bank(speed))

    def climbing_speed(self, speed: Floats | float) -> Floats:
        """It may slow down so far to climb."""
        return np.asarray(np.maximum(0.8 * speed, self.slowest))

    def climb(self, speed: Floats | float) -> Floats:
        """The steepest gradient in a turn."""
        slower = self.climbing_speed(speed)
        return self.spare_thrust(slower) - self._induced(slower) * self.bank(speed) ** 2

    def descent(self, speed: Floats | float, gear: bool) -> Floats:
        """The gradient at which it can still slow down a little, with the flaps as air brakes."""
        return _DESCENT_SHARE * self._drag(speed, True, gear)

    def take_off_run(self, headwind: float, grade: float) -> float:
        """The integral of v·dv / a. It is infinite if it never reaches its speed."""
        spec, speeds = self._spec, np.linspace(max(headwind, 0.0), max(self.lift_off, headwind), 30)
        lift = spec["lift_slope"] * spec["camber"] + spec["flap_lift"]
        drag = spec["zero_lift_drag"] + spec["flap_drag"] + spec["gear_drag"] + lift**2 / self._span_factor
        push = self._thrust(speeds) - drag / self._lift_needed(speeds) - spec["rolling_resistance"] - grade
        if push.min() <= 0:
            return math.inf
        # Raising the nose takes a second or two more.
        rotation = (self.lift_off - headwind) * (0.5 + spec["ground_pitch_limit"] / spec["pitch_rate"] * 2)
        return float(np.mean((speeds - headwind) / (GRAVITY * push)) * np.ptp(speeds) + max(rotation, 0.0))

    def braking(self, grade: float) -> float:
        """In m/s², after it has touched down."""
        friction = self._spec["rolling_resistance"] + self._spec["brake_friction"]
        return float(GRAVITY * max(_BRAKE_SHARE * friction + grade, 0.005))

    def flare(self, ground_speed: float, slope: float) -> float:
        """How far beyond its aim it touches down. Its sink dies away exponentially."""
        sink, touch = slope * ground_speed, TOUCH_SINK * self._spec["impact_speed"]
        seconds = FLARE_TIME * (math.log(max(sink / touch, 1.0)) - max(1 - touch / sink, 0.0))
        return ground_speed * (seconds + 1.0)

    @property
    def _span_factor(self) -> float:
        spec = self._spec
        return float(math.pi * spec["span_efficiency"] * spec["span"] ** 2 / spec["wing_area"])

    def _speed_at(self, coefficient: float) -> float:
        return math.sqrt(2 * self._weight / (self._density * self._spec["wing_area"] * coefficient))

    def _lift_needed(self, speed: Floats | float) -> Floats:
        """As a coefficient."""
        return np.asarray((self._speed_at(1.0) / np.maximum(speed, 1e-3)) ** 2)

    def _induced(self, speed: Floats | float) -> Floats:
        return self._lift_needed(speed) / self._span_factor

    def _drag(self, speed: Floats | float, flaps: bool, gear: bool) -> Floats:
        spec = self._spec
        fittings = spec["flap_drag"] * flaps + spec["gear_drag"] * (gear or not spec["retractable_gear"])
        return np.asarray(
            (spec["zero_lift_drag"] + fittings) / self._lift_needed(speed) + self._induced(speed)
        )

    def _thrust(self, speed: Floats | float) -> Floats:
        own = self._engines
        speeds = np.maximum(np.asarray(speed)[..., None], own["minimum_propeller_speed"])
        thrust = np.minimum(own["static_thrust"], own["propeller_efficiency"] * own["power"] / speeds)
        return np.asarray((thrust * own["axis_z"]).sum(axis=-1) / self._weight)


class HelicopterPerformance:
    """In air of one density, out of ground effect."""

    def __init__(self, craft: Record, density: float) -> None:
        self._spec, self._density, self._drag_area = craft["spec"], density, craft["drag_area"]
        self._weight = self._spec["mass"] * GRAVITY
        lapse = (density / SEA_LEVEL_DENSITY) ** _POWER_LAPSE
        self._power = self._spec["figure_of_merit"] * craft["engines"][0]["power"] * lapse

    def fastest(self, tilt: float) -> float:
        """In level flight, leaning no more than that."""
        leans = self._drag(_SPEEDS, 2) / self._weight
        return float(_SPEEDS[self._can_hold(_SPEEDS, 0.0) & (leans < math.tan(tilt))].max(initial=0))

    def climb(self, speed: float) -> float:
        """The fastest, in m/s, at an airspeed."""
        climbs = np.arange(0.0, 15.0, 0.1)
        return float(climbs[self._can_hold(speed, climbs)].max(initial=0))

    def _drag(self, speed: Floats | float, axis: int) -> Floats:
        return np.asarray(0.5 * self._density * self._drag_area[axis] * speed**2)

    def _can_hold(self, speed: Floats | float, climb: Floats | float) -> Bools:
        """Whether both the engine and the collective suffice."""
        spec, airspeed = self._spec, np.hypot(speed, climb)
        forward = self._drag(np.sqrt(airspeed * speed), 2)
        upward = self._weight + self._drag(np.sqrt(airspeed * climb), 1)
        thrust = np.hypot(forward, upward)
        inflow = (speed * forward + climb * upward) / thrust
        hover_square = 2 * self._weight / (self._density * math.pi * spec["rotor_diameter"] ** 2)
        induced = hover_square / np.sqrt(airspeed**2 + hover_square)
        most = spec["rotor_thrust"] * self._density / SEA_LEVEL_DENSITY
        has_collective = thrust + spec["heave_damping"] * spec["mass"] * inflow < most
        return np.asarray(has_collective & (thrust * (inflow + induced) < self._power))
