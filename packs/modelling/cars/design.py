"""What tells one car from another. Lengths are in metres, and pairs of z run from tail to nose."""

from dataclasses import dataclass
from typing import NamedTuple

from ..materials import Material

Pair = tuple[float, float]
Point = tuple[float, float, float]
Outline = tuple[Pair, ...]


class Size(NamedTuple):
    """The figures that the car's type document also holds. The width leaves out the mirrors."""

    length: float
    width: float
    height: float
    wheelbase: float
    track: float
    wheel_radius: float


class End(NamedTuple):
    """A nose, tail or screen seen from above: how far its middle bows out, and its corners' radius."""

    bow: float
    corner: float


class Body(NamedTuple):
    """The body below the windows."""

    sill: float
    belt_line: Outline  # (z, y)
    tail: End
    nose: End
    rake: Pair  # how far tail and nose lean in above the bumpers
    cladding: float = 0.0  # the height of black plastic above the sill; with any, the arches are black too


class Cabin(NamedTuple):
    """The windows, pillars and roof."""

    foot: Pair  # z at the foot of the rear screen and of the windscreen
    top: Pair  # z at the top of each
    rear: End
    tumblehome: float  # how far the sides lean in
    roof_depth: float  # from the top of the side windows to the roof's edge
    roof_arch: float  # how far the roof falls to its ends
    glass_end: Pair  # z at the foot and at the top of the last side window's rear edge
    pillars: tuple[float, ...]  # z between side windows


class Face(NamedTuple):
    """The left halves of the markings on the nose and tail, as convex outlines in (x, y)."""

    headlamp: Outline
    grille: Outline
    grille_bars: int
    intake: Outline
    tail_lamp: Outline
    plates: Pair  # y of the rear and front number plates
    bumper: Material | None = None  # if it is not painted
    bumper_top: float = 0.0


@dataclass(frozen=True)
class Design:
    """One model of car."""

    size: Size
    paint: Material
    upholstery: Material
    body: Body
    cabin: Cabin
    face: Face
    spokes: int
    rim: float  # share of the wheel's radius
    driver: Point  # hip point; the front passenger's mirrors it
    rear_seat: Point | None  # left hip point
    doors: tuple[float, ...]  # z of the seams, from the front
    bed: Pair | None = None  # z of an open load bed's ends
    bulkhead: float | None = None  # z of the wall before a windowless load space
    roof_rails: bool = False
    spoiler: bool = False

    @property
    def axles(self) -> Pair:
        """z of the rear and front axles."""
        return -self.size.wheelbase / 2, self.size.wheelbase / 2

    @property
    def floor(self) -> float:
        """y of the carpet."""
        return max(self.body.sill + 0.02, self.driver[1] - 0.42)
