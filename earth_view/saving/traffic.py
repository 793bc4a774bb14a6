"""Ambient cars, pedestrians and ferries in a snapshot."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from earth_view.models import Color, Point
from earth_view.saving.bodies import OMITTED_IF_EMPTY, Count, saved_type
from earth_view.saving.pedestrians import SavedPedestrians, load_pedestrians, save_pedestrians
from earth_view.saving.railway import SavedRailway, load_railway, save_railway
from earth_view.worlds.world import EarthWorld
from sim.ferries import Course, Departure, Voyage
from sim.kinds.boat.specs import BoatSpec
from sim.parsing import parse
from sim.schema import COUNT, FAR, FLAG, HEIGHT, MOTION, SIGNED, USUAL, Columns, Schema
from sim.specs import Latitude, Longitude, Model
from sim.traffic.ambient import TrafficSettings
from sim.traffic.claims import AMBIENT, RING
from sim.traffic.detours import lay_detour
from sim.traffic.mix import Appearance
from sim.traffic.network import find_nodes
from terrain.errors import InvalidInputError
from terrain.sampling.boxes import SLAB
from terrain.sampling.resident_tiles import TILES_ACROSS
from terrain.sampling.traffic_tile import LONGEST_CAR

TileKey = Annotated[int, Field(ge=0, lt=TILES_ACROSS**2)]
MOST_TILES = 100_000
ManyTileKeys = Annotated[list[TileKey], Field(max_length=MOST_TILES)]
# The widest traffic of one player at 85° needs this many.
TileKeys = Annotated[list[TileKey], Field(max_length=4096)]
_Line = Annotated[list[tuple[Latitude, Longitude]], Field(min_length=2)]

_CARS = MOTION.plus(
    {
        "along limit serial tail clear head waited last_line": COUNT,
        "length width height": (0.0, 2 * LONGEST_CAR),
        "speed": (0.0, 200.0),
        "haste": USUAL,
        "whim": (0, 2**31),
        "is_watchful is_impatient is_held": FLAG,
    },
    fields={"haste": "speed_factor", "whim": "turn_seed"},
)
# A node goes by its key, since its number changes with the tiles.
_DETOUR_FIELDS = ("aside", "yaw", "sweep")
_CLAIM = np.dtype([("key", "i8"), ("along", "f8"), ("order", "i8"), *((x, "f4") for x in _DETOUR_FIELDS)])
_CLAIMS = Schema(
    {"key": (-(2**63), 2**63 - 1), "along order": COUNT, "aside yaw": (-10.0, 10.0), "sweep": (0.0, 10.0)}
)
_BOXES = Schema({"x z": FAR, "sin cos": SIGNED, "half_length half_width": (0.0, 500.0), "bottom top": HEIGHT})


class SavedTraffic(Model):
    settings: dict[str, Any]
    seed: Annotated[str, Field(pattern=r"^\d{1,19}$")]
    """As text, which JavaScript does not round."""
    tiles: ManyTileKeys
    is_fresh: bool
    made: Count
    claimed: Count
    looks: list[tuple[Count, str, Color]]
    """The slot, type and colour of each car."""
    cars: Columns
    claims: Columns
    abandoned: Annotated[list[Columns], OMITTED_IF_EMPTY] = Field(default=[], max_length=100_000)
    """The box of each vehicle that the cars pass."""
    pedestrians: Annotated[SavedPedestrians | None, OMITTED_IF_EMPTY] = None


class _SavedVoyage(Model):
    boat: str
    track: _Line
    since: float
    is_moored: bool
    is_astern: bool
    turns_after: float
    wedgings: Count


class _SavedStart(Model):
    type: str
    track: _Line
    along: float


class SavedFerries(Model):
    voyages: list[_SavedVoyage]
    searched_at: Point | None
    starts: list[_SavedStart]
    next_try: float
    is_fresh: bool


class SavedStreets(Model):
    absent: list[str]
    """The parked cars that have left their bays, or are full vehicles."""
    traffic: SavedTraffic
    ferries: SavedFerries
    railway: Annotated[SavedRailway | None, OMITTED_IF_EMPTY] = None


def save_streets(world: EarthWorld, *, with_cars: bool = True) -> SavedStreets:
    """Without its ambient cars, which are most of a world's bytes, the traffic starts afresh."""
    absent = sorted(world.parking.absent)
    traffic, railway = _save_traffic(world, with_cars), save_railway(world, with_cars)
    return SavedStreets(absent=absent, traffic=traffic, ferries=_save_ferries(world), railway=railway)


def load_streets(saved: SavedStreets, world: EarthWorld) -> None:
    world.parking.absent = set(saved.absent)
    _load_traffic(saved.traffic, world)
    _load_ferries(saved.ferries, world)
    if saved.railway:
        load_railway(saved.railway, world)


