"""Buildings as upright prisms under roofs, with room for roads cut out. What is drawn of them is solid."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
import shapely

from terrain.arrays import Floats, Geometry
from terrain.geodesy.mercator import TileGrid
from terrain.layout import BRIDGE, TUNNEL
from terrain.roads.joints import SEAL
from terrain.roads.profiles import Profile
from terrain.shapes import area_of, edges_of, polygons_of
from terrain.sources.osm.features import Feature
from terrain.sources.osm.roof_tags import RoofShape, includes_roof, roof_rise, roof_shape
from terrain.sources.osm.storeys import STOREY
from terrain.surface.building_parts import Volume
from terrain.surface.layers import WALKWAY
from terrain.surface.relief import Relief
from terrain.surface.roof_faces import Faces, deck_faces, pitched_faces, stairhead_faces
from terrain.surface.roof_plans import OVERHANG, RoofForm, RoofPlan, plan_roofs

# Walls go this far under the lowest ground that was sampled along them, at this spacing, in metres.
_FOUNDATION = 3.0
_SAMPLE_SPACING = 8.0
# In metres: the room that a road keeps beside and above it, and under a deck.
_KERB_ROOM = 0.3
_HEADROOM = 5.0
_DECK_DEPTH = 1.2
# The thickness of a canopy, its posts, and the least that is kept of a cut building, in metres.
_THINNEST = 0.4
# In metres: the height of a flat roof's parapet, and that of the lowest building with stairs to its roof.
_PARAPET, _WITH_STAIRS = 0.45, 10.0
# A wall may leave its outline by the first in map units, or from afar by the second as a share of a cell.
_FINE, _COARSE = 0.05, 1 / 20


class Prism(NamedTuple):
    shape: Geometry
    bottom: float
    top: float


class Building(NamedTuple):
    """A whole one, or a part."""

    volume: Volume
    prisms: list[Prism]
    """Its walls, with their parapets."""
    ground: float
    """The lowest along the walls of the whole."""
    roof: RoofPlan
    helipad: Geometry | None
    faces: Faces = Faces.joined([])
    """All that is on top of its prisms."""

    @property
    def feature(self) -> Feature:
        return self.volume.feature

    @property
    def solids(self) -> list[Prism]:
        """Up to its faces."""
        if self.roof.form != RoofForm.FLAT:
            return self.prisms
        return [Prism(x.shape, x.bottom, x.top - self.parapet_on(x)) for x in self.prisms]

    @property
    def pieced_roof(self) -> Geometry | None:
        """Its roof's area, if a road has cut it into several prisms."""
        return self.roof.area if len(self.prisms) > 1 else None

    def parapet_on(self, prism: Prism) -> float:
        is_walled = self.roof.form == RoofForm.FLAT and prism.top == self.roof.eaves
        return _PARAPET if is_walled and prism.top - prism.bottom > STOREY else 0.0


def raise_buildings(
    volumes: Sequence[Volume],
    helipads: Mapping[int, Geometry],
    grid: TileGrid,
    relief: Relief,
    profiles: Sequence[Profile],
) -> list[Building]:
    """`helipads` are by the number of the volume that carries each."""
    if not volumes:
        return []
    shapes = np.array([volume.feature.shape for volume in volumes], object)
    lowest, highest, bases, tops = (column.tolist() for column in _levels(volumes, shapes, relief))
    prisms = list(map(_prisms, volumes, lowest, bases, tops))
    _make_room_for_roads(prisms, shapes, lowest, relief, profiles)
    areas = np.array(list(map(_roof_area, prisms, tops)), object)
    tolerance = _FINE if grid.is_finest else _COARSE * grid.cell
    plain = iter(shapely.simplify([prism.shape for own in prisms for prism in own], tolerance))
    buildings = []
    for i, (volume, roof) in enumerate(zip(volumes, plan_roofs(volumes, areas, helipads), strict=True)):
        roof = _seated(roof, volume, prisms[i], tops[i])
        own = [
            Prism(shape, prism.bottom, roof.eaves if prism.top == tops[i] else prism.top)
            for prism, shape in zip(prisms[i], islice(plain, len(prisms[i])), strict=True)
        ]
        buildings.append(Building(volume, own, lowest[i], roof, helipads.get(i)))
    _keep_eaves_off_roads(buildings, highest, profiles)
    return _with_faces(buildings, tolerance, with_stairs=grid.is_finest)


