"""The materials of a car, apart from its paint."""

from ..materials import Material

# They have no glow, since a parked car's are off. The page lights them by the type's `lights`.
HEADLAMP = Material("headlamp", 0xF4F7FF, roughness=0.2)
TAIL_LAMP = Material("tail_lamp", 0xD80E16, roughness=0.25)
INDICATOR = Material("indicator", 0xFFA126, roughness=0.25)

# Each window is two one-sided sheets, so that it is dark from the street and clear from the seat.
GLASS_OUTSIDE = Material("glass_outside", 0x111C26, roughness=0.08, opacity=0.66, two_sided=False)
GLASS_INSIDE = Material("glass_inside", 0x4A6A78, roughness=0.6, opacity=0.06, two_sided=False)

# The cabin is in the roof's shadow, and a little glow stands in for the light that bounces round it.
HEADLINING = Material("headlining", 0xA9A59C, roughness=0.95, glow=0.18)
TRIM = Material("trim", 0x34363B, roughness=0.85, glow=0.2)
DIAL = Material("dial", 0xDDE8F0, glow=0.8)
DISPLAY = Material("display", 0x1F4460, roughness=0.3, glow=0.7)


def upholstery(colour: int) -> Material:
    """The cloth of seats and door panels."""
    return Material("upholstery", colour, roughness=0.9, glow=0.15)
