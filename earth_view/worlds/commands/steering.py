"""The small, frequent changes, which a recording holds one by one."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from earth_view.worlds.commands.command import Access, Command
from earth_view.worlds.commands.vehicles import find_vehicle
from earth_view.worlds.players import Player
from earth_view.worlds.world import EarthWorld
from sim.conditions import Conditions, Water, WindSpeed
from sim.fleet.arguments import split_controls
from sim.kinds.bodies import Body
from sim.parsing import given_fields, parse
from sim.people.goals import assign
from sim.specs import Model
from terrain.errors import RefusedError
from water.waves import wave_train


class SetControls(Command):
    access: ClassVar[Access] = "anyone"
    is_light: ClassVar[bool] = True
    vehicle: str | None = None
    """By default, what the player steers."""
    changes: Any
    """A dictionary or JSON. Only the body's kind can validate it."""

    @property
    def subjects(self) -> Sequence[str | None]:
        return [self.vehicle]

    def run(self, world: EarthWorld, player: Player) -> Model:
        named = None if self.vehicle is None else find_vehicle(world, self.vehicle)
        with world.lock:
            body = named or player.require_steering().body
            return self.apply(world.commons.region_of(body), body)

    def apply(self, world: EarthWorld, body: Body) -> Model:
        parsed = parse(body.kind.controls, self.changes)
        given = given_fields(parsed)
        if given.get("guns") and body is not world.weapons.shooter:
            raise RefusedError(f"guns: the {body.design.label} has none that the player can fire")
        if not body.kind.is_vehicle and (given.get("forward") or given.get("right")):
            assign(world.people, world.people.by_id[body.id], None)
        if given:
            world.take_over(body)
        body.kind.steer(body, given)
        world.hooks.note_input("controls", body.id, parsed.model_dump(mode="json", exclude_unset=True))
        return body.controls()


class SetBatchControls(Command):
    """Each control is one value, or one for each vehicle. A kind that lacks it passes it over."""

    access: ClassVar[Access] = "anyone"
    is_light: ClassVar[bool] = True
    ids: list[str]
    controls: dict[str, Any]

    @property
    def subjects(self) -> Sequence[str | None]:
        return self.ids

    def run(self, world: EarthWorld, player: Player) -> None:
        bodies = [find_vehicle(world, name) for name in self.ids]
        kinds = dict.fromkeys(body.kind for body in bodies)
        groups = {kind: np.flatnonzero([body.kind is kind for body in bodies]) for kind in kinds}
        values = split_controls(self.controls, len(bodies), groups)
        with world.lock:
            homes = [world.commons.region_of(body) for body in bodies]
            for kind, places in groups.items():
                columns = {name: np.resize(x, len(places)).tolist() for name, x in values[kind].items()}
                for row, place in enumerate(places.tolist() if columns else ()):
                    changes = {name: column[row] for name, column in columns.items()}
                    SetControls(changes=changes).apply(homes[place], bodies[place])


class LetGo(Command):
    access: ClassVar[Access] = "anyone"
    is_light: ClassVar[bool] = True

    def run(self, world: EarthWorld, player: Player) -> Model:
        with world.lock:
            body = player.require_steering().body
            if body in player.world.pilots:
                return body.controls()
            return SetControls(changes=dict(body.kind.hands_off)).apply(player.world, body)


class SetConditions(Command):
    """What is left out keeps its value, also within `water`."""

    water: Water | None = None
    wind: tuple[WindSpeed, WindSpeed] | None = None

    def run(self, world: EarthWorld, player: Player) -> Conditions:
        with world.lock:
            old, water = world.conditions, given_fields(self.water) if self.water else {}
            new = Conditions(water=old.water.model_copy(update=water), wind=self.wind or old.wind)
            for region in world.commons.regions:
                region.conditions, region.wind = new, self.wind or region.wind
                if new.water.waves != old.water.waves:
                    region.waves = wave_train(new.water.waves)
                if "current" in water:
                    region.current = new.water.current
            world.commons.notices += 1
            world.hooks.note_input("conditions", None, self.model_dump(mode="json", exclude_unset=True))
            return new


class FireMissile(Command):
    access: ClassVar[Access] = "anyone"
    is_light: ClassVar[bool] = True

    def run(self, world: EarthWorld, player: Player) -> None:
        with world.lock:
            world.weapons.order_missile(player.person.body if player.person else None)
            world.hooks.note_input("missile", None, {})
