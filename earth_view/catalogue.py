"""The vehicle types of a pack."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias, TypeVar

from pydantic import Field, TypeAdapter, ValidationError, ValidationInfo, field_validator, model_validator

from earth_view.models import Color, describe_errors
from earth_view.resources import PACKS
from earth_view.sounds import Sound
from sim.air.specs import AirplaneSpec, HelicopterSpec
from sim.arcade.specs import Weapons
from sim.mix import Mix
from sim.specs import BoatSpec, CarSpec, Design, Model, NotNegative, Positive, Share, WalkerSpec
from terrain.errors import InvalidInputError
from terrain.traffic.tile import LONGEST_CAR, WIDEST_CAR

_KINDS_OF_MODE = {"drive": ("car", "boat"), "fly": ("aircraft",), "boat": ("boat",)}
_SOURCES = {
    "car": "speed heading rpm throttle wheelAngle steerAngle grounded",
    "boat": "speed heading rpm throttle steeringInput headway",
    "aircraft": "speed heading pitch roll airspeed altitude verticalSpeed rpm rotorAngle power pitchInput "
    "rollInput yawInput gearPosition flapPosition grounded",
    "walker": "",
}
_ENGINE_SOURCES = "rpm", "rotorAngle", "power", "running"
_Document = TypeVar("_Document")


class Chase(Model):
    """The chase camera looks at a point `height` above the origin, from `elevation` radians up."""

    distance: Positive
    height: float
    elevation: float


class Binding(Model):
    """Sets a node's angle or opacity to `offset` + `gain` × a value, or shows it unless that is zero.

    `facing` turns its Z axis to the camera while the value is not zero.
    """

    node: str
    axis: Literal["x", "y", "z", "visible", "opacity", "facing"]
    source: str
    gain: float = 1.0
    offset: float = 0.0
    limits: tuple[float, float] | None = None
    """The stops that the result stays between."""
    lag: NotNegative = 0.0
    """The time constant with which the node follows."""
    flicker: Share = 0.0
    """The share by which the value dips at random, at full power."""

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if self.limits and self.limits[0] > self.limits[1]:
            raise ValueError("limits: the lower comes first")
        return self


class _Type(Design):
    kind: str
    model: str
    stand_in: str | None = None
    """A lighter model, to draw many of from afar."""
    chase: Chase
    bindings: tuple[Binding, ...] = ()
    sound: Sound | None = None
    """In a document, the id of one of the pack's sounds, or that with the fields in which it differs."""

    @property
    def sources(self) -> list[str]:
        """What its bindings can read."""
        return _SOURCES[self.kind].split()

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        if unknown := [each.source for each in self.bindings if each.source not in self.sources]:
            raise ValueError(
                f"bindings: unknown source {unknown[0]!r}; the sources are {', '.join(self.sources)}"
            )
        return self

    @field_validator("sound", mode="before")
    @classmethod
    def _look_up_sound(cls, given: Any, info: ValidationInfo) -> Any:
        changes = {"id": given} if isinstance(given, str) else given
        if info.context is None or not isinstance(changes, dict):
            return given
        sounds: dict[str, Sound] = info.context["sounds"]
        if (name := str(changes.get("id"))) not in sounds:
            raise ValueError(f"unknown sound {name!r}; the sounds are {', '.join(sounds)}")
        return sounds[name].model_dump() | changes


class CarType(_Type):
    kind: Literal["car"]
    spec: CarSpec


class AircraftType(_Type):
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
        return [*super().sources, *own]


class BoatType(_Type):
    kind: Literal["boat"]
    spec: BoatSpec


class WalkerType(_Type):
    kind: Literal["walker"]
    spec: WalkerSpec
    eye_height: Positive
    hip_height: Positive


VehicleType: TypeAlias = CarType | AircraftType | BoatType


class _Traffic(Model):
    """What ambient and parked cars are drawn from, with weights."""

    types: dict[str, Positive]
    colors: dict[Color, Positive]
    ferries: dict[Literal["cars", "foot"], str]


class _Manifest(Model):
    version: Literal[1]
    name: str
    defaults: dict[Literal["walk", "drive", "fly", "boat"], str]
    traffic: _Traffic


class Catalogue:
    def __init__(self, folder: Path) -> None:
        self.models = folder / "models"
        manifest = _read(folder / "pack.json", TypeAdapter(_Manifest))
        self._defaults = manifest.defaults
        adapter: TypeAdapter[VehicleType | WalkerType] = TypeAdapter(
            Annotated[VehicleType | WalkerType, Field(discriminator="kind")]
        )
        sounds = [_read(path, TypeAdapter(Sound)) for path in sorted(folder.glob("sounds/*.json"))]
        context = {"sounds": {sound.id: sound for sound in sounds}}
        documents = [_read(path, adapter, context) for path in sorted(folder.glob("types/*.json"))]
        self.types = {x.id: x for x in documents if not isinstance(x, WalkerType)}
        self.person = {x.id: x for x in documents if isinstance(x, WalkerType)}[self._defaults["walk"]]
        cars = [(self._ambient(name), weight) for name, weight in manifest.traffic.types.items()]
        self.mix = Mix(
            [((car, car.spec), weight) for car, weight in cars], [*manifest.traffic.colors.items()]
        )
        self.ferries = {kind == "cars": self._ferry(name) for kind, name in manifest.traffic.ferries.items()}
        """By whether a route carries cars."""

    def find(self, type_id: str, field: str) -> VehicleType:
        if type_id not in self.types:
            raise InvalidInputError(
                f"{field}: unknown type {type_id!r}; the types are {', '.join(self.types)}"
            )
        return self.types[type_id]

    def for_mode(self, mode: Literal["drive", "fly", "boat"], type_id: str | None) -> VehicleType:
        found = self.find(self._defaults[mode] if type_id is None else type_id, "vehicle")
        if found.kind not in _KINDS_OF_MODE[mode]:
            raise InvalidInputError(
                f"vehicle: {found.id} is of kind {found.kind}, which mode {mode} does not take"
            )
        return found

    def _ferry(self, type_id: str) -> tuple[BoatType, BoatSpec]:
        if not isinstance(boat := self.find(type_id, "traffic.ferries"), BoatType):
            raise InvalidInputError(f"traffic.ferries: {type_id} is no boat")
        return boat, boat.spec

    def _ambient(self, type_id: str) -> CarType:
        car = self.find(type_id, "traffic.types")
        if not (isinstance(car, CarType) and car.spec.length <= LONGEST_CAR and car.spec.width <= WIDEST_CAR):
            raise InvalidInputError(
                f"traffic.types: {type_id} is no car within {LONGEST_CAR} × {WIDEST_CAR} m"
            )
        return car


def _read(path: Path, adapter: TypeAdapter[_Document], context: dict[str, Any] | None = None) -> _Document:
    try:
        return adapter.validate_json(path.read_bytes(), context=context)
    except ValidationError as error:
        raise InvalidInputError(f"{path}: {describe_errors(error)}") from None


@cache
def core_catalogue() -> Catalogue:
    return Catalogue(PACKS / "core")
