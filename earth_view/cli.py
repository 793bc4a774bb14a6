"""The `earth-view` command."""

import logging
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
from earth_view.download.command import download
from terrain.errors import EarthViewError, InvalidInputError, UnavailableError

_USAGE_ERROR, _FAILURE = 2, 1
_OWN_ARGUMENTS = ("serve", "download", "--help", "--version")

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command(epilog="Example: earth-view download faroe-islands --out places/faroe")(download)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"earth-view {earth_view.__version__}")
        raise typer.Exit


def _source_option(name: str, text: str) -> Any:
    return typer.Option(
        envvar=f"EARTH_VIEW_{name}", metavar="FILE_OR_URL", help=f"{text} It may be repeated."
    )


@app.callback()
def commands(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Open a place on Earth and drive, fly or boat through it. With no command, serve."""


@app.command(epilog="Example: earth-view serve places/faroe --at 62.055,-7.235")
def serve(
    place: Annotated[
        str | None,
        typer.Argument(
            envvar="EARTH_VIEW_PLACE",
            help="A folder of elevation and OSM files, or 'practice'. Without any source, the public ones.",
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
    no_browser: Annotated[
        bool, typer.Option("--no-browser", envvar="EARTH_VIEW_NO_BROWSER", help="Only print the URL.")
    ] = False,
    offline: Annotated[
        bool, typer.Option("--offline", envvar="EARTH_VIEW_OFFLINE", help="Contact nothing but loopback.")
    ] = False,
    cache: Annotated[
        Path | None,
        typer.Option(envvar="EARTH_VIEW_CACHE", metavar="DIR", help="Where indexes and tiles are kept."),
    ] = None,
    cache_size: Annotated[
        int,
        typer.Option(envvar="EARTH_VIEW_CACHE_SIZE", min=1, metavar="MB", help="The limit on cached tiles."),
    ] = 2048,
    dem: Annotated[
        list[str] | None, _source_option("DEM", "Elevation: a raster, a tile set or a COG.")
    ] = None,
    osm: Annotated[
        list[str] | None, _source_option("OSM", "A map: an extract, a tile set or Overpass.")
    ] = None,
    bathymetry: Annotated[list[str] | None, _source_option("BATHYMETRY", "Heights under water.")] = None,
    online: Annotated[
        bool,
        typer.Option("--online", envvar="EARTH_VIEW_ONLINE", help="Put the public sources under your own."),
    ] = False,
    dem_unit: Annotated[
        Literal["m", "ft"] | None,
        typer.Option(envvar="EARTH_VIEW_DEM_UNIT", help="The unit of the DEM's heights."),
    ] = None,
    dem_crs: Annotated[
        str | None,
        typer.Option(envvar="EARTH_VIEW_DEM_CRS", metavar="CRS", help="The DEM's coordinate system."),
    ] = None,
) -> None:
    """Serve a place, and open its page."""
    import pyproj

    from earth_view.models import Home, parse
    from earth_view.service.server import listen, run_server

    start = None if at is None else parse(Home, _coordinates(at))
    if offline:
        # PROJ can be set to download datum grids, which it does by itself.
        pyproj.network.set_network_enabled(False)  # type: ignore[attr-defined]
    open_earth = partial(earth_view.Earth.open, cache=cache, cache_size=cache_size * 2**20, offline=offline)
    sources: dict[str, Any] = {"dem": dem or (), "osm": osm or (), "bathymetry": bathymetry or ()}
    is_bare = not (place or dem or osm or online)
    with listen(host, port) as listener, ExitStack() as stack:
        try:
            earth = open_earth(place, **sources, online=online or is_bare, dem_unit=dem_unit, dem_crs=dem_crs)
        except UnavailableError as error:
            if not is_bare:
                raise
            earth, start = open_earth("practice"), None
            earth.notice = f"This is the fictional practice region, because {error}."
            print(earth.notice, file=sys.stderr)
        stack.enter_context(earth)
        if start:
            earth.geography.check_inside(start)
            earth.home = start
        earth.warm_up()
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"

        def announce() -> None:
            print(f"{earth.name} is at {url} (Ctrl+C stops it)", flush=True)
            if not no_browser:
                threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

        run_server(earth, listener, announce)


def _coordinates(text: str) -> dict[str, str]:
    parts = text.split(",")
    if len(parts) != 2:
        raise InvalidInputError(f"--at: should be LAT,LON in degrees, such as 62.055,-7.235, not {text!r}")
    return {"latitude": parts[0].strip(), "longitude": parts[1].strip()}


def main() -> None:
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