def _save_traffic(world: EarthWorld, with_cars: bool) -> SavedTraffic:
    traffic = world.traffic
    roads, slots = traffic.roads, traffic.slots[: None if with_cars else 0]
    held = roads.claims[_held(slots, roads.cars[slots])]
    claims = np.zeros(len(held), _CLAIM)
    claims["key"], claims["along"] = roads.network.nodes["key"][held["node"]], held["along"]
    claims["order"] = held["order"]
    for name in _DETOUR_FIELDS:
        claims[name] = np.where(held["sweep"] > 0, held[name], 0.0)
    return SavedTraffic(
        settings=traffic.settings.model_dump(
            exclude={"seed", "trains"} if traffic.settings.trains else {"seed"}, exclude_none=True
        ),
        seed=str(traffic.settings.seed),
        tiles=sorted(traffic.tiles),
        is_fresh=traffic.is_fresh or not with_cars,
        made=traffic.made,
        claimed=int(roads.tally[0]),
        looks=[(slot, traffic.looks[slot].design.id, traffic.looks[slot].color) for slot in slots.tolist()],
        cars=_CARS.write(roads.cars[slots]),
        claims=_CLAIMS.write(claims),
        abandoned=[_BOXES.write(box) for box in roads.abandoned.boxes[:, None]],
        pedestrians=save_pedestrians(traffic) if with_cars else None,
    )


def _load_traffic(saved: SavedTraffic, world: EarthWorld) -> None:
    traffic = world.traffic
    traffic.use(world.streamer.wait_for_traffic(set(saved.tiles)), world.frame)
    traffic.start_over(parse(TrafficSettings, saved.settings | {"seed": int(saved.seed)}))
    traffic.is_fresh, traffic.made, roads = saved.is_fresh, saved.made, traffic.roads
    slots, cars = np.array([slot for slot, _, _ in saved.looks], int), np.zeros(len(saved.looks), AMBIENT)
    _CARS.read(saved.cars, cars, "traffic.cars")
    is_ordered = (cars["tail"] <= cars["clear"]) & (cars["clear"] <= cars["head"])
    is_sound = is_ordered & (cars["head"] - cars["tail"] < RING) & (slots < len(roads.cars))
    if not is_sound.all() or (np.diff(slots) <= 0).any():
        raise InvalidInputError("traffic.cars: their slots or claims are out of order")
    held = _held(slots, cars)
    claims = np.zeros(len(held), _CLAIM)
    _CLAIMS.read(saved.claims, claims, "traffic.claims")
    nodes = find_nodes(roads.network.nodes, claims["key"])
    roads.cars[slots], roads.tally[0] = cars, saved.claimed
    roads.claims["node"][held] = nodes
    for name in ("along", "order", *_DETOUR_FIELDS):
        roads.claims[name][held] = claims[name]
    # An ambient car whose lane the map no longer has leaves, as it does when the tiles change.
    roads.cars["serial"][held[nodes < 0] // RING] = 0
    for slot in traffic.slots.tolist():
        lay_detour(roads, slot)
    boxes = np.zeros(len(saved.abandoned), SLAB)
    for columns, box in zip(saved.abandoned, boxes[:, None], strict=True):
        _BOXES.read(columns, box, "traffic.abandoned")
    traffic.avoid_vehicles(boxes)
    if saved.pedestrians:
        load_pedestrians(saved.pedestrians, traffic)
    for slot, type_id, color in saved.looks:
        design = saved_type(world.catalogue, type_id, "car")
        traffic.looks[slot] = Appearance(design, design.spec, color)


def _save_ferries(world: EarthWorld) -> SavedFerries:
    service = world.ferry_service
    return SavedFerries(
        voyages=[
            _SavedVoyage(**vars(voyage) | {"boat": boat.id, "track": voyage.track.positions.tolist()})
            for boat, voyage in world.ferries.voyages.items()
            if world.bodies.get(boat.id) is boat
        ],
        searched_at=Point(**service.search[0]._asdict()) if service.search else None,
        starts=[
            _SavedStart(type=start.design.id, track=start.track.positions.tolist(), along=start.along)
            for start in service.starts
            if start.track.frame is world.frame
        ],
        next_try=service.next_try,
        is_fresh=service.is_fresh,
    )


def _load_ferries(saved: SavedFerries, world: EarthWorld) -> None:
    service = world.ferry_service
    for voyage in saved.voyages:
        fields: dict[str, Any] = dict(voyage) | {"track": Course(np.array(voyage.track), world.frame)}
        boat = world.bodies.get(fields.pop("boat"))
        if boat is None or not isinstance(boat.spec, BoatSpec):
            raise InvalidInputError(f"ferries.voyages: no boat has the id {voyage.boat!r}")
        world.ferries.voyages[boat] = Voyage(**fields)
    if saved.searched_at:
        service.search_from(saved.searched_at.position)
    for start in saved.starts:
        design = saved_type(world.catalogue, start.type, "boat")
        service.starts.append(
            Departure(Course(np.array(start.track), world.frame), start.along, design, design.spec)
        )
    service.next_try, service.is_fresh = saved.next_try, saved.is_fresh


def _held(slots: Any, cars: Any) -> Any:
    """Where the claims that these cars hold are, one car after the other."""
    counts = cars["head"] + 1 - cars["tail"]
    numbers = np.arange(counts.sum()) + np.repeat(cars["tail"] - (np.cumsum(counts) - counts), counts)
    return np.repeat(slots, counts) * RING + numbers % RING
