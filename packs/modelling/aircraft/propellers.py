"""Propellers and rotors: a hub, blades that the page can fade, and the disc that it shows instead."""

import numpy as np

from ..geometry.lofting import faired, loft, oval, points
from ..geometry.mesh import Mesh, Part, join
from ..geometry.regions import Floats, above
from ..geometry.solids import lathe
from ..materials import Material

Point = tuple[float, float, float]

_BLADES = Material("blades", 0xFFFFFF)
BLADE, BLADE_TIP = _BLADES.tinted(0x202226), _BLADES.tinted(0xF2BC1B)
_BLUR = Material("blur", 0xFFFFFF, roughness=1.0, opacity=0.3, glow=0.1)
BLUR_COLOUR, BLUR_TIP_COLOUR = 0x5E6268, 0xFFC820

# Radius, half-chord and half-thickness as shares of the tip's radius, then pitch.
PROPELLER_BLADE = (
    (0.118, 0.041, 0.029, 1.0),
    (0.294, 0.071, 0.021, 0.8),
    (0.588, 0.085, 0.012, 0.55),
    (0.882, 0.071, 0.007, 0.4),
    (1.0, 0.024, 0.003, 0.35),
)
PROPELLER_TIP = 0.925


def rotating(name: str, hub: Point, boss: Mesh, blades: Mesh, blur: Mesh) -> list[Part]:
    """The three nodes of a propeller or rotor, from meshes drawn about the origin."""
    return [
        Part(name, boss.moved(*hub), hub),
        Part(f"{name}_blades", blades.moved(*hub), hub, parent=name),
        Part(f"{name}_disc", blur.moved(*hub), hub),
    ]


def disc(radius: float, tip: float, axis: int, streaks: int) -> Mesh:
    """The blur of blades, drawn about X, with a ring from `tip` outward for their painted ends.

    Blades cover less of each circle further out, so it thins toward its rim. `axis` is the one that it
    will turn about.
    """

    def fade(corners: Floats) -> Floats:
        u, v = np.delete(corners, axis, axis=1).T
        streak = np.cos(streaks * np.arctan2(v, u) / 2) ** 4 if streaks else 0.5
        cover = np.interp(np.hypot(u, v), [0.15 * radius, 0.6 * radius, tip, radius], [1, 0.45, 0.2, 0.9])
        return np.asarray(cover * (0.4 + 0.6 * streak))

    blur, ring = (_BLUR.tinted(tint)._replace(fade=fade) for tint in (BLUR_COLOUR, BLUR_TIP_COLOUR))
    inner = lathe([(0, 0), (0, 0.15 * radius), (0, 0.6 * radius), (0, tip)], blur, 48)
    return join(inner, lathe([(0, tip), (0, radius)], ring, 48))


def around(axis: str, count: int, mesh: Mesh) -> Mesh:
    """Copies spaced evenly about an axis."""
    return join(*(mesh.turned(axis, n * 2 * np.pi / count) for n in range(count)))


def propeller(
    name: str, hub: Point, radius: float, count: int, cone: Mesh, streaks: bool = True
) -> list[Part]:
    """A propeller that pulls when it turns about +Z, which is clockwise from the cockpit."""
    shares = np.array([0.118, 0.32, 0.59, 0.8, PROPELLER_TIP, 0.976, 1.0])
    chord, thickness, pitch = faired(PROPELLER_BLADE, shares)[..., None]
    u, v = oval(6).T
    section = (chord * u + 1j * thickness * v) * np.exp(-1j * pitch)
    blade = loft(radius * points(section.real, shares[:, None], section.imag), BLADE, capped=True)
    blade = blade.painted(BLADE_TIP, above("y", PROPELLER_TIP * radius))
    blur = disc(radius, PROPELLER_TIP * radius, 2, count * streaks).turned("y", np.pi / 2)
    return rotating(name, hub, cone, around("z", count, blade), blur)


def spinner(radius: float, base: float, tip: float, material: Material) -> Mesh:
    """The cone over a propeller's hub, between two values of z."""
    along = 1 - np.linspace(1, 0, 6) ** 1.5
    profile = np.column_stack([base + along * (tip - base), radius * (1 - along**2) ** 0.7])
    return lathe(profile, material).turned("y", -np.pi / 2)
