"""Waterways joined into courses, so that a river's level can be settled from source to mouth."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from terrain.sources.osm.features import Feature, FeatureKind, waterway_width


def join_courses(ways: Sequence[Feature]) -> Iterator[Feature]:
    """Each course, then its ways with its id in their `course` tag. At a confluence the widest goes on."""
    arriving, leaving = defaultdict(list), defaultdict(list)
    for number, way in enumerate(ways):
        leaving[way.nodes[0]].append(number)
        arriving[way.nodes[-1]].append(number)

    def fit(pair: tuple[int, int]) -> tuple[float, bool, float]:
        upper, lower = (ways[number] for number in pair)
        width = min(waterway_width(upper.tags), waterway_width(lower.tags))
        return (
            width,
            upper.tags.get("name") == lower.tags.get("name"),
            upper.shape.length + lower.shape.length,
        )

    onward = dict(
        max(((upper, lower) for upper in uppers for lower in leaving[node]), key=fit)
        for node, uppers in arriving.items()
        if node in leaving
    )
    fed, seen = set(onward.values()), set()
    # Sources come first. What is left after them runs in circles, and may start anywhere.
    for first in sorted(range(len(ways)), key=lambda number: number in fed):
        chain: list[Feature] = []
        step: int | None = first
        while step is not None and step not in seen:
            seen.add(step)
            chain.append(ways[step])
            step = onward.get(step)
        if chain:
            parts = [shapely.get_coordinates(way.shape)[bool(i) :] for i, way in enumerate(chain)]
            widest = max(chain, key=lambda way: waterway_width(way.tags))
            yield Feature(FeatureKind.COURSE, first, widest.tags, shapely.linestrings(np.concatenate(parts)))
            yield from (way._replace(tags={**way.tags, "course": str(first)}) for way in chain)
