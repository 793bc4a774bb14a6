"""What sets one aircraft apart from another, its controls and its status."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from sim.kinds.aircraft.weapon_specs import Weapons
from sim.specs import (
    Angle,
    FlightSpec,
    Model,
    NotNegative,
    Offset,
    Positive,
    Share,
    Signed,
    Size,
    Speed,
)
from sim.statuses import VehicleStatus
from sim.vehicle_types import VehicleType

MOST_ENGINES = 8
MOST_HIT_BOXES = 8
MAIN_ENGINE = "main"
_SOURCES = (
    "pitch roll airspeed altitude verticalSpeed rpm rotorAngle power pitchInput rollInput yawInput"
    " gearPosition flapPosition grounded"
)
_ENGINE_SOURCES = "rpm", "rotorAngle", "power", "running"


class Engine(Model):
    position: Offset
    """Of the hub."""
    thrust_axis: Offset = (0.0, 0.0, 1.0)
    power: Positive
    spool_time: Positive
    """Seconds from a standstill to full rpm."""

    @field_validator("thrust_axis")
    @classmethod
    def _check_axis(cls, axis: Offset) -> Offset:
        if not math.hypot(*axis):
            raise ValueError("should have a direction")
        return axis


class PropellerEngine(Engine):
    """What it leaves out, it takes from the airplane."""

    propeller_efficiency: Share | None = None
    static_thrust: Positive | None = None
    minimum_propeller_speed: Positive | None = None


class NamedEngine(PropellerEngine):
    id: Annotated[str, Field(pattern=r"^[\w-]+$")]


class HitBox(Model):
    """A part that can be hit, in the body frame. The wheels or skids are none."""

    centre: Offset
    size: tuple[Size, Size, Size]


class AircraftSpec(FlightSpec):
    centre_of_mass: Offset
    hit_boxes: Annotated[tuple[HitBox, ...], Field(min_length=1, max_length=MOST_HIT_BOXES)]
    rotor_speed: Positive
    """Of a propeller or rotor at full rpm, in radians per second."""
    run_down_time: Positive
    """Seconds from full rpm to a standstill."""
    reference_airspeed: Speed
    """From this airspeed on, an airplane's controls have their full effect."""
    pitch_rate: Positive
    roll_rate: Positive
    yaw_rate: Positive
    control_lag: Positive
    yaw_stability: NotNegative = 1.0
    """The rate at which the fin takes out a sideslip at the reference airspeed, per second."""
    pitch_limit: Positive | None
    bank_limit: Positive | None
    """With None it loops and rolls."""
    impact_speed: Positive
    landing_bank: Positive
    landing_dive: Positive
    """A touchdown is an impact if it sinks, banks or points down more than these three."""
    start_power: Share | None = None
    """By default, that of level flight."""

    @property
    def engines_by_id(self) -> dict[str, Engine]:
        """The engines by their ids. A single engine is `main`."""
        raise NotImplementedError

    @property
    def outline(self) -> list[tuple[float, ...]]:
        boxes = ((x.centre, x.size) for x in self.hit_boxes)
        return [(-centre[0], centre[2], size[2], size[0], centre[1] + size[1] / 2) for centre, size in boxes]


