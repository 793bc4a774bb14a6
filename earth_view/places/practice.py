"""The built-in practice region, which is opened like any folder."""

from os import PathLike
from pathlib import Path

from earth_view.runtime.resources import PACKS

PRACTICE = "practice"
PRACTICE_FOLDER = PACKS / "practice" / "region"


def folder_of(place: str | PathLike[str] | None) -> Path | None:
    if place is None:
        return None
    return PRACTICE_FOLDER if place == PRACTICE else Path(place).expanduser()
