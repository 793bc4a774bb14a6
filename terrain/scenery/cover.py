"""The land of a tile as two images: its colours, and masks for the page's patterns."""

from collections.abc import Sequence

import numpy as np
import shapely
from PIL import Image, ImageChops, ImageFilter

from terrain.arrays import Floats, Geometry, smoothstep
from terrain.geodesy.mercator import TileGrid, to_degrees
from terrain.layout import TUNNEL
from terrain.roads.road import Road
from terrain.scenery.ground_parts import BALLAST
from terrain.scenery.map_image import MapImage
from terrain.scenery.parts import chance
from terrain.scenery.towns import HAS_SIDEWALKS, IS_PAVED, Town
from terrain.sources.osm.features import Feature, cover_of, is_in_the_open, waterway_width

Colour = tuple[int, int, int]

_COVERS: dict[str, Sequence[Colour]] = {
    "forest": [(56, 84, 46)],
    "scrub": [(98, 116, 64)],
    "heath": [(126, 120, 80)],
    "grass": [(116, 146, 72), (124, 150, 76), (108, 140, 70)],
    "park": [(104, 146, 72)],
    "farmland": [
        (176, 164, 100),
        (134, 152, 78),
        (156, 160, 88),
        (150, 128, 92),
        (112, 142, 70),
        (188, 172, 112),
    ],
    "wetland": [(98, 120, 84)],
    "sand": [(214, 198, 158)],
    "rock": [(138, 133, 124)],
    "ice": [(232, 238, 244)],
    "residential": [(120, 142, 84)],
    "industrial": [(146, 144, 132)],
}
# Unmapped land, by its height as a share of the snow line's.
_BELTS = {
    0.0: (108, 138, 70),
    0.3: (116, 134, 72),
    0.55: (130, 130, 84),
    0.8: (134, 128, 112),
    0.95: (140, 136, 130),
}
_SNOW = (236, 240, 246)
# The summer snow line in metres, by latitude.
_SNOW_LINE = {0: 4900, 25: 5400, 45: 3000, 62: 1600, 72: 900, 85: 300}
_ASPHALT, _GRAVEL, _PAVING = (100, 101, 104), (150, 138, 116), (160, 155, 146)
_WATER, _SHINGLE, _ROOF = (44, 84, 104), (134, 126, 108), (156, 112, 94)
_BUILT_UP = {"residential", "industrial"}
_WITHOUT_SIDEWALKS = {"service", "motorway", "trunk", "runway", "taxiway"}
_TOWN, _FOREST, _OPEN = 1, 2, 3
# Widths in metres. The shade is that at the foot of walls, which see only half of the sky.
_PATH, _SIDEWALK, _SHORE, _SHADE = 2.6, 2.4, 3.0, 2.5
_STREET_REACH = 70.0
# The page takes paving for gravel where there is less shade than this, out of 255.
_FAINTEST_SHADE = 18
_SUPERSAMPLING = 2


