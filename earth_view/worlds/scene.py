"""What the page needs to draw besides the status: shots and waves."""

import math
from typing import Any

import numpy as np

from sim.core import WorldCore
from sim.weapons.system import WeaponSystem
from terrain.arrays import Record, Records


def projectile_rows(weapons: WeaponSystem, state: Record, north: float) -> dict[str, Any]:
    """Each row has a serial number, metres east, up and south of the aircraft, and the named fields."""

    def rows(records: Records, *names: str) -> list[list[float]]:
        live = records[records["serial"] > 0]
        level = (live["x"] - state.x + 1j * (live["z"] - state.z)) * np.exp(1j * north)
        columns = live["serial"], level.real, live["y"] - state.y, level.imag, *(live[name] for name in names)
        found: list[list[float]] = np.column_stack(columns).round(3).tolist()
        return found

    projectiles = weapons.projectiles
    return {
        "shots": rows(projectiles.shots, "vx", "vy", "vz", "weapon"),
        "targets": rows(projectiles.targets, "radius", "heading", "is_ring"),
        "bursts": rows(projectiles.bursts, "size"),
    }


def waves_at(world: WorldCore, x: float, z: float, north: float) -> list[tuple[float, ...]]:
    """(amplitude, wave vector east and south, frequency, phase) of each wave, here and now."""
    sin, cos, time = math.sin(north), math.cos(north), world.time
    x, z = float(x), float(z)
    return [
        (
            size,
            kx * cos - kz * sin,
            kx * sin + kz * cos,
            rate,
            (kx * x + kz * z - rate * time + phase) % math.tau,
        )
        for size, kx, kz, rate, phase in world.waves.tolist()
    ]
