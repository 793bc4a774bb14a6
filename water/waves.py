"""Waves: a sum of sines that the solvers and the page's shader both evaluate."""

import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from terrain.arrays import Floats, Record, Records
from terrain.geodesy.frame import FrameShift, turn_clockwise
from terrain.kernels.jit import kernel
from terrain.kernels.records import with_attributes

# The wave vector in radians per metre, the frequency in radians per second.
WAVE = with_attributes(
    np.dtype([(x, "f8") for x in ("amplitude", "kx", "kz", "frequency", "phase")], align=True)
)


class WaveSpec(Protocol):
    @property
    def amplitude(self) -> float: ...
    @property
    def wavelength(self) -> float: ...
    @property
    def direction(self) -> float: ...
    @property
    def speed(self) -> float: ...


def wave_train(specs: Sequence[WaveSpec]) -> Records:
    """A wave of direction d travels along (sin d, cos d) in X and Z, so zero is south."""
    waves = np.zeros(len(specs), WAVE)
    for wave, spec in zip(waves, specs, strict=True):
        number = math.tau / spec.wavelength
        wave.amplitude, wave.frequency = spec.amplitude, number * spec.speed
        wave.kx, wave.kz = number * math.sin(spec.direction), number * math.cos(spec.direction)
    return waves


@kernel
def wave_phase(wave: Record, x: float, z: float, time: float) -> float:
    return float(wave.kx * x + wave.kz * z - wave.frequency * time + wave.phase)


def wave_heights(waves: Records, x: Floats, z: Floats, time: Floats | float) -> Floats:
    """Metres above the mean level."""
    x, z, time = (values[..., None] for values in np.broadcast_arrays(x, z, time))
    phases = waves["kx"] * x + waves["kz"] * z - waves["frequency"] * time + waves["phase"]
    return np.asarray(np.sin(phases) @ waves["amplitude"])


def carry_waves(waves: Records, x: float, z: float, shift: FrameShift) -> None:
    """Move waves to a new frame, so that nothing changes at the point (x, z) of the old one."""
    for wave in waves:
        phase = wave_phase(wave, x, z, 0.0)
        wave.kx, wave.kz = turn_clockwise(wave.kx, wave.kz, shift.turn)
        wave.phase = (phase - wave.kx * shift.x - wave.kz * shift.z) % math.tau