class Canvas:
    """A tile's images. Their pixels' centres lie on a lattice that includes the tile's edges."""

    def __init__(self, grid: TileGrid, size: int, heights: Floats) -> None:
        self._grid = grid
        fine, bounds = (size * _SUPERSAMPLING,) * 2, grid.padded(grid.size / (size - 1) / 2)
        self._bounds = bounds
        wild = Image.fromarray(_wild_colours(heights, snow_line(grid)))
        self._colours = MapImage(wild.resize(fine, Image.Resampling.BILINEAR), bounds)
        self._paved, self._uses, self._roofs = (MapImage(Image.new("L", fine), bounds) for _ in range(3))

    def paint_covers(self, covers: Sequence[Feature]) -> None:
        """Largest first, since a small area within a large one is the more exact."""
        covers = sorted(covers, key=lambda cover: -cover.shape.area)
        shapes, kinds = [x.shape for x in covers], [cover_of(x.tags) or "grass" for x in covers]
        picks = zip(kinds, chance(np.array([cover.id for cover in covers])), strict=True)
        self._colours.fill_each(shapes, [_COVERS[x][int(pick * len(_COVERS[x]))] for x, pick in picks])
        uses = [_TOWN if kind in _BUILT_UP else _FOREST if kind == "forest" else _OPEN for kind in kinds]
        self._uses.fill_each(shapes, uses)

    def paint_town(self, town: Town, footprints: Sequence[Geometry], roads: Sequence[Road]) -> None:
        """Call after the covers are painted, and before the paths."""
        paved = self._paved
        streets = [x for x in roads if x.is_on_ground and x.is_paved and x.kind not in _WITHOUT_SIDEWALKS]
        paved.stroke(
            [x.line for x in streets], [2 * (x.half_width + _SIDEWALK) / x.scale for x in streets], 255
        )
        sidewalks = ImageChops.darker(paved.image, town.denser_than(HAS_SIDEWALKS, paved))
        squares = ImageChops.subtract(town.denser_than(IS_PAVED, paved), self._used_as(_FOREST, _OPEN))
        paved.image = ImageChops.lighter(sidewalks, squares)
        self._roofs.fill(footprints, 255)

    def guess_town(self, roads: Sequence[Road]) -> None:
        """For a tile on which no buildings stand: its built-up covers, and the land along its streets."""
        streets = [road.line for road in roads if road.kind in ("residential", "living_street")]
        self._paved.stroke(streets, _STREET_REACH / self._grid.scale, 170)
        along_streets = ImageChops.subtract(self._paved.image, self._used_as(_FOREST, _OPEN))
        self._paved.image = ImageChops.lighter(along_streets, self._used_as(_TOWN))

    def paint_quays(self, areas: Sequence[Geometry]) -> None:
        """Call after the town is painted. Mapped woods, parks and beaches stay as they are."""
        if not areas:
            return
        quays = MapImage(Image.new("L", self._paved.image.size), self._bounds)
        quays.fill(areas, 255)
        paved = ImageChops.subtract(quays.image, self._used_as(_FOREST, _OPEN))
        self._paved.image = ImageChops.lighter(self._paved.image, paved)
        shade = paved.point(lambda value: min(value, _FAINTEST_SHADE))
        self._roofs.image = ImageChops.lighter(self._roofs.image, shade)

    def paint_paths(self, paths: Sequence[Feature]) -> None:
        for is_street, metres in ((False, _PATH), (True, 3 * _PATH)):
            lines = [path.shape for path in paths if (path.tags["highway"] == "pedestrian") == is_street]
            self._paved.stroke(lines, metres / self._grid.scale, 255)

    def paint_railways(self, tracks: Sequence[Road]) -> None:
        """For a tile that is too coarse to have their beds."""
        tracks = [x for x in tracks if x.kind != "tram"]
        self._colours.stroke([x.line for x in tracks], [2 * x.half_width / x.scale for x in tracks], BALLAST)

    def paint_shores(self, waters: Sequence[Geometry]) -> None:
        if (width := 2 * _SHORE / self._grid.scale) > self._colours.pixel:
            self._colours.stroke(shapely.boundary(np.array(waters, object)), width, _SHINGLE)

    def paint_from_afar(
        self,
        waters: Sequence[Feature],
        waterways: Sequence[Feature],
        pavings: Sequence[Feature],
        roads: Sequence[Road],
        buildings: Sequence[Feature] | None,
    ) -> None:
        """What finer tiles have as geometry or pattern. `buildings` is None where they stand up."""
        colours, scale = self._colours, self._grid.scale
        if buildings is None:
            colours.image.paste(_PAVING, mask=self._paved.image)
            self._paved.image.paste(0, (0, 0, *colours.image.size))
        for way in waterways:
            if is_in_the_open(way.tags) and (width := waterway_width(way.tags) / scale) > colours.pixel / 3:
                colours.stroke([way.shape], width, _WATER)
        for features, colour in ((waters, _WATER), (pavings, _ASPHALT), (buildings or (), _ROOF)):
            colours.fill([feature.shape for feature in features], colour)
        for is_paved, colour in ((False, _GRAVEL), (True, _ASPHALT)):
            own = [road for road in roads if road.surface != TUNNEL and road.is_paved == is_paved]
            colours.stroke([road.line for road in own], [2 * road.half_width / scale for road in own], colour)

    def colours(self) -> Image.Image:
        return self._colours.image.reduce(_SUPERSAMPLING)

    def masks(self) -> Image.Image:
        """Red is paving, or a town where no buildings stand. Green is forest, blue the shade of walls."""
        paved, canopy, roofs = (
            x.reduce(_SUPERSAMPLING) for x in (self._paved.image, self._used_as(_FOREST), self._roofs.image)
        )
        blur = ImageFilter.GaussianBlur(_SHADE / self._grid.scale / self._roofs.pixel / _SUPERSAMPLING)
        return Image.merge("RGB", (paved, canopy, roofs.filter(blur)))

    def _used_as(self, *uses: int) -> Image.Image:
        return self._uses.image.point(lambda use: 255 * (use in uses))


def snow_line(grid: TileGrid) -> float:
    return float(np.interp(abs(to_degrees(grid.centre)[1]), list(_SNOW_LINE), list(_SNOW_LINE.values())))


def _wild_colours(heights: Floats, snow: float) -> np.typing.NDArray[np.uint8]:
    share = heights / snow
    belts = np.stack(
        [np.interp(share, list(_BELTS), channel) for channel in np.transpose(list(_BELTS.values()))], -1
    )
    return np.asarray(belts + (_SNOW - belts) * smoothstep(0.97, 1.1, share)[..., None], np.uint8)