def _levels(volumes: Sequence[Volume], shapes: Geometry, relief: Relief) -> tuple[Floats, ...]:
    """The lowest ground along the whole building, the highest along the volume, its base and its top."""
    rows = [(x.scale, x.underside, x.height + _added_height(x), x.overall) for x in volumes]
    scales, undersides, heights, overall = np.array(rows).T
    lowest, highest = _ground_along(np.array([x.site for x in volumes], object), scales, relief)
    # The uphill side keeps most of a storey above the ground.
    bases = np.maximum((lowest + highest) / 2, highest + np.minimum(0.8 * STOREY, overall) - overall)
    if pieces := [i for i, volume in enumerate(volumes) if volume.site is not volume.feature.shape]:
        highest[pieces] = _ground_along(shapes[pieces], scales[pieces], relief)[1]
    least_tops = np.where(undersides > 0, -np.inf, highest + np.minimum(0.8 * STOREY, heights))
    return lowest, highest, bases, np.maximum(bases + heights, least_tops)


def _added_height(volume: Volume) -> float:
    """Storeys in a flat roof are more wall, and a canopy's slab lies under its pitched roof."""
    tags = volume.feature.tags
    if (rise := roof_rise(tags)) is None:
        return 0.0
    shape = roof_shape(tags)
    if includes_roof(tags):
        return (
            -min(rise, volume.height / 2)
            if _is_canopy(volume) and shape not in (None, RoofShape.FLAT)
            else 0.0
        )
    return rise if shape == RoofShape.FLAT or (volume.is_part and not shape) else 0.0


def _ground_along(shapes: Geometry, scales: Floats, relief: Relief) -> tuple[Floats, Floats]:
    """The lowest and the highest along each outline."""
    points, _, owner = edges_of(shapely.segmentize(shapes, _SAMPLE_SPACING / scales))
    under, starts = relief.land(points), np.searchsorted(owner, np.arange(len(shapes)))
    return np.minimum.reduceat(under, starts), np.maximum.reduceat(under, starts)


def _is_canopy(volume: Volume) -> bool:
    """A part that is a roof needs no posts if it says where it starts."""
    return volume.feature.tags.get("building") == "roof" and not (volume.is_part and volume.underside)


def _prisms(volume: Volume, lowest: float, base: float, top: float) -> list[Prism]:
    """A canopy stands on posts, and what has a `min_height` starts in the air."""
    shape, scale = volume.feature.shape, volume.scale
    if _is_canopy(volume):
        corners = shapely.multipoints(shapely.get_coordinates(shape.simplify(1 / scale)))
        posts = area_of(corners.buffer(_THINNEST / scale, 1).intersection(shape))
        return [Prism(shape, top - _THINNEST, top), Prism(posts, lowest - _FOUNDATION, top - _THINNEST)]
    return [Prism(shape, base + volume.underside if volume.underside else lowest - _FOUNDATION, top)]


def _seated(roof: RoofPlan, volume: Volume, prisms: list[Prism], top: float) -> RoofPlan:
    """A tagged height reaches to the ridge, so the roof is taken out of the walls, as far as they reach."""
    if not (roof.rise and includes_roof(volume.feature.tags)) or _is_canopy(volume):
        return roof._replace(eaves=top)
    floor = max(prism.bottom for prism in prisms if prism.top == top)
    rise = min(roof.rise, max(top - floor - _THINNEST, (top - floor) / 2), volume.height)
    return roof._replace(eaves=top - rise, rise=rise)


def _keep_eaves_off_roads(
    buildings: list[Building], highest: list[float], profiles: Sequence[Profile]
) -> None:
    """A low roof that would reach over a road ends at its walls."""
    low = [
        i for i, x in enumerate(buildings) if x.roof.rise and x.roof.eaves < highest[i] + _HEADROOM + OVERHANG
    ]
    roads = [profile.road for profile in profiles if profile.road.surface != TUNNEL]
    if not (low and roads):
        return
    roofs = [buildings[i].roof for i in low]
    is_framed = np.array([roof.form == RoofForm.FRAMED and len(roof.frames) == 1 for roof in roofs])
    frames = shapely.polygons([roof.frames[0] for roof in roofs])
    outlines = np.where(is_framed, frames, np.array([roof.area for roof in roofs], object))
    reaches = np.array([(road.half_width + 2 * OVERHANG) / road.scale for road in roads])
    for near in np.unique(
        shapely.STRtree(outlines).query([x.line for x in roads], "dwithin", reaches)[1]
    ).tolist():
        roof = roofs[near]._replace(form=RoofForm.CLIPPED) if is_framed[near] else roofs[near]
        buildings[low[near]] = buildings[low[near]]._replace(roof=roof._replace(overhang=0.0))


