"""Untextured PBR materials that several models share."""

from collections.abc import Callable
from typing import NamedTuple

from .geometry.regions import Floats


class Material(NamedTuple):
    """A named finish. `colour` is sRGB, written 0xRRGGBB; `glow` is the share of it that is emitted."""

    name: str
    colour: int
    roughness: float = 0.6
    metallic: float = 0.0
    opacity: float = 1.0
    glow: float = 0.0
    # Windscreens, wheel wells and cockpit linings are single sheets.
    two_sided: bool = True
    # The share of its opacity at each of some points about its node's origin.
    fade: Callable[[Floats], Floats] | None = None

    def tinted(self, colour: int) -> "Material":
        """This finish in another colour. Vertex colours would not survive every Blender's export."""
        return self._replace(name=f"{self.name}:{colour:06x}", colour=colour)


def linear(colour: int) -> list[float]:
    """An sRGB colour in linear light, as glTF stores it (IEC 61966-2-1)."""
    channels = [byte / 255 for byte in colour.to_bytes(3)]
    return [round(c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4, 5) for c in channels]


def paint(colour: int, roughness: float = 0.35, metallic: float = 0.1) -> Material:
    """The body colour, under the one name that every model gives it."""
    return Material("paint", colour, roughness, metallic)


BLACK = Material("black", 0x191A1D)
WHITE = Material("white", 0xF2F0E9, roughness=0.4)
RUBBER = Material("rubber", 0x202022, roughness=0.9)
# Fully metallic surfaces turn black in a scene with no environment map.
ALLOY = Material("alloy", 0xD3D7DC, roughness=0.3, metallic=0.5)
DARK_GLASS = Material("dark_glass", 0x17222D, roughness=0.15, metallic=0.2)
TINTED_GLASS = Material("tinted_glass", 0x3F6C85, roughness=0.1, opacity=0.5)
SKIN = Material("skin", 0xC9946E, roughness=0.8)
