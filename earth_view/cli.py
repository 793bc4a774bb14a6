"""The `earth-view` command."""

import atexit
import gc
import logging
import shlex
import signal
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import earth_view
from earth_view.places.download.addresses import GEOFABRIK, GLO30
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


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"earth-view {earth_view.__version__}")
        raise typer.Exit


def _option(name: str, text: str, metavar: str | None = None, **limits: Any) -> Any:
    """Every option can also be set in the environment."""
    variable = f"EARTH_VIEW_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", envvar=variable, help=text, metavar=metavar, **limits)


def _sources(name: str, text: str) -> Any:
    return _option(name, f"{text} It may be repeated.", "FILE_OR_URL")


def _place(text: str) -> Any:
    return typer.Argument(envvar="EARTH_VIEW_PLACE", help=f"A folder of elevation and OSM files, {text}")


_Cache = Annotated[Path | None, _option("cache", "Where indexes and tiles are kept.", "DIR")]
_Dem = Annotated[list[str] | None, _sources("dem", "Elevation: a raster, a tile set or a COG.")]
_Osm = Annotated[list[str] | None, _sources("osm", "A map: an extract, a tile set or Overpass.")]
_Bathymetry = Annotated[list[str] | None, _sources("bathymetry", "Depths, or heights of the bed.")]
_DemUnit = Annotated[Literal["m", "ft"] | None, _option("dem-unit", "The unit of the DEM's heights.")]
_DemCrs = Annotated[str | None, _option("dem-crs", "The DEM's coordinate system.", "CRS")]
_RawDem = Annotated[bool, _option("raw-dem", "Keep the DEM's own heights, with its roofs and treetops.")]
_Offline = Annotated[bool, _option("offline", "Contact nothing but loopback.")]


