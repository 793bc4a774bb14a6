"""Names anywhere on Earth, from a Photon geocoder."""

import json
from typing import Any

import httpx
import pyproj

from earth_view.search.results import SearchResult
from terrain.errors import UnavailableError
from terrain.sources.remote.fetch import Fetcher, host_of

PHOTON = "https://photon.komoot.io/api/"
# In seconds. Somebody is waiting, and the place's own names wait too.
_TIMEOUT = 4.0
# More than are shown, since Photon lists a city once for each of its boundaries.
_LIMIT = 10
_GEOD = pyproj.Geod(ellps="WGS84")


def ask_photon(fetcher: Fetcher, url: str, text: str) -> list[SearchResult]:
    """Raises a `SourceError` if there is no answer."""
    host = host_of(url)
    address = httpx.URL(url).copy_merge_params({"q": text, "limit": _LIMIT})
    try:
        body = fetcher.get(str(address), _results, timeout=_TIMEOUT)
    except UnavailableError as error:
        raise UnavailableError(f"the geocoder failed: {error}") from None
    if body is None:
        raise UnavailableError(f"the geocoder failed: {host} has none at this address")
    return _results(body)


def _results(body: bytes) -> list[SearchResult]:
    reply = json.loads(body)
    if not isinstance(reply, dict) or not isinstance(reply.get("features"), list):
        raise ValueError("not a GeoJSON feature collection")
    return [result for feature in reply["features"] if (result := _result(feature))]


def _result(feature: Any) -> SearchResult | None:
    """One odd feature does not spoil the others."""
    try:
        about = feature["properties"]
        longitude, latitude = feature["geometry"]["coordinates"][:2]
        address = " ".join(about[key] for key in ("street", "housenumber") if about.get(key))
        name = about.get("name") or address or about["postcode"]
        around = dict.fromkeys(about.get(key) for key in ("city", "state", "country"))
        value = about.get("osm_value")
        kind = (
            "street" if about.get("type") == "street" else about.get("osm_key") if value == "yes" else value
        )
        return SearchResult(
            name=name,
            latitude=latitude,
            longitude=longitude,
            kind=kind and kind.replace("administrative", "district").replace("_", " "),
            near=", ".join(part for part in around if part and part != name) or None,
            # West, north, east and south: two opposite corners.
            span=round(_GEOD.inv(*about["extent"])[2]) if about.get("extent") else None,
        )
    except (AttributeError, KeyError, TypeError, ValueError):
        return None
