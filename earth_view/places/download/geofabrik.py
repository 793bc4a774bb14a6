"""Geofabrik's regions, and their extracts."""

import difflib
import json
import re
from typing import Any, NamedTuple

import shapely

from earth_view.places.download.addresses import GEOFABRIK
from earth_view.places.download.transfer import Download, probe
from earth_view.search.spelling import fold, spellings
from terrain.arrays import Geometry
from terrain.errors import InvalidInputError, SourceError
from terrain.sources.remote.fetch import Fetcher, host_of

_MOST_SUGGESTIONS = 8
# Of difflib's ratio. It lets a letter or two in a name be wrong.
_LEAST_LIKENESS = 0.75


class Region(NamedTuple):
    id: str
    name: str
    parent: str
    codes: tuple[str, ...]
    """ISO 3166."""
    url: str
    geometry: Any
    """GeoJSON."""

    @property
    def label(self) -> str:
        return f"{self.id} ({self.name}, in {self.parent})" if self.parent else f"{self.id} ({self.name})"

    @property
    def file_name(self) -> str:
        """Folded, since an id may hold a slash."""
        return f"{fold(self.id).replace(' ', '-')}.osm.pbf"

    def outline(self) -> Geometry:
        try:
            return shapely.make_valid(shapely.from_geojson(json.dumps(self.geometry)))
        except shapely.errors.ShapelyError:
            raise SourceError(f"the index has no outline of {self.id}, so its elevation is unknown") from None


def read_regions(fetcher: Fetcher, base: str) -> list[Region]:
    body = fetcher.download(f"{base}/index-v1.json", lambda body: _regions(body, base))
    if body is None:
        raise SourceError(f"{host_of(base)} has no index-v1.json at this address")
    return _regions(body, base)


def find_region(regions: list[Region], text: str) -> Region:
    """By its exact id, or else by a name, path or code that only it has."""
    wanted = fold(text)
    names = [(region, _names(region)) for region in regions]
    found = [r for r in regions if r.id == text] or [region for region, own in names if wanted in own]
    if len(found) == 1:
        return found[0]
    if found:
        raise InvalidInputError(f"{text!r} names several regions, so give one's id: {_listed(found)}")
    likeness = {region.id: max(_likeness(wanted, name) for name in own) for region, own in names}
    near = sorted((r for r in regions if likeness[r.id] >= _LEAST_LIKENESS), key=lambda r: -likeness[r.id])
    advice = f"the nearest are {_listed(near)}" if near else f"they are listed at {GEOFABRIK}"
    raise InvalidInputError(f"no region is called {text!r}: {advice}")


def find_extract(fetcher: Fetcher, region: Region) -> Download:
    """With its published checksum."""
    file = probe(fetcher, region.url)
    if file is None:
        raise SourceError(f"{host_of(region.url)} has no extract of {region.id}")
    # `-latest` redirects to a dated file. The checksum beside that one cannot be of another day.
    for url in dict.fromkeys((file.url, region.url)):
        if body := fetcher.download(f"{url}.md5", _checksum):
            return file._replace(md5=_checksum(body))
    raise SourceError(f"{host_of(region.url)} has no .md5 checksum for the extract of {region.id}")


def _regions(body: bytes, base: str) -> list[Region]:
    try:
        return [
            Region(
                about["id"],
                # Some names have a line break, in HTML, before their translation.
                " ".join(re.sub(r"<br\s*/?>", " ", about["name"]).split()),
                about.get("parent") or "",
                (*about.get("iso3166-1:alpha2", ()), *about.get("iso3166-2", ())),
                # A mirror's copy of the index still points at Geofabrik.
                about["urls"]["pbf"].replace(f"{GEOFABRIK}/", f"{base}/", 1),
                feature.get("geometry"),
            )
            for feature in json.loads(body)["features"]
            if "pbf" in (about := feature["properties"]).get("urls", ())
        ]
    except (AttributeError, KeyError, TypeError):
        raise ValueError("not a Geofabrik index") from None


def _names(region: Region) -> set[str]:
    path = region.url.removesuffix("-latest.osm.pbf").split("/")[3:]
    tails = ("/".join(path[start:]) for start in range(len(path)))
    names = region.id, region.name, *re.split(r"[()]", region.name), *tails, *region.codes
    return {form for name in names for form in spellings(name)}


def _likeness(wanted: str, name: str) -> float:
    ratio = difflib.SequenceMatcher(None, wanted, name).ratio()
    return max(ratio, _LEAST_LIKENESS) if wanted and f" {wanted}" in f" {name}" else ratio


def _listed(regions: list[Region]) -> str:
    return ", ".join(region.label for region in regions[:_MOST_SUGGESTIONS])


def _checksum(body: bytes) -> str:
    """The file is a line of `md5sum`."""
    if found := re.match(rb"\s*([0-9a-fA-F]{32})\b", body):
        return found[1].decode().lower()
    raise ValueError("not an MD5 checksum")
