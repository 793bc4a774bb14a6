"""A world's frame, time, conditions and bodies, as a view's snapshot and a fleet's both hold them."""

from collections import Counter
from operator import not_
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field, ValidationInfo

from earth_view.catalogue import Catalogue
from earth_view.models import Color, Point, Scale
from earth_view.worlds.autopilots.autopilot import Itinerary
from earth_view.worlds.autopilots.registry import autopilot_for
from earth_view.worlds.world import EarthWorld
from sim.conditions import MOST_WAVES, STRONGEST_CURRENT, STRONGEST_WIND, Conditions
from sim.core import WorldCore
from sim.kinds.bodies import Body, Pool
from sim.kinds.registry import KINDS
from sim.parsing import parse
from sim.schema import USUAL, Columns, Schema
from sim.specs import STORED, Model
from terrain.errors import InvalidInputError, RefusedError
from terrain.geodesy.frame import Frame
from water.waves import WAVE


def _check_count(count: int, info: ValidationInfo) -> int:
    """One that is read leaves room to count on, within what JavaScript holds exactly."""
    if info.context == STORED and count > 2**52:
        raise ValueError(f"should be at most {2**52}")
    return count


# As a column of zeros is, so that what an earlier version wrote keeps its checksum.
OMITTED_IF_EMPTY = Field(exclude_if=not_)
Count = Annotated[int, Field(ge=0), AfterValidator(_check_count)]
Spare = Annotated[float, Field(ge=0, lt=1)]
"""The part of a step that carries over."""

_WAVES = Schema({"amplitude": (0.0, 15.0), "kx kz frequency phase": USUAL})
# A turn of the frame can put all of a vector on one axis.
_Current = Annotated[float, Field(ge=-2 * STRONGEST_CURRENT, le=2 * STRONGEST_CURRENT)]
_Wind = Annotated[float, Field(ge=-2 * STRONGEST_WIND, le=2 * STRONGEST_WIND)]


class _SavedBody(Model):
    id: str
    type: str
    color: Color | None
    scale: Scale
    controls: dict[str, Any]
    """Those that are not at their defaults."""
    right_hand_drive: Annotated[bool, OMITTED_IF_EMPTY] = False


class _SavedPool(Model):
    kind: str
    asleep_at: Point | None
    """The anchor of its own frame."""
    bodies: list[_SavedBody]
    states: Columns


class SavedWorld(Model):
    steps: Count
    frame: Point
    current: tuple[_Current, _Current]
    wind: tuple[_Wind, _Wind]
    wave_count: Annotated[int, Field(ge=0, le=MOST_WAVES)]
    waves: Columns
    named: dict[str, Count]
    order: list[str]
    """Of all bodies, by when they were added."""
    pools: list[_SavedPool]
    trips: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """By the id of each body whose autopilot is engaged, in that autopilot's own form."""
    itineraries: dict[str, Itinerary] = Field(default_factory=dict)
    """What each of them was told."""


def save_world(world: EarthWorld) -> SavedWorld:
    pools = dict.fromkeys(body.pool for body in world.bodies.values())
    return SavedWorld(
        steps=world.steps,
        frame=Point(**world.frame.anchor._asdict()),
        current=world.current,
        wind=world.wind,
        wave_count=len(world.waves),
        waves=_WAVES.write(world.waves),
        named=dict(world.named),
        order=list(world.bodies),
        pools=[_save_pool(pool, world) for pool in pools],
        trips={body.id: world.autopilots[body.kind.name].save(body) for body in world.pilots},
        itineraries={body.id: x.itinerary for body, x in world.engagements.items()},
    )


def load_world(saved: SavedWorld, conditions: Conditions, spare: float, like: EarthWorld) -> EarthWorld:
    world = like.blank(saved.frame.position, conditions)
    world.stepper.steps, world.spare, world.named = saved.steps, spare, Counter(saved.named)
    world.current, world.wind = saved.current, saved.wind
    world.waves = np.zeros(saved.wave_count, WAVE)
    _WAVES.read(saved.waves, world.waves, "world.waves")
    ids = [body.id for pool in saved.pools for body in pool.bodies]
    if len(set(ids)) < len(ids) or sorted(ids) != sorted(saved.order):
        raise InvalidInputError("world.order: should list each body once")
    for number, pool in enumerate(saved.pools):
        _load_pool(pool, world, f"world.pools.{number}")
    world.bodies = {name: world.bodies[name] for name in saved.order}
    return world


def load_trips(saved: SavedWorld, world: EarthWorld) -> None:
    """After the traffic, in whose right of way cars take part."""
    for name, trip in saved.trips.items():
        if (body := world.bodies.get(name)) is None:
            raise InvalidInputError(f"world.trips: no vehicle has the id {name[:40]!r}")
        autopilot = autopilot_for(world, body)
        autopilot.warm_up(body)
        autopilot.load(body, trip)
        world.pilots[body] = autopilot
        if name in saved.itineraries:
            world.note_itinerary(body, saved.itineraries[name])


def fits_its_id(body: Body, world: EarthWorld) -> bool:
    """Whether no later body will get its id, and its bay is empty if it is parked."""
    prefix, _, number = body.id.rpartition("-")
    is_to_come = (
        prefix not in ("parked", "") and number.isdecimal() and int(number[:18]) > world.named[prefix]
    )
    return not is_to_come and (
        not body.state.parked or (prefix == "parked" and body.id in world.parking.absent)
    )


def saved_type(catalogue: Catalogue, type_id: str, kind: str) -> Any:
    """Its figures are those of today's pack."""
    found = catalogue.types.get(type_id) if KINDS[kind].is_vehicle else catalogue.person
    if found is None or found.kind != kind:
        raise RefusedError(f"it holds a {kind} of the type {type_id!r}, which no pack here has: add its pack")
    return found


def _save_pool(pool: Pool, world: WorldCore) -> _SavedPool:
    first = pool.bodies[0]
    return _SavedPool(
        kind=first.kind.name,
        asleep_at=None if world.is_awake(first) else Point(**pool.frame.anchor._asdict()),
        bodies=[
            _SavedBody(
                id=body.id,
                type=body.design.id,
                color=body.color,
                scale=body.scale,
                right_hand_drive=body.is_right_hand_drive,
                controls=body.given_controls.model_dump(mode="json", exclude_defaults=True),
            )
            for body in pool.bodies
        ],
        states=pool.kind.schema.write(pool.states),
    )


def _load_pool(saved: _SavedPool, world: EarthWorld, where: str) -> None:
    if saved.kind not in KINDS:
        raise RefusedError(f"it holds the kind {saved.kind[:40]!r}, which this program has not registered")
    pool = world.pool_of(kind := KINDS[saved.kind])
    if saved.asleep_at:
        is_here = saved.asleep_at.position == world.frame.anchor
        pool = Pool(kind, world.frame if is_here else Frame(**dict(saved.asleep_at)))
    for each in saved.bodies:
        design = saved_type(world.catalogue, each.type, saved.kind)
        body = Body(each.id, kind, design.spec, design, each.color)
        body.scale = each.scale
        body.is_right_hand_drive = each.right_hand_drive and design.can_change_sides
        world.admit(body, pool)
        body.build()
        body.set_controls(parse(kind.controls, each.controls, stored=True))
    kind.schema.read(saved.states, pool.states, f"{where}.states")
