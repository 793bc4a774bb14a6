"""`earth-view download`."""

import shlex
import signal
from pathlib import Path
from typing import Annotated

import typer

from earth_view.places.download.addresses import GEOFABRIK, GLO30
from terrain.errors import EarthViewError, InvalidInputError


def download(
    region: Annotated[str, typer.Argument(help="A Geofabrik region's id or name, such as faroe-islands.")],
    out: Annotated[Path, typer.Option(envvar="EARTH_VIEW_OUT", metavar="DIR", help="The place's folder.")],
    force: Annotated[
        bool, typer.Option("--force", envvar="EARTH_VIEW_FORCE", help="Fetch even a very large region.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", envvar="EARTH_VIEW_DRY_RUN", help="Only state the size.")
    ] = False,
    geofabrik_url: Annotated[
        str, typer.Option(envvar="EARTH_VIEW_GEOFABRIK_URL", metavar="URL", help="Where index-v1.json is.")
    ] = GEOFABRIK,
    glo30_url: Annotated[
        str, typer.Option(envvar="EARTH_VIEW_GLO30_URL", metavar="URL", help="Where the elevation files are.")
    ] = GLO30,
    offline: Annotated[
        bool, typer.Option("--offline", envvar="EARTH_VIEW_OFFLINE", help="Contact nothing but loopback.")
    ] = False,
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
    # A download that is stopped has failed, unlike a server.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        found = find_region(read_regions(fetcher, geofabrik_url.rstrip("/")), region)
        plan = make_plan(fetcher, found, glo30_url.rstrip("/"), force=force or dry_run)
        print(plan.describe(), flush=True)
        if dry_run:
            return
        with progress_bar(plan) as on_progress:
            fill_folder(fetcher, plan, out, on_progress)
    except KeyboardInterrupt:
        raise EarthViewError("the download was stopped; the same command goes on from here") from None
    print(f"Done. Open it with: earth-view serve {shlex.quote(str(out))}")
