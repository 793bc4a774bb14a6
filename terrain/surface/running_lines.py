"""The lines that trains run on, with their stops and the side that they keep to."""

from collections.abc import Sequence

import numpy as np
import shapely

from terrain.arrays import Bools, Floats, Records, leftward, lengths, unit, with_heights
from terrain.layout import TUNNEL
from terrain.roads.railways import RailTrack
from terrain.roads.road import Road
from terrain.sampling.rail_records import RAIL_EDGE, RAILCAR, TRAIN, TRAM
from terrain.sources.osm.features import Feature
from terrain.sources.osm.measures import parse_speed
from terrain.surface.track_runs import RAIL_TOP, TrackRun

# In metres: how far from a track each kind of node still makes trains call there.
STOP_REACHES = {"station": 70.0, "halt": 30.0, "tram_stop": 15.0, "stop": 2.0}
# In metres: a node on the outside of a bend lies beside neither piece.
_BEND_SLACK = 1.5
# The other track of a pair lies between these metres to one side.
_TWIN = np.array([1.8, 6.5])
_SENSES = {"yes": 1, "forward": 1, "-1": -1, "backward": -1}


def stock_of(track: Road) -> int | None:
    """Nothing runs on a siding, in a yard or up a funicular."""
    if "service" in track.feature.tags or track.kind == "funicular":
        return None
    return {"rail": TRAIN, "tram": TRAM}.get(track.kind, RAILCAR)


def rail_edges(
    runs: Sequence[TrackRun], tracks: Sequence[Road], stations: Sequence[Feature]
) -> tuple[Records, Bools]:
    """Return the edges, and which are in a tunnel. `tracks` and `stations` are all those about the runs."""
    running = [track for track in tracks if stock_of(track) is not None]
    runs = [run for run in runs if stock_of(run.track) is not None]
    edges = [_edges(run, running, stations) for run in runs]
    is_in_tunnel = np.repeat(np.array([x.track.surface == TUNNEL for x in runs], bool), list(map(len, edges)))
    return np.concatenate([np.zeros(0, RAIL_EDGE), *edges]), is_in_tunnel


def _edges(run: TrackRun, running: Sequence[Road], stations: Sequence[Feature]) -> Records:
    track, points = run.track, run.track.at(run.chainage)
    rails = with_heights(points, run.heights + RAIL_TOP * (not run.is_flush))
    edges = np.zeros(len(points) - 1, RAIL_EDGE)
    edges["start"], edges["end"], edges["stock"] = rails[:-1], rails[1:], stock_of(track)
    edges["speed"] = parse_speed(track.feature.tags.get("maxspeed")) or np.inf
    edges["stop"], edges["sense"] = _stops(track, points, stations), _senses(track, points, running)
    return edges


def _stops(track: RailTrack, points: Floats, stations: Sequence[Feature]) -> Floats:
    shares, spans = np.full(len(points) - 1, np.nan), np.diff(points, axis=0) * track.scale
    for station in stations:
        if _is_served(track, station):
            offsets = (shapely.get_coordinates(station.shape) - points[:-1]) * track.scale
            along, aside = ((offsets * axis).sum(axis=1) for axis in (unit(spans), leftward(unit(spans))))
            is_beside = np.abs(along - lengths(spans) / 2) < lengths(spans) / 2 + _BEND_SLACK
            is_beside &= np.abs(aside) < STOP_REACHES.get(station.tags.get("railway", ""), 0.0)
            shares[is_beside] = (along / np.maximum(lengths(spans), 1e-9)).clip(0, 1)[is_beside]
    return shares


def _is_served(track: RailTrack, station: Feature) -> bool:
    if station.tags.get("railway") == "tram_stop":
        return track.kind != "rail"
    kind = station.tags.get("station")
    return kind == track.kind if kind in ("subway", "funicular", "light_rail") else track.kind != "tram"


def _senses(track: RailTrack, points: Floats, running: Sequence[Road]) -> Floats | int:
    """Without a tag, trains keep to the side of a double track that cars keep to on a road."""
    tags = track.feature.tags
    if sense := _SENSES.get(tags.get("railway:preferred_direction") or tags.get("oneway", "")):
        return sense
    alike = shapely.STRtree([other.line for other in running if other.kind == track.kind])
    middles, left = (points[:-1] + points[1:]) / 2, leftward(unit(np.diff(points, axis=0))) / track.scale
    senses = np.zeros(len(middles))
    for side in (1, -1):
        probes = shapely.linestrings(middles[:, None] + side * _TWIN[:, None] * left[:, None])
        senses[np.unique(alike.query(probes, "intersects")[0])] += side
    return -senses if track.keep_left else senses
