"""The grids of points that a car's skin is stretched over: rings from tail to nose, stacked upward."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..geometry.lofting import faired, points
from ..geometry.regions import Floats
from .design import Design, End, Pair

# How far the wheel arches stand out from the body, and so set the car's width.
FLARE = 0.015
# How much higher the middle of the bonnet and of the roof is than their edges.
DECK_CROWN, ROOF_CROWN = 0.045, 0.03
# How far the foot of the side windows stands in from the widest part of the body.
SHOULDER = 0.07
RAIL_HEIGHT = 0.04
WINDSCREEN_FOOT, WINDSCREEN_TOP = End(0.22, 0.055), End(0.11, 0.05)

# Share of the height from sill to belt line, inset of the sides, setback of the ends, share of their rake.
BODY_LEVELS = (
    (0.00, 0.026, 0.07, 0.0),
    (0.10, 0.008, 0.022, 0.0),
    (0.22, 0.018, 0.004, 0.0),
    (0.42, 0.010, 0.0, 0.0),
    (0.50, 0.005, 0.018, 0.1),
    (0.79, 0.0, 0.018, 0.52),
    (0.92, 0.024, 0.022, 0.85),
    (0.975, 0.043, 0.036, 1.0),
    (1.00, 0.068, 0.07, 1.1),
)
# Share of the roof's depth, and inset, as its edge rolls over.
ROOF_LEVELS = ((0.5, 0.02), (0.85, 0.055), (1.0, 0.12))


class Detail(NamedTuple):
    """How finely to divide the skin."""

    end: int  # cells across half of an end
    corner: int
    side: int
    body_levels: tuple[int, ...]
    glass_levels: tuple[float, ...]  # shares of the way up the windows
    roof_levels: tuple[int, ...]
    lid: tuple[float, ...]  # shares of the width at which the deck and roof close over


FINE = Detail(4, 3, 5, tuple(range(9)), (0, 0.06, 0.37, 0.68, 1), (0, 1, 2), (0.55, 0))
COARSE = Detail(1, 1, 2, (0, 2, 7), (0, 1), (1,), (0,))


def half_width(design: Design) -> float:
    """x of the body's side."""
    return design.size.width / 2 - FLARE


def deck_height(design: Design, x: Floats, z: Floats) -> Floats:
    """y of the bonnet and boot lid."""
    (belt,) = faired(design.body.belt_line, z)
    return np.asarray(belt + DECK_CROWN * (1 - (x / half_width(design)) ** 2))


def roof_height(design: Design, x: Floats, z: Floats) -> Floats:
    """y of the roof."""
    rear, front = design.cabin.top
    along = (2 * z - rear - front) / (front - rear)
    across = x / (half_width(design) - SHOULDER - design.cabin.tumblehome)
    peak = design.size.height - RAIL_HEIGHT / 2 * design.roof_rails
    return peak - design.cabin.roof_arch * along**2 - ROOF_CROWN * across**2


def body_grid(design: Design, detail: Detail) -> Floats:
    """From the sill to the middle of the deck."""
    body, reach = design.body, design.size.length / 2
    rings = []
    for level in detail.body_levels:
        rise, inset, setback, lean = BODY_LEVELS[level]
        span = (setback + lean * body.rake[0] - reach, reach - setback - lean * body.rake[1])
        plan = _Plan(half_width(design) - inset, span, body.tail, body.nose)
        x, z = plan.outline(detail)
        # The lower levels stay level, so that bumpers do not follow the fall of the bonnet.
        level_top = np.mean(faired(body.belt_line, [-reach / 2, 0.8 * reach]))
        top = level_top + rise**2 * (deck_height(design, x, z) - level_top)
        rings.append(points(x, body.sill + rise * (top - body.sill), z))
    return np.array([*rings, *plan.lid(detail, lambda x, z: deck_height(design, x, z))])


def cabin_grid(design: Design, detail: Detail) -> Floats:
    """From the foot of the windows, sunk a little in the deck, to the middle of the roof."""
    cabin, width = design.cabin, half_width(design) - SHOULDER
    x, z = _Plan(width, cabin.foot, cabin.rear, WINDSCREEN_FOOT).outline(detail)
    foot = points(x, deck_height(design, x, z) - 0.012, z)
    plan = _Plan(width - cabin.tumblehome, cabin.top, cabin.rear, WINDSCREEN_TOP)
    x, z = plan.outline(detail)
    top = points(x, roof_height(design, x, z) - cabin.roof_depth, z)
    # Glass bulges upward and outward; flat panes look like a shed's.
    bulge = (foot - top) * (0.3, 0, 0.16)
    rings = [foot + share * (top - foot + (1 - share) * bulge) for share in detail.glass_levels]
    lean = ((top - foot)[:, 2] / (top - foot)[:, 1])[[0, -1]]
    edge = plan
    for level in detail.roof_levels:
        rise, inset = ROOF_LEVELS[level]
        rear, front = cabin.top + 0.8 * rise * cabin.roof_depth * lean + (inset, -inset)
        edge = plan._replace(width=plan.width - inset, span=(rear, front))
        x, z = edge.outline(detail)
        rings.append(points(x, roof_height(design, x, z) - (1 - rise) * cabin.roof_depth, z))
    return np.array([*rings, *edge.lid(detail, lambda x, z: roof_height(design, x, z))])


class _Plan(NamedTuple):
    """The left half of a ring seen from above."""

    width: float
    span: Pair
    rear: End
    front: End

    def outline(self, detail: Detail, scale: float = 1.0) -> tuple[Floats, Floats]:
        """x and z. As `scale` falls to nothing, the ring shrinks to a ridge."""
        rear_x, rear_depth = scale * self._end(self.rear, detail)
        front_x, front_depth = scale * self._end(self.front, detail)[:, ::-1]
        shortening = (1 - scale) * 0.45
        rear_z, front_z = self.span[0] + shortening + rear_depth, self.span[1] - shortening - front_depth
        side = np.linspace(rear_z[-1], front_z[0], detail.side + 1)[1:-1]
        x = np.concatenate([rear_x, np.full_like(side, scale * self.width), front_x])
        return x, np.concatenate([rear_z, side, front_z])

    def lid(self, detail: Detail, height: Callable[[Floats, Floats], Floats]) -> list[Floats]:
        """The rings that close this one over."""
        return [points(x, height(x, z), z) for x, z in (self.outline(detail, scale) for scale in detail.lid)]

    def _end(self, end: End, detail: Detail) -> Floats:
        """x and depth along a parabola from the centre line, then round a Bézier corner to the side."""
        x = np.linspace(0, self.width - end.corner, detail.end + 1)
        face = np.stack([x, end.bow * (x / self.width) ** 2], axis=1)
        t = np.linspace(0, 1, detail.corner + 1)[1:, None]
        apex, side = np.array([(self.width, end.bow), (self.width, end.bow + end.corner)])
        return np.concatenate([face, (1 - t) ** 2 * face[-1] + 2 * t * (1 - t) * apex + t**2 * side]).T
