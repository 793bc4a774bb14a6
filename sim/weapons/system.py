"""One aircraft's target practice: its ammunition, and the rings and balloons that are kept ahead of it."""

import math
from collections.abc import Callable

import numpy as np

from sim.physics.body import to_frame
from sim.pool import Body
from sim.specs import figures
from sim.weapons.projectiles import MISSILES, WEAPON, Projectiles
from sim.weapons.specs import Weapons
from terrain.errors import RefusedError
from terrain.geodesy.frame import Frame, FrameShift, turn_clockwise
from terrain.sampling.sampler import Ground, ground_height
from terrain.sampling.solids import is_solid

_SHOTS, _RINGS, _BALLOONS = 128, 3, 9
# All in metres at full scale: the radii, the stretch ahead in which targets appear, and where they are lost.
_RING_RADIUS, _BALLOON_RADIUS = 16.0, 6.0
_NEAREST, _FARTHEST, _LOST = 450.0, 1300.0, 1700.0
# As shares of the distance: how far to a side, and how far up or down.
_SPREAD, _RISE = 0.3, 0.04


class WeaponSystem:
    def __init__(self) -> None:
        self.shooter: Body | None = None
        self.gallery = Projectiles.empty(0, 0)
        self.is_fresh = True

    def begin(self, shooter: Body | None, weapons: Weapons | None) -> None:
        """With full weapons and new targets. The same shooter keeps its score."""
        score = self.gallery.tally["score"][0] if shooter is self.shooter else 0
        serial = self.gallery.tally["serial"][0]
        self.shooter = shooter if weapons else None
        self.gallery = Projectiles.empty(_SHOTS, _RINGS + _BALLOONS) if weapons else Projectiles.empty(0, 0)
        self.gallery.tally["score"], self.gallery.tally["serial"] = score, serial
        self.gallery.targets["is_ring"][:_RINGS] = True
        self.is_fresh = True
        for record, weapon in zip(
            self.gallery.weapons, (weapons.guns, weapons.missiles) if weapons else (), strict=False
        ):
            record["spec"], record["mount_count"] = figures(weapon, WEAPON["spec"]), len(weapon.mounts)
            record["mounts"][: len(weapon.mounts)] = weapon.mounts
            record["rounds"] = record["full"] = weapon.rounds

    def order_missile(self) -> None:
        """It leaves at the next step at which its rail is ready."""
        if self.shooter is None:
            raise RefusedError("the player is in nothing that has weapons")
        if self.shooter.state.impact:
            raise RefusedError("a wreck cannot fire: recover first")
        missiles = self.gallery.weapons[MISSILES]
        if missiles["ordered"] >= missiles["rounds"]:
            raise RefusedError("there are no missiles left: fly through a ring")
        missiles["ordered"] += 1

    def keep_targets(self, ground: Callable[[float, float, float], Ground | None]) -> None:
        """Replace those that are gone or far off. `ground` has the tiles of an (x, z, radius), or is None."""
        if self.shooter is None or self.shooter.state.impact:
            return
        craft, tally = self.shooter.state, self.gallery.tally[0]
        for slot, target in enumerate(self.gallery.targets):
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
                self.gallery.targets[slot] = (
                    x,
                    y,
                    z,
                    radius,
                    math.atan2(east, -south),
                    tally["serial"],
                    slot < _RINGS,
                )
        self.is_fresh &= not self.gallery.targets["serial"].all()

    def carry(self, old: Frame, new: Frame) -> None:
        for records in (self.gallery.shots, self.gallery.targets, self.gallery.bursts):
            for row in np.flatnonzero(records["serial"]):
                item = records[row]
                item["x"], item["z"], turn = FrameShift.between(old, new, item["x"], item["z"])
                if records is self.gallery.shots:
                    item["vx"], item["vz"] = turn_clockwise(item["vx"], item["vz"], turn)


def _clear_height(ground: Ground, x: float, wanted: float, z: float, radius: float) -> float:
    """The lowest from `wanted` up at which a target touches nothing."""
    rim = [(x + a * radius, z + b * radius) for a in (-1, 0, 1) for b in (-1, 0, 1)]
    y = float(np.nanmax([wanted, *(ground_height(ground, a, b, math.inf)[1] + radius for a, b in rim)]))
    while is_solid(ground, (x, z), 0.0, (radius, radius), (y - radius, y + radius)):
        y += max(radius / 2, 0.5)
    return y
