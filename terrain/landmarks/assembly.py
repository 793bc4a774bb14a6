"""The parts and the solids of a tile's landmarks, which are modelled in their own metres."""

import math
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple, TypeAlias

import numpy as np
import shapely
from numpy.typing import ArrayLike

from terrain.arrays import Floats, quads
from terrain.scenery.lights import light_part
from terrain.scenery.parts import Part, coloured, solid
from terrain.scenery.props import cuboid
from terrain.surface.buildings import Prism

Colour: TypeAlias = tuple[int, int, int]

WHITE, BLACK, STEEL = (240, 240, 236), (34, 34, 36), (138, 144, 148)
RED, GREEN, YELLOW, GLASS = (205, 40, 34), (22, 146, 78), (244, 196, 24), (52, 72, 86)


class Movement(IntEnum):
    """How the page moves a vertex of the part `machinery`. `shaders/machinery.glsl` has each rule."""

    YAW = 1
    SPIN = 2
    LOOP = 3
    SHUTTLE = 4


class Footing(NamedTuple):
    """Where a model stands. The model's x is to its right, its y ahead, and its z up."""

    foot: Floats
    """Map x, map y and height."""
    heading: float
    scale: float
    is_own: bool = True
    """Only the tile that holds a landmark draws it. It is solid in all that it reaches."""

    def to_map(self, points: ArrayLike) -> Floats:
        sin, cos = math.sin(self.heading) / self.scale, math.cos(self.heading) / self.scale
        axes = np.array([(cos, -sin, 0.0), (sin, cos, 0.0), (0.0, 0.0, 1.0)])
        return np.asarray(self.foot + np.asarray(points, float) @ axes)


@dataclass
class Assembly:
    scale: float
    structures: list[Part] = field(default_factory=list)
    furniture: list[Part] = field(default_factory=list)
    wires: list[Part] = field(default_factory=list)
    machinery: list[Part] = field(default_factory=list)
    lights: list[Part] = field(default_factory=list)
    solids: list[Prism] = field(default_factory=list)

    def draw(self, at: Footing, corners: Floats, colours: ArrayLike, *, is_small: bool = False) -> None:
        if at.is_own:
            (self.furniture if is_small else self.structures).append(solid(at.to_map(corners), colours))

    def shine(self, at: Footing, height: float, colour: Colour, glow: float) -> None:
        """Add a light over the foot, whose halo has a radius in metres."""
        if at.is_own:
            self.lights.append(light_part(at.to_map([(0.0, 0.0, height)]), colour, glow))

    def block(self, at: Footing, low: ArrayLike, high: ArrayLike) -> None:
        """Make the box between two corners solid."""
        (left, back, bottom), (right, front, top) = np.array([low, high], float)
        plan = at.to_map([(left, back, 0), (right, back, 0), (right, front, 0), (left, front, 0)])
        self.solids.append(Prism(shapely.polygons(plan[:, :2]), at.foot[2] + bottom, at.foot[2] + top))

    def column(self, at: Footing, radius: float, bottom: float, top: float) -> None:
        """Make a round column about the foot solid."""
        disc = shapely.points(at.foot[:2]).buffer(radius / at.scale, 2)
        self.solids.append(Prism(disc, at.foot[2] + bottom, at.foot[2] + top))

    def box(
        self, at: Footing, low: ArrayLike, high: ArrayLike, colour: Colour, *, is_small: bool = False
    ) -> None:
        """Draw a box, and make it solid."""
        self.draw(at, cuboid(low, high), colour, is_small=is_small)
        self.block(at, low, high)

    def struts(self, at: Footing, lines: ArrayLike, radius: float, colour: Colour) -> None:
        """Thin members along some lines of a model."""
        if at.is_own:
            self.string(at.to_map(lines), radius, colour)

    def string(self, lines: Floats, radius: float, colour: Colour) -> None:
        """Wires along lines of the shape (count, points, 3) on the map.

        Each piece is a ribbon without width, which the page turns to the eye. Its `_ALONG` is the piece's
        direction, and its radius with the sign of the ribbon's side.
        """
        starts, ends = lines[:, :-1].reshape(-1, 3), lines[:, 1:].reshape(-1, 3)
        along = self._in_tile(ends - starts)
        along /= np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-9)
        left, right = (np.column_stack([along, np.full(len(along), x)]) for x in (-radius, radius))
        part = coloured(quads(starts, starts, ends, ends), colour)
        self.wires.append(Part(part.corners, {**part.attributes, "_ALONG": quads(left, right, right, left)}))

    def move(self, part: Part, vectors: Floats, movement: Movement, figures: ArrayLike = (0.0, 0.0)) -> None:
        """Add a coloured part that the page moves, by a vector on the map and two figures at each corner."""
        cycle = np.full(part.corners.shape, float(movement))
        cycle[..., 1:] = figures
        motion = np.broadcast_to(self._in_tile(vectors), part.corners.shape)
        self.machinery.append(Part(part.corners, {**part.attributes, "_MOTION": motion, "_CYCLE": cycle}))

    def _in_tile(self, vectors: Floats) -> Floats:
        """In metres east, up and south."""
        return np.asarray(vectors[..., [0, 2, 1]] * (self.scale, 1.0, -self.scale))


def revolved(profile: ArrayLike, sides: int = 8) -> Floats:
    """The triangles that rows of (radius, height) sweep about the upright axis."""
    radii, heights = np.asarray(profile, float).T[:, :, None]
    angles = (np.arange(sides) + 0.5) * (math.tau / sides)
    rings = np.stack(np.broadcast_arrays(radii * np.cos(angles), radii * np.sin(angles), heights), axis=-1)
    onward = np.roll(rings, -1, axis=1)
    triangles = quads(*(x.reshape(-1, 3) for x in (rings[:-1], onward[:-1], onward[1:], rings[1:])))
    return np.asarray(triangles[(triangles != np.roll(triangles, 1, axis=1)).any(axis=2).all(axis=1)])
