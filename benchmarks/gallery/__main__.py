"""Draws the pictures in docs/images: `python -m benchmarks.gallery`, or with names only those."""

from itertools import groupby
from pathlib import Path
from typing import Annotated, NamedTuple

import typer
from playwright.sync_api import Page

from benchmarks.browser import open_browser
from benchmarks.gallery.files import save_jpeg
from benchmarks.gallery.vehicles import draw_sheet
from benchmarks.places import serving

IMAGES = Path(__file__).parents[2] / "docs" / "images"


class Shot(NamedTuple):
    place: str
    query: str = ""
    """The page's address. Without one, the picture is the sheet of vehicles."""
    keys: tuple[tuple[str, float], ...] = ()
    """Each is held in turn, for some seconds on the view's clock."""
    drag: tuple[float, float] = (0.0, 0.0)
    """How far the camera is then dragged around, right and down, in heights of the picture."""
    settling: float = 0.0
    """The seconds for which the clock first runs on, once the traffic has come."""


def by_day_and_night(name: str, shot: Shot, hour: float) -> dict[str, Shot]:
    hours = {"day": hour, "night": 22.5}
    return {f"{name}-{x}": shot._replace(query=f"{shot.query}&time={hours[x]}", settling=4.0) for x in hours}


SHOTS = {
    "orbit": Shot("innsbruck", "at=47.2745,11.3930&heading=0.05&distance=2100&elevation=0.14&time=15.3"),
    "cockpit": Shot(
        "innsbruck", "at=47.272,11.415&heading=4.6&vehicle=p51d&altitude=950&view=cockpit&time=9"
    ),
    "walk": Shot(
        "innsbruck",
        "at=47.2662,11.3940&heading=6.1&mode=walk&view=chase&time=11.5",
        (("w", 0.7),),
        (0.03, -0.07),
    ),
    **by_day_and_night(
        "innsbruck", Shot("innsbruck", "at=47.26673,11.39947&heading=5&mode=drive", drag=(0.1, -0.05)), 9.5
    ),
    **by_day_and_night(
        "vaduz", Shot("vaduz", "at=47.14029,9.52128&heading=2.1&mode=walk&view=cockpit", drag=(0, -0.09)), 16
    ),
    **by_day_and_night(
        "monaco", Shot("monaco", "at=43.73405,7.42236&heading=0.1&mode=drive", drag=(0.1, -0.04)), 10
    ),
    "drive": Shot("monaco", "at=43.7362,7.4215&heading=0&mode=drive&time=10", drag=(0.08, -0.03)),
    "boat": Shot("monaco", "at=43.7385,7.4315&mode=boat&time=8.5", (("w", 6),), (0.75, -0.06)),
    "dusk": Shot("monaco", "at=43.7375,7.4245&heading=5.4&distance=750&elevation=0.16&time=19.6"),
    "fly": Shot(
        "faroe",
        "at=62.0135,-7.236&heading=0.5&vehicle=p51d&altitude=230&time=16",
        (("a", 0.25),),
        (-0.12, 0.02),
    ),
    "vehicles": Shot("practice"),
}


def draw(page: Page, url: str, shot: Shot, has_panels: bool, out: Path) -> None:
    hidden = "" if has_panels else "&panels=off&labels=off"
    page.goto(f"{url}/?{shot.query}&render=demand&quality=high{hidden}")
    page.wait_for_function("() => window.earthView")
    pause(page)
    if shot.settling:
        page.evaluate("earthView.setPaused(false)")
        while not page.evaluate("earthView.traffic.pedestrians()"):
            page.wait_for_timeout(500)
        page.wait_for_timeout(1000 * shot.settling)
    for key, seconds in shot.keys:
        page.evaluate("earthView.setPaused(false)")
        end = page.evaluate("earthView.vehicleStatus().time") + seconds
        page.keyboard.down(key)
        page.wait_for_function(f"() => earthView.vehicleStatus().time > {end}")
        page.keyboard.up(key)
    if any(shot.drag):
        height = page.evaluate("innerHeight")
        page.mouse.move(height / 2, height / 2)
        page.mouse.down()
        page.mouse.move(height * (0.5 + shot.drag[0]), height * (0.5 + shot.drag[1]), steps=4)
    pause(page)
    page.evaluate(f"earthView.setPaused({str(not has_panels).lower()}).then(earthView.render)")
    # Without a GPU a frame can outlast the WebSocket, so the page is given time to connect again.
    page.screenshot()
    page.get_by_text("The connection to the service is lost").wait_for(state="hidden")
    save_jpeg(page.screenshot(), out)


def pause(page: Page) -> None:
    """It loads twice, since the camera settles on the finer ground and then needs other tiles."""
    page.evaluate("earthView.setPaused(true)")
    for _ in range(2):
        page.wait_for_timeout(1000)
        page.evaluate("earthView.whenLoaded()")


def main(names: Annotated[list[str] | None, typer.Argument(help=", ".join(SHOTS))] = None) -> None:
    if unknown := set(names or ()) - set(SHOTS):
        raise typer.BadParameter(f"no picture is named {', '.join(sorted(unknown))}")
    with open_browser() as browser:
        for place, own in groupby(names or SHOTS, lambda name: SHOTS[name].place):
            with serving(place) as url:
                for name in own:
                    out = IMAGES / f"{name}.jpg"
                    with browser.new_page(viewport={"width": 1600, "height": 900}) as page:
                        page.set_default_timeout(0)
                        if SHOTS[name].query:
                            draw(page, url, SHOTS[name], name == "orbit", out)
                        else:
                            draw_sheet(page, url, out)
                    print(out, flush=True)


if __name__ == "__main__":
    typer.run(main)
