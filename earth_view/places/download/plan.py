"""What a region takes to download, found out before any of it is fetched."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rich.filesize import decimal

from earth_view.places.download.copernicus import Bucket, check_square, squares_under
from earth_view.places.download.geofabrik import Region, find_extract
from earth_view.places.download.transfer import Download
from terrain.errors import RefusedError, SourceError
from terrain.sources.remote.fetch import Fetcher, host_of

# In bytes. A country the size of Germany passes, and a continent does not.
LARGEST_DOWNLOAD = 10 * 10**9
# At some 30 MB each, more than these pass that limit, so their sizes are not asked for one by one.
MOST_SQUARES = 500


class Item(NamedTuple):
    name: str
    """In the place's folder."""
    file: Download
    find_again: Callable[[], Download | None]
    check: Callable[[Path], None] | None = None
    """Raises `ValueError` for a damaged file."""


class Plan(NamedTuple):
    region: Region
    extract: Item
    elevation: list[Item]
    absent: int
    """How many of the region's squares have no elevation file."""

    @property
    def items(self) -> list[Item]:
        return [self.extract, *self.elevation]

    @property
    def size(self) -> int:
        return sum(item.file.size for item in self.items)

    def describe(self) -> str:
        of_map = self.extract.file.size
        return (
            f"{self.region.label} is {decimal(self.size)}: {decimal(of_map)} of map, and"
            f" {decimal(self.size - of_map)} of elevation for {len(self.elevation)} of its"
            f" {len(self.elevation) + self.absent} one-degree squares"
        )


def make_plan(fetcher: Fetcher, region: Region, glo30_url: str, *, force: bool = False) -> Plan:
    find = partial(find_extract, fetcher, region)
    extract = Item(region.file_name, find(), find)
    bucket, touched = Bucket(fetcher, glo30_url), squares_under(region.outline())
    squares = [square for square in touched if bucket.may_have(square)]
    if len(squares) > MOST_SQUARES and not force:
        size = f"{decimal(extract.file.size)} of map and {len(squares)} one-degree squares of elevation"
        raise _too_large(f"{region.label} is {size}", f"{MOST_SQUARES} squares")
    elevation = [
        Item(f"{square.name}.tif", file, partial(bucket.find, square), partial(check_square, square))
        for square in squares
        if (file := bucket.find(square))
    ]
    if not elevation:
        raise SourceError(f"{host_of(glo30_url)} has no elevation for {region.id}, and a place needs some")
    plan = Plan(region, extract, elevation, len(touched) - len(elevation))
    if plan.size > LARGEST_DOWNLOAD and not force:
        raise _too_large(plan.describe(), decimal(LARGEST_DOWNLOAD))
    return plan


def _too_large(size: str, limit: str) -> RefusedError:
    return RefusedError(f"{size}, which is over the limit of {limit}: choose a part of it, or add --force")
