"""The materials of an aircraft, apart from its paint. Most are tints, which saves draw calls."""

from ..materials import Material

ENAMEL = Material("enamel", 0xFFFFFF, roughness=0.55)
BLACK = ENAMEL.tinted(0x191A1D)
WHITE = ENAMEL.tinted(0xF2F0E9)
RED = ENAMEL.tinted(0xC0181E)
YELLOW = ENAMEL.tinted(0xF2BC1B)
BLUE = ENAMEL.tinted(0x182A58)
STEEL = ENAMEL.tinted(0xA4A9AF)
GUNMETAL = ENAMEL.tinted(0x45484D)
CANVAS = ENAMEL.tinted(0x7A6244)

# Two one-sided sheets, as on a car, but lighter from outside so that the crew shows.
GLASS_OUTSIDE = Material("glass_outside", 0x24465C, roughness=0.08, opacity=0.42, two_sided=False)
GLASS_INSIDE = Material("glass_inside", 0x4A6A78, roughness=0.6, opacity=0.05, two_sided=False)

# A little glow stands in for the light that bounces round a cockpit.
FASCIA = Material("fascia", 0x2B2D31, roughness=0.9, glow=0.25)


def cockpit_lining(colour: int) -> Material:
    """The paint on the inside of the skin."""
    return Material("lining", colour, roughness=0.9, glow=0.2)
