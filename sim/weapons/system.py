"""One aircraft's target practice: its ammunition, and the rings and balloons that are kept ahead of it."""

import math
from collections.abc import Callable

import numpy as np

from sim.kinds.aircraft.airframe import AIRCRAFT
from sim.kinds.aircraft.specs import WeaponsStatus
from sim.kinds.aircraft.weapon_specs import Weapons
from sim.kinds.bodies import Body
from sim.physics.body import to_frame
from sim.specs import figures
from sim.weapons.projectiles import MISSILES, WEAPON, Projectiles
from terrain.arrays import Records
from terrain.errors import RefusedError
from terrain.geodesy.frame import Frame, FrameShift, turn_clockwise
from terrain.kernels.records import with_attributes
from terrain.sampling.sampler import Ground, ground_height
from terrain.sampling.solids import is_solid

_SHOTS, _RINGS, _BALLOONS = 128, 3, 9
# All in metres at full scale: the radii, the stretch ahead in which targets appear, and where they are lost.
_RING_RADIUS, _BALLOON_RADIUS = 16.0, 6.0
_NEAREST, _FARTHEST, _LOST = 450.0, 1300.0, 1700.0
# As shares of the distance: how far to a side, and how far up or down.
_SPREAD, _RISE = 0.3, 0.04
_NOBODY = np.zeros(0, with_attributes(AIRCRAFT))


class WeaponSystem:
    def __init__(self) -> None:
        self.shooter: Body | None = None
        self.projectiles = Projectiles.empty(0, 0)
        self.is_fresh = True

    def state_of(self, shooter: Body | None) -> Records:
        """Its record as an array, or an empty one of the same type."""
        return shooter.pool.states[shooter.row : shooter.row + 1] if shooter else _NOBODY

    def status(self) -> WeaponsStatus:
        rounds, missiles = (self.projectiles.weapons["rounds"] - self.projectiles.weapons["ordered"]).tolist()
        return WeaponsStatus(rounds=rounds, missiles=missiles, score=self.projectiles.tally["score"][0])

    def begin(self, shooter: Body | None) -> None:
        """With full weapons and new targets, if its type has any. The same shooter keeps its score."""
        weapons: Weapons | None = getattr(shooter and shooter.design, "weapons", None)
        score = self.projectiles.tally["score"][0] if shooter is self.shooter else 0
        serial = self.projectiles.tally["serial"][0]
        self.shooter = shooter if weapons else None
        self.projectiles = (
            Projectiles.empty(_SHOTS, _RINGS + _BALLOONS) if weapons else Projectiles.empty(0, 0)
        )
        self.projectiles.tally["score"], self.projectiles.tally["serial"] = score, serial
        self.projectiles.targets["is_ring"][:_RINGS] = True
        self.is_fresh = True
        for record, weapon in zip(
            self.projectiles.weapons, (weapons.guns, weapons.missiles) if weapons else (), strict=False
        ):
            record["spec"], record["mount_count"] = figures(weapon, WEAPON["spec"]), len(weapon.mounts)
            record["mounts"][: len(weapon.mounts)] = weapon.mounts
            record["rounds"] = record["full"] = weapon.rounds

    def order_missile(self, craft: Body | None) -> None:
        """It leaves at the next step at which its rail is ready."""
        if self.shooter is None or craft is not self.shooter:
            raise RefusedError("the player is in nothing that has weapons")
        if self.shooter.state.impact:
            raise RefusedError("a wreck cannot fire: recover first")
        missiles = self.projectiles.weapons[MISSILES]
        if missiles["ordered"] >= missiles["rounds"]:
            raise RefusedError("there are no missiles left: fly through a ring")
        missiles["ordered"] += 1

    def keep_targets(self, ground: Callable[[float, float, float], Ground | None]) -> None:
        """Replace those that are gone or far off. `ground` has the tiles of an (x, z, radius), or is None."""
        if self.shooter is None or self.shooter.state.impact:
            return
        craft, tally = self.shooter.state, self.projectiles.tally[0]
        for slot, target in enumerate(self.projectiles.targets):
            if (
                target["serial"]
                and math.hypot(target["x"] - craft.x, target["z"] - craft.z) < _LOST * craft.scale
            ):
                continue
            rng = np.random.default_rng([slot, tally["serial"]])
            ahead, right, up = rng.uniform((_NEAREST, -_SPREAD, -_RISE), (_FARTHEST, _SPREAD, _RISE)).tolist()
            if self.is_fresh and slot in (0, _RINGS):
                # The first of each lies dead ahead, so that a beginner finds out what they are for.
                ahead, right, up = _NEAREST * (1.0 if slot == 0 else 1.4), 0.0, 0.0
            elif target["is_ring"]:
                ahead += _LOST - _FARTHEST - _NEAREST / 2
            radius = (_RING_RADIUS if target["is_ring"] else _BALLOON_RADIUS) * craft.scale
            east, south = to_frame(craft.heading, ahead * craft.scale, ahead * right * craft.scale)
            x, z = craft.x + east, craft.z + south
            if (found := ground(x, z, radius)) is not None:
                tally["serial"] += 1
                y = _clear_height(found, x, craft.y + up * ahead * craft.scale, z, radius)
                heading = math.atan2(east, -south)
                self.projectiles.targets[slot] = x, y, z, radius, heading, tally["serial"], slot < _RINGS
        self.is_fresh &= not self.projectiles.targets["serial"].all()

    def carry(self, old: Frame, new: Frame) -> None:
        for records in (self.projectiles.shots, self.projectiles.targets, self.projectiles.bursts):
            for row in np.flatnonzero(records["serial"]):
                item = records[row]
                item["x"], item["z"], turn = FrameShift.between(old, new, item["x"], item["z"])
                if records is self.projectiles.shots:
                    item["vx"], item["vz"] = turn_clockwise(item["vx"], item["vz"], turn)


def _clear_height(ground: Ground, x: float, wanted: float, z: float, radius: float) -> float:
    """The lowest from `wanted` up at which a target touches nothing."""
    rim = [(x + a * radius, z + b * radius) for a in (-1, 0, 1) for b in (-1, 0, 1)]
    y = float(np.nanmax([wanted, *(ground_height(ground, a, b, math.inf)[1] + radius for a, b in rim)]))
    while is_solid(ground, (x, z), 0.0, (radius, radius), (y - radius, y + radius)):
        y += max(radius / 2, 0.5)
    return y
