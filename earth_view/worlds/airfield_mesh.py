"""The practice airfield as a mesh tile, which the page draws with the materials of the rest."""

import mercantile
import numpy as np

from earth_view.tiles.products.glb import TileGlb
from earth_view.worlds.airfield_plan import (
    DECK_DEPTH,
    DECKS,
    HELIPAD,
    HELIPAD_RADIUS,
    RUNWAY_LENGTH,
    RUNWAY_WIDTH,
    AirfieldPlan,
    Patch,
)
from terrain.arrays import Floats, quads, with_heights
from terrain.geodesy.mercator import TileGrid, to_map
from terrain.layout import PHYSICS_ZOOM
from terrain.scenery.lights import light_part
from terrain.scenery.parts import CONCRETE, PAINT, Finish, Part, coloured, curtain, merge, solid
from terrain.scenery.runway_lights import EDGE_LIGHT, END_LIGHT, RUNWAY_GLOW, THRESHOLD_LIGHT

_ASPHALT, _PAVEMENT = (74, 76, 80), (150, 149, 143)
# Long patches are cut into pieces of this many metres, which follow the curve of the Earth.
_PIECE = 50.0
_LIGHT_SIDE = 0.35


def airfield_glb(plan: AirfieldPlan) -> bytes:
    end, edge, (strip, apron) = RUNWAY_LENGTH / 2, RUNWAY_WIDTH / 2, DECKS
    runway = strip._replace(left=-edge, right=edge)
    pavement = [strip._replace(right=-edge), strip._replace(left=edge), apron]
    underside = plan.height - DECK_DEPTH
    structures = [solid(_block(deck, underside, plan.height, underside), CONCRETE) for deck in DECKS]
    structures += [solid(_block(pier, foot, underside, foot), CONCRETE) for pier, foot in plan.piers]
    lights = [(x, y, EDGE_LIGHT) for x in np.arange(-end, end + 1, _PIECE) for y in (-edge - 2, edge + 2)]
    for right in np.arange(edge + 3, strip.right, 1.2):
        ends = (-end, THRESHOLD_LIGHT), (end, END_LIGHT)
        lights += [(along, side * right, colour) for along, colour in ends for side in (-1, 1)]
    for along, right, colour in lights:
        patch = Patch(along, along + _LIGHT_SIDE, right, right + _LIGHT_SIDE)
        top = plan.height + _LIGHT_SIDE / 2
        structures.append(solid(_block(patch, plan.height, top, top), colour, Finish.GLOWING))
    spots = np.array([light[:2] for light in lights]) + _LIGHT_SIDE / 2
    glows = light_part(with_heights(spots, plan.height + _LIGHT_SIDE), [x[2] for x in lights], RUNWAY_GLOW)
    parts = {
        "lights": glows,
        "roads": merge([_paving([runway], plan.height, _ASPHALT), _paving(pavement, plan.height, _PAVEMENT)]),
        "markings": coloured(with_heights(np.concatenate([_tops(_stripes()), _ring()]), plan.height), PAINT),
        "structures": merge(structures),
    }
    anchor = plan.frame.anchor
    glb = TileGlb(TileGrid(mercantile.tile(anchor.longitude, anchor.latitude, PHYSICS_ZOOM)))
    for name, part in parts.items():
        glb.add(name, part._replace(corners=_on_map(plan, part.corners)))
    return glb.to_bytes({"geometricError": 0.0})


def _stripes() -> list[Patch]:
    end, edge, (x, y) = RUNWAY_LENGTH / 2, RUNWAY_WIDTH / 2, HELIPAD
    half = [Patch(start, start + 30, -0.45, 0.45) for start in np.arange(10, end - 60, 50.0)]
    half += [Patch(end - 1.8, end, 1 - edge, edge - 1)]
    for side in (-1, 1):
        half += [Patch(0, end, *sorted((side * (edge - 0.9), side * (edge - 0.3))))]
        half += [Patch(end - 195, end - 150, *sorted((side * 5.0, side * 9.0)))]
        half += [
            Patch(end - 36, end - 6, *sorted((side * k, side * (k + 1.7)))) for k in (1.7, 5.0, 8.3, 11.6)
        ]
    letter = [Patch(x - 4, x + 4, y + left, y + left + 0.9) for left in (-2.6, 1.7)]
    letter.append(Patch(x - 0.45, x + 0.45, y - 1.7, y + 1.7))
    return [*half, *(patch._replace(back=-patch.front, front=-patch.back) for patch in half), *letter]


def _ring() -> Floats:
    angles = np.linspace(0, 2 * np.pi, 49)
    inner, outer = (
        HELIPAD + radius * np.column_stack([np.cos(angles), np.sin(angles)])
        for radius in (HELIPAD_RADIUS - 0.7, HELIPAD_RADIUS)
    )
    return quads(inner[:-1], inner[1:], outer[1:], outer[:-1])


def _tops(patches: list[Patch]) -> Floats:
    """Triangles that face up. All are cut at the same places, so that their edges meet."""
    pieces = []
    for back, front, left, right in patches:
        cuts = np.union1d([back, front], np.arange(np.ceil(back / _PIECE), front / _PIECE) * _PIECE)
        lefts, rights = (np.column_stack([cuts, np.full(len(cuts), side)]) for side in (left, right))
        pieces.append(quads(lefts[:-1], rights[:-1], rights[1:], lefts[1:]))
    return np.concatenate(pieces)


def _paving(patches: list[Patch], height: float, colour: tuple[int, int, int]) -> Part:
    return coloured(with_heights(_tops(patches), height), colour)


def _block(patch: Patch, bottom: float, top: float, lid: float) -> Floats:
    """Its sides, and one level face at the height `lid`."""
    back, front, left, right = patch
    corners = np.array([(back, left), (back, right), (front, right), (front, left)])
    sides = curtain(corners, np.roll(corners, -1, axis=0), np.full((4, 2), bottom), np.full((4, 2), top))
    return np.concatenate([sides, with_heights(_tops([patch]), lid)])


def _on_map(plan: AirfieldPlan, corners: Floats) -> Floats:
    level = (corners[..., 1] - 1j * corners[..., 0]) * np.exp(1j * plan.heading)
    latitudes, longitudes = plan.frame.to_positions(level.real, level.imag)
    return with_heights(to_map(latitude=latitudes, longitude=longitudes), corners[..., 2])
