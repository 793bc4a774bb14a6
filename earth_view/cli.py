"""The `earth-view` command."""

import atexit
import gc
import logging
import shlex
import signal
import sys
import threading
import webbrowser
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import earth_view
from earth_view.places.download.command import download
from earth_view.runtime.memory import GC_THRESHOLD, share_heaps
from earth_view.runtime.processes import start_fork_server
from terrain.errors import EarthViewError, InvalidInputError, UnavailableError

_USAGE_ERROR, _FAILURE = 2, 1
_OWN_ARGUMENTS = ("serve", "bake", "download", "--help", "--version")

_EXAMPLES = """\b
Examples:
  earth-view                                    the whole Earth
  earth-view practice                           the practice region, with no network
  earth-view places/faroe --at 62.055,-7.235    your own DEM and OSM files
  earth-view places/faroe --host 0.0.0.0 --token a-long-random-secret
  earth-view bake places/faroe --out faroe.pmtiles"""

app = typer.Typer(
    epilog=_EXAMPLES, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
app.command(epilog="Example: earth-view download faroe-islands --out places/faroe")(download)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"earth-view {earth_view.__version__}")
        raise typer.Exit


def _source_option(name: str, text: str) -> Any:
    return typer.Option(
        envvar=f"EARTH_VIEW_{name}", metavar="FILE_OR_URL", help=f"{text} It may be repeated."
    )


_Cache = Annotated[
    Path | None,
    typer.Option(envvar="EARTH_VIEW_CACHE", metavar="DIR", help="Where indexes and tiles are kept."),
]
_Dem = Annotated[list[str] | None, _source_option("DEM", "Elevation: a raster, a tile set or a COG.")]
_Osm = Annotated[list[str] | None, _source_option("OSM", "A map: an extract, a tile set or Overpass.")]
_Bathymetry = Annotated[list[str] | None, _source_option("BATHYMETRY", "Depths, or heights of the bed.")]
_DemUnit = Annotated[
    Literal["m", "ft"] | None,
    typer.Option(envvar="EARTH_VIEW_DEM_UNIT", help="The unit of the DEM's heights."),
]
_RawDem = Annotated[
    bool,
    typer.Option(
        "--raw-dem",
        envvar="EARTH_VIEW_RAW_DEM",
        help="Keep the DEM's own heights, with its roofs and treetops.",
    ),
]
_DemCrs = Annotated[
    str | None, typer.Option(envvar="EARTH_VIEW_DEM_CRS", metavar="CRS", help="The DEM's coordinate system.")
]


