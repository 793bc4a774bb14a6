"""Requests and replies, shared by Python and HTTP."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, ValidationError

from sim.specs import Model, Share
from sim.traffic.ambient import TrafficSettings
from terrain.errors import InvalidInputError

MOST_WAVES = 8
MOST_POINTS = 100_000
MOST_AVOIDED = 1000
LONGEST_STEP = 3600.0

Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=180)]
Altitude = Annotated[float, Field(ge=-500, le=15_000)]
Color = Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")]
Scale = Annotated[float, Field(ge=0.02, le=4)]
Mode = Literal["orbit", "walk", "drive", "fly", "boat"]
Camera = Literal["chase", "cockpit"]
Parsed = TypeVar("Parsed", bound=Model)


def describe_errors(error: ValidationError) -> str:
    """One line that names each field and its fault."""
    faults: dict[str, str] = {}
    for item in error.errors():
        # Members of a union add their own type's name to the path.
        field = ".".join(
            str(part) for part in item["loc"] if part not in ("bool", "constrained-float", "float")
        )
        fault = "unknown field" if item["type"] == "extra_forbidden" else item["msg"].removeprefix("Input ")
        is_value = item["type"] not in ("missing", "extra_forbidden", "json_invalid")
        faults[field or "body"] = f"{fault}, not {repr(item['input'])[:40]}" if is_value else fault
    return "; ".join(f"{field}: {fault}" for field, fault in list(faults.items())[:5])


def parse(model: type[Parsed], fields: dict[str, Any] | bytes | str) -> Parsed:
    """Validate Python arguments, or JSON, in which a number must be a number."""
    try:
        if isinstance(fields, dict):
            return model.model_validate(fields)
        return model.model_validate_json(fields, strict=True)
    except ValidationError as error:
        raise InvalidInputError(describe_errors(error)) from None


def given_fields(model: Model) -> dict[str, Any]:
    return {name: getattr(model, name) for name in model.model_fields_set}


class Point(Model):
    latitude: Latitude
    longitude: Longitude


class Home(Point):
    heading: float = 0.0


class Wave(Model):
    amplitude: Annotated[float, Field(ge=0, le=15)]
    wavelength: Annotated[float, Field(ge=0.5, le=2000)]
    direction: float = 0.0
    speed: Annotated[float, Field(ge=0, le=100)]


# Each at its deep-water speed, √(gλ / 2π).
MILD_CHOP = (
    Wave(amplitude=0.11, wavelength=17.0, direction=0.9, speed=5.15),
    Wave(amplitude=0.06, wavelength=9.3, direction=1.6, speed=3.81),
    Wave(amplitude=0.035, wavelength=5.1, direction=0.3, speed=2.82),
)

_CurrentSpeed = Annotated[float, Field(ge=-20, le=20)]
_WindSpeed = Annotated[float, Field(ge=-100, le=100)]


class Water(Model):
    waves: Annotated[tuple[Wave, ...], Field(max_length=MOST_WAVES)] = MILD_CHOP
    current: tuple[_CurrentSpeed, _CurrentSpeed] = (0.0, 0.0)


class Conditions(Model):
    water: Water = Water()
    wind: tuple[_WindSpeed, _WindSpeed] = (0.0, 0.0)


class ConditionsChange(Model):
    water: Water | None = None
    wind: tuple[_WindSpeed, _WindSpeed] | None = None


class Start(Model):
    """Where something starts. What is left out stays as it is."""

    latitude: Latitude | None = None
    longitude: Longitude | None = None
    heading: float | None = None

    def resolve(self, otherwise: Home) -> Home:
        heading = otherwise.heading if self.heading is None else self.heading
        if self.latitude is not None and self.longitude is not None:
            return Home(latitude=self.latitude, longitude=self.longitude, heading=heading)
        if self.latitude is not None or self.longitude is not None:
            raise InvalidInputError("latitude and longitude: give both or neither")
        return otherwise.model_copy(update={"heading": heading})


class ViewRequest(Start, Conditions):
    clock: Literal["realtime", "manual"] = "realtime"
    traffic: TrafficSettings | None = None
    """By default there is some in real time, and none on a manual clock."""


class ViewChange(Model):
    paused: bool


class CameraRequest(Model):
    view: Camera


class ModeRequest(Start):
    mode: Mode
    vehicle: str | None = None
    altitude: Altitude | None = None
    speed: Annotated[float, Field(ge=0, le=300)] | None = None
    power: Share | None = None
    airborne: bool | None = None
    airfield: bool | None = None
    stamp: str | None = None
    scale: Scale | None = None
    force: bool = False


class ActorRequest(Home):
    altitude: Altitude | None = None
    """Picks the level: the highest surface at or under it."""
    color: Color | None = None


class SpawnRequest(ActorRequest):
    type: str


class Circle(Point):
    radius: Annotated[float, Field(ge=0, le=2000)] = 5.0


class SpawnNearRequest(Home):
    type: str
    color: Color | None = None
    avoid: Annotated[tuple[Circle, ...], Field(max_length=MOST_AVOIDED)] = ()


class BoardRequest(Model):
    vehicle: str | None = None
    seat: str | None = None
    force: bool = False


class Behaviour(Model):
    kind: Literal["board", "alight", "walk", "idle"]
    vehicle: str | None = None
    seat: str | None = None
    latitude: Latitude | None = None
    longitude: Longitude | None = None


class WavesRequest(Model):
    points: Annotated[list[tuple[Latitude, Longitude]], Field(max_length=MOST_POINTS)]
    time: float | None = None


class FailureRequest(Model):
    failed: bool


class StepRequest(Model):
    seconds: Annotated[float, Field(ge=0, le=LONGEST_STEP)]


class NearestLane(Home):
    height: float
    width: float
    way_id: int
    distance: float
