"""The finishes of working craft. Colours are tints of one material, so together they cost one draw call."""

from ..materials import Material

COAT = Material("coat", 0xFFFFFF, roughness=0.6)
RADAR = Material("radar", 0x08231C, roughness=0.3, glow=0.7)
SWEEP = Material("sweep", 0x58D6A0, glow=0.7)

IVORY = COAT.tinted(0xF4F2EA)
GREY = COAT.tinted(0x8E979C)
STEEL = COAT.tinted(0xC4C9CD)
SOOT = COAT.tinted(0x202226)
YELLOW = COAT.tinted(0xF2BC24)
ORANGE = COAT.tinted(0xEE661C)
RED = COAT.tinted(0xC42F26)
BLUE = COAT.tinted(0x2260A6)
NAVY = COAT.tinted(0x1C3054)
GREEN = COAT.tinted(0x2C8A5A)
BUFF = COAT.tinted(0xE2C080)
WOOD = COAT.tinted(0xAE7E4C)
ANTIFOULING = COAT.tinted(0x86302A)
DECK_GREEN = COAT.tinted(0x52786A)
DECK_RED = COAT.tinted(0x8A4E40)
DECK_BLUE = COAT.tinted(0x6F8CA3)
ASPHALT = COAT.tinted(0x565B61)