class AirplaneSpec(AircraftSpec):
    """The figures of an airplane, in SI units and radians."""

    solver: Literal["airplane"]
    span: Size
    wing_area: Positive
    engine: PropellerEngine | None = None
    engines: Annotated[tuple[NamedEngine, ...], Field(min_length=1, max_length=MOST_ENGINES)] | None = None
    propeller_efficiency: Share
    static_thrust: Positive
    """The cap on each engine's thrust."""
    minimum_propeller_speed: Positive = 1.0
    """Thrust is η·P / V, with V at least this."""
    idle_rpm: Annotated[float, Field(ge=0, lt=1)]
    yaw_inertia: Positive | None = None
    """By default that of a plate as wide and as long as the airplane."""
    thrust_yaw_damping: NotNegative = 1.2
    lift_slope: Positive
    camber: Angle
    """The wing's incidence when the nose points into the airflow."""
    stall_angle: Positive
    stall_transition_angle: Positive = 0.12
    stall_drag: NotNegative
    stall_pitch_rate: NotNegative
    stalled_authority: Share
    """The share of the controls' effect that is left in a full stall."""
    propwash_authority: Share
    """The share of the elevator's and rudder's effect that full thrust gives at a standstill."""
    zero_lift_drag: Positive
    span_efficiency: Positive
    side_force_slope: NotNegative
    gear_drag: NotNegative
    flap_drag: NotNegative
    flap_lift: NotNegative
    retractable_gear: bool
    actuator_time: Positive
    """Seconds that the gear and the flaps take to move."""
    rolling_resistance: NotNegative
    brake_friction: NotNegative
    taxi_radius: Positive
    parked_pitch: NotNegative = 0.0
    """That of a taildragger on its three wheels."""
    ground_pitch_limit: Positive

    @model_validator(mode="after")
    def _check_engines(self) -> Self:
        if (self.engine is None) == (self.engines is None):
            raise ValueError("give either engine or engines")
        ids = [engine.id for engine in self.engines or ()]
        if repeated := [name for name in ids if ids.count(name) > 1]:
            raise ValueError(f"engines: the id {repeated[0]!r} is used twice")
        return self

    @property
    def engines_by_id(self) -> dict[str, Engine]:
        return {MAIN_ENGINE: self.engine} if self.engine else {x.id: x for x in self.engines or ()}

    @property
    def breadth(self) -> float:
        return self.span


class HelicopterSpec(AircraftSpec):
    """The figures of a helicopter, in SI units and radians."""

    solver: Literal["helicopter"]
    engine: Engine
    """Its hub and axis are the main rotor's."""
    rotor_diameter: Size
    rotor_thrust: Positive
    """At full collective, at sea level and out of ground effect, if the power were there."""
    figure_of_merit: Annotated[float, Field(gt=0, le=1)]
    """The share of the engine's power that goes into the air through the rotor."""
    heave_damping: NotNegative
    """Per second: flow down through the rotor takes thrust away."""
    translational_lift: NotNegative
    translational_speed: Positive
    """Thrust gains up to that share with horizontal airspeed, and half of it at this speed."""
    drag_area: tuple[Positive, Positive, Positive]
    """Of the fuselage moving sideways, upward and forward."""
    skid_friction: NotNegative
    pitch_limit: Positive

    @property
    def engines_by_id(self) -> dict[str, Engine]:
        return {MAIN_ENGINE: self.engine}

    @property
    def breadth(self) -> float:
        return self.rotor_diameter

    @property
    def can_hover(self) -> bool:
        return True

    @property
    def stands_on_roofs(self) -> bool:
        return True


class EngineControls(Model):
    """What is left out follows the common controls."""

    power: Share | None = None
    enabled: bool | None = None


class AircraftControls(Model):
    power: Share = 0.0
    """A helicopter's collective."""
    pitch: Signed = 0.0
    roll: Signed = 0.0
    yaw: Signed = 0.0
    engine: bool = True
    gear: bool = False
    flaps: bool = False
    brake: bool | Share = False
    guns: bool = False
    engines: dict[str, EngineControls] = Field(default_factory=dict)


class AircraftType(VehicleType):
    kind: Literal["aircraft"]
    spec: Annotated[AirplaneSpec | HelicopterSpec, Field(discriminator="solver")]
    arcade: bool = False
    """It starts low, and the page gives it the observer's camera and the arcade keys."""
    weapons: Weapons | None = None
    airfield_label: str | None = None
    """A type that has one is parked on the practice airfield, and gets a button on the page."""

    @property
    def sources(self) -> list[str]:
        own = (f"engines.{name}.{source}" for name in self.spec.engines_by_id for source in _ENGINE_SOURCES)
        return [*super().sources, *_SOURCES.split(), *own]


class EngineStatus(Model):
    rpm: float
    rotor_angle: float
    running: bool
    failed: bool
    thrust: float


class WeaponsStatus(Model):
    rounds: int
    missiles: int
    score: int


class AircraftStatus(VehicleStatus):
    model: str
    airspeed: float
    altitude_agl: Annotated[float | None, Field(alias="altitudeAGL")]
    vertical_speed: float
    power: float
    engine: bool
    rpm: float
    rotor_angle: float
    engines: dict[str, EngineStatus]
    gear_down: bool
    flaps: bool
    stalled: bool
    grounded: bool
    crashed: bool
    impact: str | None
    phase: Literal["flying", "rolling", "landed", "crashed"]
    scale: float
    weapons: WeaponsStatus | None
    turning_back: bool
