"""A world's frame, time, conditions and bodies, as a view's snapshot and a fleet's both hold them."""

from collections import Counter
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field, ValidationInfo

from earth_view.catalogue import Catalogue
from earth_view.models import Color, Point, Scale
from earth_view.saving.columns import ANY, Columns, Range, Table
from sim.conditions import MOST_WAVES, STRONGEST_CURRENT, STRONGEST_WIND
from sim.core import Terrain, WorldCore
from sim.fleet.arguments import CONTROL_RANGES
from sim.kinds.aircraft.engines import ENGINE_FIGURES
from sim.kinds.aircraft.impacts import IMPACTS
from sim.kinds.walker.solver import MOST_WAYPOINTS
from sim.parsing import GIVEN, parse
from sim.pool import CONTROLS, Body, Kind, Pool
from sim.specs import Model
from terrain.errors import InvalidInputError, RefusedError
from terrain.geodesy.frame import FRAME_RADIUS, Frame
from water.waves import WAVE


def _check_count(count: int, info: ValidationInfo) -> int:
    """One that is read leaves room to count on, within what JavaScript holds exactly."""
    if info.context == GIVEN and count > 2**52:
        raise ValueError(f"should be at most {2**52}")
    return count


Count = Annotated[int, Field(ge=0), AfterValidator(_check_count)]
Spare = Annotated[float, Field(ge=0, lt=1)]
"""The part of a step that carries over."""

_FAR: Range = -1e8, 1e8
PLACES = dict.fromkeys("xz", (-FRAME_RADIUS, FRAME_RADIUS)) | {"y": (-2e4, 1e6)}
_BODIES = Table(
    {
        **PLACES,
        **dict.fromkeys(("contacts", "level", "floor", "abyss", "origin_y", "room_y"), PLACES["y"]),
        **dict.fromkeys(("route", "aim_x", "aim_z", "held_up", "engines.thrust"), _FAR),
        **dict.fromkeys(("qw", "qx", "qy", "qz"), (-1.001, 1.001)),
        **dict.fromkeys(
            ("engines.rpm", "engines.own_power", "gear_position", "flap_position", "shelter"), (0.0, 1.0)
        ),
        **{f"controls.{name}": limits for name, limits in CONTROL_RANGES.items()},
        **dict.fromkeys(("controls.forward", "controls.right"), (-1.0, 1.0)),
        "controls.heading": ANY,
        "ceiling": ANY,
        "waypoints": (0, MOST_WAYPOINTS),
        "impact": (0, len(IMPACTS) - 1),
    },
    derived=(
        *("spec", "radius", "box", "scale", "parts", "part_count", "engine_count", "is_helicopter"),
        *(
            "tightest",
            "drag_area",
            "hub_height",
            "yaw_inertia",
            *(f"engines.{name}" for name in ENGINE_FIGURES),
        ),
    ),
    may_be_nan=("floor", "engines.own_power"),
)
_WAVES = Table({"amplitude": (0.0, 15.0)})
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


class _SavedPool(Model):
    kind: Kind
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


def save_world(world: WorldCore) -> SavedWorld:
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
    )


def load_world(saved: SavedWorld, terrain: Terrain, catalogue: Catalogue) -> WorldCore:
    world = WorldCore(Frame(**dict(saved.frame)), terrain, current=saved.current, wind=saved.wind)
    world.steps, world.named = saved.steps, Counter(saved.named)
    world.waves = np.zeros(saved.wave_count, WAVE)
    _WAVES.read(saved.waves, world.waves, "world.waves")
    ids = [body.id for pool in saved.pools for body in pool.bodies]
    if len(set(ids)) < len(ids) or sorted(ids) != sorted(saved.order):
        raise InvalidInputError("world.order: should list each body once")
    for number, pool in enumerate(saved.pools):
        _load_pool(pool, world, catalogue, f"world.pools.{number}")
    world.bodies = {name: world.bodies[name] for name in saved.order}
    return world


def saved_type(catalogue: Catalogue, type_id: str, kind: Kind) -> Any:
    """Its figures are those of today's pack."""
    found = catalogue.person if kind == "walker" else catalogue.types.get(type_id)
    if found is None or found.kind != kind:
        raise RefusedError(f"it holds a {kind} of the type {type_id!r}, which no pack here has: add its pack")
    return found


def _save_pool(pool: Pool, world: WorldCore) -> _SavedPool:
    first = pool.bodies[0]
    return _SavedPool(
        kind=first.kind,
        asleep_at=None if world.is_awake(first) else Point(**pool.frame.anchor._asdict()),
        bodies=[
            _SavedBody(
                id=body.id,
                type=body.design.id,
                color=body.color,
                scale=body.scale,
                controls=body.controls().model_dump(mode="json", exclude_defaults=True),
            )
            for body in pool.bodies
        ],
        states=_BODIES.write(pool.states),
    )


def _load_pool(saved: _SavedPool, world: WorldCore, catalogue: Catalogue, where: str) -> None:
    pool = world.pools[saved.kind]
    if saved.asleep_at:
        anchor = dict(saved.asleep_at)
        pool = Pool(saved.kind, world.frame if anchor == world.frame.anchor._asdict() else Frame(**anchor))
    for each in saved.bodies:
        design = saved_type(catalogue, each.type, saved.kind)
        body = Body(each.id, design.spec, design, each.color)
        body.scale = each.scale
        world.admit(body, pool)
        body.write_figures()
        body.set_controls(parse(CONTROLS[saved.kind], each.controls))
    _BODIES.read(saved.states, pool.states, f"{where}.states")
