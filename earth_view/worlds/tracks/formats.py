"""Tracks as GPX, GeoJSON and CSV, and as tables of pandas and GeoPandas."""

import csv
import io
import json
from collections.abc import Iterator
from datetime import timedelta
from importlib import import_module
from typing import Any
from xml.etree import ElementTree

import numpy as np
import shapely

from earth_view.worlds.tracks.points import FIELDS, TrackData, Traveller
from sim.physics.totals import TOTALS
from terrain.arrays import Ints

_POSITION = "longitude", "latitude", "altitude"


def as_csv(track: TrackData) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["leg", "id", "type", *FIELDS])
    for leg, who, columns in _stretches(track, track.leg_starts):
        writer.writerows([leg, who.id, who.type, *row] for row in zip(*columns.values(), strict=True))
    return text.getvalue()


def as_features(track: TrackData) -> dict[str, Any]:
    features = []
    for leg, who, columns in _stretches(track, _line_starts(track)):
        line = [list(x) for x in zip(*(columns[name] for name in _POSITION), strict=True)]
        geometry = {"type": "LineString", "coordinates": line}
        if len(line) == 1:
            geometry = {"type": "Point", "coordinates": line[0]}
        properties = {"leg": leg, **who._asdict(), "times": columns["time"], "speeds": columns["speed"]}
        features.append({"type": "Feature", "geometry": geometry, "properties": properties})
    return {"type": "FeatureCollection", "features": features}


def as_geojson(track: TrackData) -> str:
    return json.dumps(as_features(track))


def as_gpx(track: TrackData) -> str:
    """Its times count from when the track began by the wall clock, and never run back for one traveller."""
    root = ElementTree.Element(
        "gpx", version="1.1", creator="earth-view", xmlns="http://www.topografix.com/GPX/1/1"
    )
    add, earliest = ElementTree.SubElement, track.points["time"].min(initial=np.inf)
    elapsed, last = 0.0, None
    for _, who, columns in _stretches(track, track.leg_starts):
        if track.is_concurrent and who.id != last:
            elapsed, last = columns["time"][0] - earliest, who.id
        element = add(root, "trk")
        add(element, "name").text = f"{who.label} {who.id}" if track.is_concurrent else who.label
        add(element, "type").text = who.kind
        segment, offset = add(element, "trkseg"), elapsed - columns["time"][0]
        offset = max(offset, -earliest) if track.is_concurrent else offset
        for time, latitude, longitude, altitude, *_ in zip(*columns.values(), strict=True):
            elapsed = time + offset
            point = add(segment, "trkpt", lat=f"{latitude:.8f}", lon=f"{(longitude + 180) % 360 - 180:.8f}")
            add(point, "ele").text = f"{altitude:.3f}"
            moment = track.began + timedelta(seconds=elapsed)
            add(point, "time").text = moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, encoding="unicode")


def as_table(track: TrackData) -> Any:
    columns = {"leg": track.points["leg"], "id": track.column("id"), "type": track.column("type")}
    return _library("pandas").DataFrame(columns | {name: track.points[name] for name in FIELDS})


def as_points(track: TrackData) -> Any:
    geopandas, geometry = _library("geopandas"), shapely.points(*(track.points[x] for x in _POSITION))
    return geopandas.GeoDataFrame(as_table(track), geometry=geometry, crs="EPSG:4326")


def as_lines(track: TrackData) -> Any:
    geopandas, points, starts = _library("geopandas"), track.points, _line_starts(track)
    ends = np.append(starts, len(points))[1:] - 1
    firsts = track._replace(points=points[starts], owners=track.owners[starts])
    table = as_table(firsts)[["leg", "id", "type"]].assign(
        start=firsts.points["time"], end=points["time"][ends]
    )
    for name, total in zip(("distance", "energy", "contacts"), TOTALS, strict=True):
        table[name] = points[total][ends] - points[total][starts]
    positions = np.column_stack([points[name] for name in _POSITION])
    lines = [
        shapely.linestrings(positions[a : b + 1]) if b > a else shapely.points(positions[a])
        for a, b in zip(starts, ends, strict=True)
    ]
    return geopandas.GeoDataFrame(table, geometry=lines, crs="EPSG:4326")


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        raise ModuleNotFoundError(f"to_{name}() needs {name}: run `pip install {name}`", name=name) from None


def _line_starts(track: TrackData) -> Ints:
    """RFC 7946 asks that no line crosses the antimeridian."""
    cuts = np.flatnonzero(np.abs(np.diff(track.points["longitude"])) > 180) + 1
    return np.union1d(track.leg_starts, cuts)


def _stretches(track: TrackData, starts: Ints) -> Iterator[tuple[int, Traveller, dict[str, list[float]]]]:
    for start, own in zip(starts.tolist(), np.split(track.points, starts)[1:], strict=True):
        columns = {name: own[name].round(digits).tolist() for name, digits in FIELDS.items()}
        yield int(own["leg"][0]), track.travellers[track.owners[start]], columns