@app.callback()
def commands(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Open a place on Earth and drive, fly or boat through it. With no command, serve."""


@app.command(epilog=_EXAMPLES.rpartition("\n")[0])
def serve(
    place: Annotated[
        str | None,
        typer.Argument(
            envvar="EARTH_VIEW_PLACE",
            help="A folder of elevation and OSM files, a baked file or its URL, or 'practice'."
            " Without any source, the public ones.",
        ),
    ] = None,
    at: Annotated[
        str | None, typer.Option(envvar="EARTH_VIEW_AT", metavar="LAT,LON", help="Where to start.")
    ] = None,
    host: Annotated[
        str, typer.Option(envvar="EARTH_VIEW_HOST", help="The address to listen on.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None,
        typer.Option(envvar="EARTH_VIEW_PORT", min=0, max=65535, help="8000, or a free one if that is busy."),
    ] = None,
    token: Annotated[
        str | None,
        typer.Option(
            envvar="EARTH_VIEW_TOKEN", metavar="TOKEN", help="Serve whoever has this secret, anywhere."
        ),
    ] = None,
    public: Annotated[
        bool, typer.Option("--public", envvar="EARTH_VIEW_PUBLIC", help="Serve anyone, anywhere.")
    ] = False,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(
            envvar="EARTH_VIEW_ALLOW_ORIGIN",
            metavar="ORIGIN",
            help="Let pages on this origin, or * for all, embed the view. It may be repeated.",
        ),
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", envvar="EARTH_VIEW_NO_BROWSER", help="Only print the URL.")
    ] = False,
    offline: Annotated[
        bool, typer.Option("--offline", envvar="EARTH_VIEW_OFFLINE", help="Contact nothing but loopback.")
    ] = False,
    cache: _Cache = None,
    cache_size: Annotated[
        int,
        typer.Option(envvar="EARTH_VIEW_CACHE_SIZE", min=1, metavar="MB", help="The limit on the cache."),
    ] = 2048,
    data: Annotated[
        Path | None,
        typer.Option(
            envvar="EARTH_VIEW_DATA",
            metavar="DIR",
            help="Where stamps are kept. By default your data folder.",
        ),
    ] = None,
    tile_max_age: Annotated[
        int,
        typer.Option(
            envvar="EARTH_VIEW_TILE_MAX_AGE",
            min=0,
            metavar="SECONDS",
            help="How long browsers and CDNs may keep tiles.",
        ),
    ] = 0,
    workers: Annotated[
        int | None,
        typer.Option(
            envvar="EARTH_VIEW_WORKERS", min=1, help="Tile builders. By default one a core, up to 4."
        ),
    ] = None,
    dem: _Dem = None,
    osm: _Osm = None,
    bathymetry: _Bathymetry = None,
    imagery: Annotated[
        str | None,
        typer.Option(
            envvar="EARTH_VIEW_IMAGERY",
            metavar="FILE_OR_URL",
            help="Pictures to drape on the land: a tile set or a GeoTIFF.",
        ),
    ] = None,
    pack: Annotated[
        list[Path] | None,
        typer.Option(
            envvar="EARTH_VIEW_PACK",
            metavar="DIR_OR_ZIP",
            help="Add vehicle types, models and sounds. It may be repeated, and a later pack wins.",
        ),
    ] = None,
    online: Annotated[
        bool,
        typer.Option("--online", envvar="EARTH_VIEW_ONLINE", help="Put the public sources under your own."),
    ] = False,
    dem_unit: _DemUnit = None,
    dem_crs: _DemCrs = None,
    raw_dem: _RawDem = False,
    river_currents: Annotated[
        bool,
        typer.Option(
            "--river-currents", envvar="EARTH_VIEW_RIVER_CURRENTS", help="Let rivers flow, at a guess."
        ),
    ] = False,
) -> None:
    """Serve a place, and open its page."""
    # First, so that it imports on the other core. A baked file or its URL needs no workers.
    if place in (None, "practice") or Path(place).expanduser().is_dir():
        start_fork_server()

    from earth_view.models import GeoPose
    from earth_view.service.access import Access, is_loopback
    from sim.parsing import parse

    if Access(allow_origin or (), token, public).is_private and not is_loopback(host):
        raise InvalidInputError(
            f"--host: other machines can reach {host}, so it needs --token TOKEN, or --public"
        )
    start = None if at is None else parse(GeoPose, _coordinates(at))

    # Only now, so that a mistyped option is named at once.
    import pyproj

    from earth_view.runtime.resources import data_folder
    from earth_view.service.server import listen, run_server

    if offline:
        # PROJ can be set to download datum grids, which it does by itself.
        pyproj.network.set_network_enabled(False)  # type: ignore[attr-defined]
    open_earth = partial(
        earth_view.Earth.open,
        packs=pack or (),
        cache=cache,
        cache_size=cache_size * 2**20,
        data=data or data_folder(),
        offline=offline,
        river_currents=river_currents,
        workers=workers,
    )
    sources: dict[str, Any] = {"dem": dem or (), "osm": osm or (), "bathymetry": bathymetry or ()}
    sources |= {"dem_unit": dem_unit, "dem_crs": dem_crs, "raw_dem": raw_dem}
    is_bare = not (place or dem or osm or online)
    with listen(host, port) as listener, ExitStack() as stack:
        try:
            earth = open_earth(place, **sources, online=online or is_bare, imagery=imagery)
        except UnavailableError as error:
            if not is_bare:
                raise
            earth, start = open_earth("practice"), None
            earth.notice = f"This is the fictional practice region, because {error}."
            print(earth.notice, file=sys.stderr)
        stack.enter_context(earth)
        if start:
            earth.place_data.check_inside(start)
            earth.home = start
        earth.warm_up()
        name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        url = f"http://{name}:{listener.getsockname()[1]}/"

        def announce() -> None:
            print(f"{earth.name} is at {url} (Ctrl+C stops it)", flush=True)
            if token:
                print("In a browser, add ?token= and the token to that address", flush=True)
            if not no_browser:
                threading.Thread(
                    target=webbrowser.open, args=(url + f"?token={token}" * bool(token),), daemon=True
                ).start()

        options: dict[str, Any] = {"token": token, "public": public, "tile_max_age": tile_max_age}
        run_server(
            earth,
            earth_view.create_app(earth, allow_origins=allow_origin or (), **options),
            listener,
            announce,
        )


@app.command(
    epilog="Example: earth-view bake places/monaco --out monaco.pmtiles --bbox 7.40,43.72,7.44,43.76"
)
def bake(
    out: Annotated[Path, typer.Option(envvar="EARTH_VIEW_OUT", metavar="FILE", help="The archive to write.")],
    place: Annotated[
        str | None,
        typer.Argument(envvar="EARTH_VIEW_PLACE", help="A folder of elevation and OSM files, or 'practice'."),
    ] = None,
    bbox: Annotated[
        str | None,
        typer.Option(envvar="EARTH_VIEW_BBOX", metavar="W,S,E,N", help="Only this part, in degrees."),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(envvar="EARTH_VIEW_SCHEDULER", metavar="ADDRESS", help="Work on this Dask cluster."),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(
            envvar="EARTH_VIEW_WORKERS", min=1, help="Local processes. By default one for each core."
        ),
    ] = None,
    cache: _Cache = None,
    dem: _Dem = None,
    osm: _Osm = None,
    bathymetry: _Bathymetry = None,
    dem_unit: _DemUnit = None,
    dem_crs: _DemCrs = None,
    raw_dem: _RawDem = False,
    # Known only so that it is refused with the reason.
    online: Annotated[bool, typer.Option("--online", hidden=True)] = False,
) -> None:
    """Write a place into one file, which `serve` opens from a disk or a static host."""
    if not (place or dem or online):
        raise InvalidInputError("PLACE: name the folder to bake, or give --dem")
    box, out = None if bbox is None else _box(bbox), out.expanduser()

    from earth_view.baking.bake import bake as bake_place
    from earth_view.places.place import SourceOptions

    options = SourceOptions(dem or (), osm or (), bathymetry or (), online, dem_unit, dem_crs, raw_dem)
    # A bake that is stopped has failed, unlike a server.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        bake_place(place, out, options, bbox=box, scheduler=scheduler, cache=cache, workers=workers)
    except KeyboardInterrupt:
        raise EarthViewError("the bake was stopped; the same command goes on from here") from None
    print(f"Done, {out.stat().st_size / 1e6:,.1f} MB. Open it with: earth-view serve {shlex.quote(str(out))}")


def _box(text: str) -> tuple[float, float, float, float]:
    try:
        west, south, east, north = map(float, text.split(","))
    except ValueError:
        raise InvalidInputError(
            f"--bbox: should be W,S,E,N in degrees, such as 7.40,43.72,7.44,43.76, not {text!r}"
        ) from None
    return west, south, east, north


def _coordinates(text: str) -> dict[str, str]:
    parts = text.split(",")
    if len(parts) != 2:
        raise InvalidInputError(f"--at: should be LAT,LON in degrees, such as 62.055,-7.235, not {text!r}")
    return {"latitude": parts[0].strip(), "longitude": parts[1].strip()}


def main() -> None:
    gc.set_threshold(GC_THRESHOLD)
    share_heaps()
    # The last collection would only free what the system is about to.
    atexit.register(gc.freeze)
    handler = logging.StreamHandler()
    for package in ("earth_view", "terrain", "water"):
        logging.getLogger(package).addHandler(handler)
        logging.getLogger(package).setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    arguments = sys.argv[1:]
    if not arguments or arguments[0] not in _OWN_ARGUMENTS:
        arguments = ["serve", *arguments]
    try:
        app(arguments, prog_name="earth-view", standalone_mode=False)
    except EarthViewError as error:
        _fail(str(error), _USAGE_ERROR if isinstance(error, InvalidInputError) else _FAILURE)
    except typer.TyperException as error:
        _fail(error.format_message(), _USAGE_ERROR)


def _fail(message: str, status: int) -> None:
    print(f"earth-view: {' '.join(message.split())}", file=sys.stderr)
    sys.exit(status)