def _with_faces(buildings: list[Building], tolerance: float, *, with_stairs: bool) -> list[Building]:
    decks = [
        (number, prism, building.parapet_on(prism))
        for number, building in enumerate(buildings)
        for prism in building.prisms
        if prism.top != building.roof.eaves or building.roof.form in (RoofForm.FLAT, RoofForm.CUPOLA)
    ]
    owners, shapes = np.array([x[0] for x in decks], int), np.array([x[1].shape for x in decks], object)
    tops, parapets = np.reshape([(prism.top, parapet) for _, prism, parapet in decks], (-1, 2)).T
    wholes = np.array([building.pieced_roof for building in buildings], object)[owners]
    seeds = np.array([building.feature.id for building in buildings])
    made = [
        pitched_faces([building.roof for building in buildings], seeds, tolerance),
        deck_faces(shapes, tops - parapets, parapets, wholes).owned_by(owners),
    ]
    if stairs := [i for i, x in enumerate(decks) if with_stairs and x[2] and _has_stairs(buildings[x[0]])]:
        scales = np.array([buildings[i].roof.scale for i in owners[stairs]])
        made.append(
            stairhead_faces(shapes[stairs], (tops - parapets)[stairs], scales).owned_by(owners[stairs])
        )
    faces = Faces.joined(made)
    faces = faces.only(np.argsort(faces.owners, kind="stable"))
    runs = pairwise(np.searchsorted(faces.owners, np.arange(len(buildings) + 1)).tolist())
    return [x._replace(faces=faces.only(slice(*run))) for x, run in zip(buildings, runs, strict=True)]


def _has_stairs(building: Building) -> bool:
    is_highest = building.volume.height == building.volume.overall
    return is_highest and building.helipad is None and building.roof.eaves - building.ground > _WITH_STAIRS


def _roof_area(prisms: list[Prism], top: float) -> Geometry:
    shapes = [prism.shape for prism in prisms if prism.top == top]
    return shapes[0] if len(shapes) == 1 else shapely.union_all(shapes)


def _make_room_for_roads(
    prisms: list[list[Prism]],
    shapes: Geometry,
    lowest: list[float],
    relief: Relief,
    profiles: Sequence[Profile],
) -> None:
    roads = [profile.road for profile in profiles]
    margins = [_KERB_ROOM + WALKWAY * (not road.is_on_ground) for road in roads]
    reaches = [(x.half_width + margin) / x.scale + 2 * SEAL for x, margin in zip(roads, margins, strict=True)]
    lines = np.array([road.line for road in roads], object)
    rooms: dict[int, Geometry] = {}
    for number, building in shapely.STRtree(shapes).query(lines, "dwithin", np.array(reaches)).T.tolist():
        if number not in rooms:
            rooms[number] = relief.joints.outline(roads[number], margins[number])
        cut = (_cut(prism, profiles[number], rooms[number], lowest[building]) for prism in prisms[building])
        prisms[building] = [prism for pieces in cut for prism in pieces]


def _cut(prism: Prism, profile: Profile, room: Geometry, ground: float) -> Iterator[Prism]:
    road = profile.road
    shared = area_of(prism.shape.intersection(room))
    points = shapely.points(shapely.get_coordinates(shared.segmentize(_SAMPLE_SPACING)))
    floors = profile.at(shapely.line_locate_point(road.line, points) * road.scale)
    floors = floors[~np.isnan(floors)]
    if not len(floors) or floors.max() + _HEADROOM <= prism.bottom or floors.min() - _DECK_DEPTH >= prism.top:
        yield prism
        return
    ceiling = floors.max() + _HEADROOM
    if ceiling < ground:
        yield prism._replace(bottom=ceiling)
        return
    pieces = [prism._replace(shape=prism.shape.difference(room))]
    # A road that only clips a building has been given too great a width, and takes the whole height.
    if road.surface == TUNNEL or road.line.intersects(prism.shape):
        pieces.append(Prism(shared, ceiling, prism.top))
    if road.surface == BRIDGE:
        pieces.append(Prism(shared, prism.bottom, floors.min() - _DECK_DEPTH))
    for shape, bottom, top in pieces:
        parts = polygons_of(shape)
        parts = parts[shapely.area(parts) > _THINNEST / 4 / road.scale * shapely.length(parts)]
        if len(parts) and top - bottom >= _THINNEST - 1e-6:
            yield Prism(shapely.multipolygons(parts), bottom, top)