@app.callback()
def commands(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Open a place on Earth and drive, fly or boat through it. With no command, serve."""


@app.command(epilog="Example: earth-view download faroe-islands --out places/faroe")
def download(
    region: Annotated[str, typer.Argument(help="A Geofabrik region's id or name, such as faroe-islands.")],
    out: Annotated[Path, _option("out", "The place's folder.", "DIR")],
    force: Annotated[bool, _option("force", "Fetch even a very large region.")] = False,
    dry_run: Annotated[bool, _option("dry-run", "Only state the size.")] = False,
    geofabrik_url: Annotated[str, _option("geofabrik-url", "Where index-v1.json is.", "URL")] = GEOFABRIK,
    glo30_url: Annotated[str, _option("glo30-url", "Where the elevation files are.", "URL")] = GLO30,
    offline: _Offline = False,
) -> None:
    """Fetch a region's map and elevation into a folder that `serve` opens."""
    # Imported here, so that the other commands and `--help` start without them.
    from earth_view.places.download.folder import fill_folder
    from earth_view.places.download.geofabrik import find_region, read_regions
    from earth_view.places.download.plan import make_plan
    from earth_view.places.download.progress import progress_bar
    from terrain.caching.disk import DiskCache
    from terrain.sources.remote.fetch import Fetcher, is_url

    for option, url in (("--geofabrik-url", geofabrik_url), ("--glo30-url", glo30_url)):
        if not is_url(url):
            raise InvalidInputError(f"{option}: should begin with http:// or https://")
    out = out.expanduser()
    # Nothing here is worth caching, so this cache is never opened.
    fetcher = Fetcher(DiskCache(out), offline=offline)
    with _resumable("download"):
        found = find_region(read_regions(fetcher, geofabrik_url.rstrip("/")), region)
        plan = make_plan(fetcher, found, glo30_url.rstrip("/"), force=force or dry_run)
        print(plan.describe(), flush=True)
        if dry_run:
            return
        with progress_bar(plan) as on_progress:
            fill_folder(fetcher, plan, out, on_progress)
    print(f"Done. Open it with: earth-view serve {shlex.quote(str(out))}")


@app.command(epilog=_EXAMPLES.rpartition("\n")[0])
def serve(
    place: Annotated[
        str | None, _place("a baked file or its URL, or 'practice'. Without any source, the public ones.")
    ] = None,
    at: Annotated[str | None, _option("at", "Where to start.", "LAT,LON")] = None,
    host: Annotated[str, _option("host", "The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int | None, _option("port", "8000, or a free one if that is busy.", min=0, max=65535)
    ] = None,
    token: Annotated[
        str | None, _option("token", "Serve whoever has this secret, anywhere.", "TOKEN")
    ] = None,
    public: Annotated[bool, _option("public", "Serve anyone, anywhere.")] = False,
    quota: Annotated[
        list[str] | None,
        _option("quota", "Change a quota of each visitor, such as views=4. It may be repeated.", "NAME=N"),
    ] = None,
    address_quota: Annotated[
        list[str] | None, _option("address-quota", "Likewise for all the visitors at one address.", "NAME=N")
    ] = None,
    proxy: Annotated[
        list[str] | None,
        _option("proxy", "Believe the X-Forwarded-For of this address. It may be repeated.", "ADDRESS"),
    ] = None,
    name: Annotated[
        str | None, _option("name", "Begin ids with this, so that a proxy can tell processes apart.", "NAME")
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        _option(
            "allow-origin",
            "Let pages on this origin, or * for all, embed the view. It may be repeated.",
            "ORIGIN",
        ),
    ] = None,
    no_browser: Annotated[bool, _option("no-browser", "Only print the URL.")] = False,
    offline: _Offline = False,
    cache: _Cache = None,
    cache_size: Annotated[int, _option("cache-size", "The limit on the cache.", "MB", min=1)] = 2048,
    data: Annotated[
        Path | None, _option("data", "Where stamps and worlds are kept. By default your data folder.", "DIR")
    ] = None,
    tile_max_age: Annotated[
        int, _option("tile-max-age", "How long browsers and CDNs may keep tiles.", "SECONDS", min=0)
    ] = 0,
    workers: Annotated[
        int | None, _option("workers", "Tile builders. By default one a core, up to 4.", min=1)
    ] = None,
    dem: _Dem = None,
    osm: _Osm = None,
    bathymetry: _Bathymetry = None,
    imagery: Annotated[
        str | None,
        _option("imagery", "Pictures to drape on the land: a tile set or a GeoTIFF.", "FILE_OR_URL"),
    ] = None,
    pack: Annotated[
        list[Path] | None,
        _option(
            "pack",
            "Add vehicle types, models and sounds. It may be repeated, and a later pack wins.",
            "DIR_OR_ZIP",
        ),
    ] = None,
    online: Annotated[bool, _option("online", "Put the public sources under your own.")] = False,
    dem_unit: _DemUnit = None,
    dem_crs: _DemCrs = None,
    raw_dem: _RawDem = False,
    river_currents: Annotated[bool, _option("river-currents", "Let rivers flow, at a guess.")] = False,
) -> None:
    """Serve a place, and open its page."""
    # First, so that it imports on the other core. A baked file or its URL needs no workers.
    if place in (None, "practice") or Path(place).expanduser().is_dir():
        start_fork_server()

    from earth_view.models import GeoPose
    from earth_view.service.access import Access, is_loopback
    from earth_view.service.quotas import Quotas
    from earth_view.service.visitors import proxy_networks
    from sim.parsing import parse

    if Access(allow_origin or (), token, public).is_private and not is_loopback(host):
        raise InvalidInputError(
            f"--host: other machines can reach {host}, so it needs --token TOKEN, or --public"
        )
    start = None if at is None else parse(GeoPose, _coordinates(at))
    quotas = _pairs("--quota", quota), _pairs("--address-quota", address_quota)
    Quotas.of(*quotas, is_public=public)
    proxies = proxy_networks(proxy or ())

    # Only now, so that a mistyped option is named at once.
    import pyproj

    from earth_view.runtime.resources import data_folder
    from earth_view.service.processes import check_name
    from earth_view.service.server import listen, run_server

    process = "" if name is None else check_name(name)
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
        earth.process = process
        if start:
            earth.place_data.check_inside(start)
            earth.home = start
        earth.warm_up()
        shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        url = f"http://{shown}:{listener.getsockname()[1]}/"

        def announce() -> None:
            print(f"{earth.name} is at {url} (Ctrl+C stops it)", flush=True)
            if token:
                print("In a browser, add ?token= and the token to that address", flush=True)
            if not no_browser:
                threading.Thread(
                    target=webbrowser.open, args=(url + f"?token={token}" * bool(token),), daemon=True
                ).start()

        options: dict[str, Any] = {"token": token, "public": public, "tile_max_age": tile_max_age}
        options["quota"], options["address_quota"] = quotas
        run_server(
            earth,
            earth_view.create_app(earth, allow_origins=allow_origin or (), **options),
            listener,
            announce,
            proxies,
        )


@app.command(
    epilog="Example: earth-view bake places/monaco --out monaco.pmtiles --bbox 7.40,43.72,7.44,43.76"
)
def bake(
    out: Annotated[Path, _option("out", "The archive to write.", "FILE")],
    place: Annotated[str | None, _place("or 'practice'.")] = None,
    bbox: Annotated[str | None, _option("bbox", "Only this part, in degrees.", "W,S,E,N")] = None,
    scheduler: Annotated[str | None, _option("scheduler", "Work on this Dask cluster.", "ADDRESS")] = None,
    workers: Annotated[
        int | None, _option("workers", "Local processes. By default one for each core.", min=1)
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
    with _resumable("bake"):
        bake_place(place, out, options, bbox=box, scheduler=scheduler, cache=cache, workers=workers)
    print(f"Done, {out.stat().st_size / 1e6:,.1f} MB. Open it with: earth-view serve {shlex.quote(str(out))}")


@contextmanager
def _resumable(job: str) -> Iterator[None]:
    """A job that is stopped has failed, unlike a server."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        raise EarthViewError(f"the {job} was stopped; the same command goes on from here") from None


def _box(text: str) -> tuple[float, float, float, float]:
    try:
        west, south, east, north = map(float, text.split(","))
    except ValueError:
        raise InvalidInputError(
            f"--bbox: should be W,S,E,N in degrees, such as 7.40,43.72,7.44,43.76, not {text!r}"
        ) from None
    return west, south, east, north


def _pairs(option: str, texts: list[str] | None) -> dict[str, float]:
    try:
        return {name: float(number) for name, number in (text.split("=") for text in texts or ())}
    except ValueError:
        raise InvalidInputError(f"{option}: should be NAME=NUMBER, such as views=4") from None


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
