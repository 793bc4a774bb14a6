"""The colours of walls and roofs, by their tags or else by chance."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import ImageColor

from terrain.arrays import Floats, Ints
from terrain.scenery.parts import chance
from terrain.sources.osm.features import Tags

# A tagged colour is mixed with this share of grey, since mappers name the pure one.
_WEATHERING = 0.5
# What they mean by `red`.
_BRICK = 168, 92, 72


def picked(palette: Ints, ids: Ints, salt: int) -> Ints:
    colours: Ints = palette[(chance(ids, salt) * len(palette)).astype(int)]
    return colours


def tagged_colours(
    tags: Sequence[Tags], prefix: str, materials: Mapping[str, tuple[int, int, int]], usual: Ints
) -> Ints:
    """Return for each the colour that it names under a prefix, or its material's, or else the usual one."""
    colours, colour_key, material_key = usual.copy(), f"{prefix}:colour", f"{prefix}:material"
    for number, own in enumerate(tags):
        if colour_key in own and (colour := _weathered(own[colour_key])) is not None:
            colours[number] = colour
        elif own.get(material_key) in materials:
            colours[number] = materials[own[material_key]]
    return colours


def _weathered(name: str) -> Floats | None:
    if name.strip().lower() == "red":
        return np.array(_BRICK, float)
    try:
        colour = np.array(ImageColor.getrgb(name.replace("_", "").replace(" ", ""))[:3])
    except ValueError:
        return None
    grey = np.clip(colour.mean() + 50, 110, 235)
    return np.asarray(np.clip(colour + _WEATHERING * (grey - colour), 0, 255))
