"""Lamps, grilles, plates and seams, as layers to cut into the body."""

import numpy as np

from ..geometry.regions import Region, above, below, between, chamfered, prism
from ..materials import ALLOY, BLACK, WHITE, Material
from .design import Design, Outline
from .finishes import HEADLAMP, INDICATOR, TAIL_LAMP
from .surfaces import half_width

Layers = list[tuple[Material, Region]]

SEAM = 0.01
# The black strip along the foot of the body.
SKIRT = 0.03
PLATE_WIDTH, PLATE_HEIGHT = 0.5, 0.11


def markings(design: Design) -> Layers:
    """Everything on the left half of the body, topmost first."""
    return [*_nose(design), *_tail(design), *_bumpers(design), *_side(design)]


def on_nose(design: Design) -> Region:
    """As far back as the headlamps wrap."""
    return above("z", design.size.length / 2 - sum(design.body.nose) - design.body.rake[1] / 2)


def on_tail(design: Design) -> Region:
    """As far forward as the tail lamps wrap."""
    return below("z", sum(design.body.tail) + 0.08 - design.size.length / 2)


def _nose(design: Design) -> Layers:
    face = design.face
    lamp, grille = _rounded(face.headlamp), _across(face.grille)
    low, high = _heights(face.grille)
    bars = np.linspace(low, high, face.grille_bars + 2)[1:-1]
    thickness = (high - low) / 40 + 0.002
    inner, outer = face.headlamp[0][0], face.headlamp[1][0]
    divider = (inner + outer) / 2
    layers = [
        (WHITE, _plate(face.plates[1])),
        (INDICATOR, above("x", half_width(design) - 0.06) & lamp),
        (BLACK, between("x", divider, divider + 0.014) & lamp),
        (HEADLAMP, lamp),
        (BLACK, lamp.shrunk(-0.014)),
        *((ALLOY, between("y", y - thickness, y + thickness) & grille.shrunk(0.015)) for y in bars),
        (BLACK, grille),
        (BLACK, _across(face.intake)),
    ]
    return [(material, on_nose(design) & region) for material, region in layers]


def _tail(design: Design) -> Layers:
    face = design.face
    lamp = _rounded(face.tail_lamp)
    low, high = _heights(face.tail_lamp)
    plate = _plate(face.plates[0])
    layers = [
        (WHITE, plate),
        (BLACK, plate.shrunk(-0.012)),
        (
            INDICATOR,
            between("y", low + 0.2 * (high - low), low + 0.38 * (high - low)) & above("x", 0.66) & lamp,
        ),
        (TAIL_LAMP, lamp),
        (BLACK, lamp.shrunk(-0.01)),
    ]
    if design.bulkhead is not None:
        layers.append((BLACK, below("x", SEAM / 2)))
    else:
        lid, edge = max(face.bumper_top + 0.03, 0.6), 0.76 if design.bed else 0.56
        layers += [
            (BLACK, between("y", lid, lid + SEAM) & below("x", edge)),
            (BLACK, between("x", edge, edge + SEAM) & above("y", lid)),
        ]
    return [(material, on_tail(design) & region) for material, region in layers]


def _bumpers(design: Design) -> Layers:
    rear, front = design.axles
    if design.face.bumper is None:
        return [(BLACK, below("z", rear) & below("y", design.body.sill + 0.15))]
    low = below("y", design.face.bumper_top)
    return [(design.face.bumper, end & low) for end in (below("z", rear), above("z", front))]


def _side(design: Design) -> Layers:
    flank = above("x", half_width(design) - 0.1)
    skirt = design.body.sill + max(design.body.cladding, SKIRT)
    seams = [*design.doors, *([design.bed[1] + 0.03] if design.bed else [])]
    return [(BLACK, below("y", skirt)), *((BLACK, between("z", z, z + SEAM) & flank) for z in seams)]


def _plate(y: float) -> Region:
    return between("y", y - PLATE_HEIGHT / 2, y + PLATE_HEIGHT / 2) & below("x", PLATE_WIDTH / 2)


def _heights(outline: Outline) -> tuple[float, float]:
    return min(y for _, y in outline), max(y for _, y in outline)


def _rounded(outline: Outline) -> Region:
    return prism("xy", chamfered(outline, 0.02))


def _across(outline: Outline) -> Region:
    """An outline that starts and ends on the centre line, left open there."""
    return Region(prism("xy", outline).planes[:-1])
