"""What turns each version of a saved document into the next."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

Format = Literal["snapshot", "recording", "fleet snapshot", "world snapshot", "stamps"]
Migration: TypeAlias = Callable[[dict[str, Any]], dict[str, Any]]


def _as_it_is(document: dict[str, Any]) -> dict[str, Any]:
    """For a version that only adds fields, which have defaults."""
    return document


def _stamps_as_changes(document: dict[str, Any]) -> dict[str, Any]:
    """Version 1 listed all solids at each change. Version 2 lists those that go and those that come."""
    count: object = 0
    for event in _events(document):
        if isinstance(event, dict) and event.get("kind") == "stamps":
            event["removed"], count = [(0, count)], event.get("count")
    return document


def _ending_without_totals(document: dict[str, Any]) -> dict[str, Any]:
    """Version 3 adds totals and trips to the state. A checksum that was taken before cannot cover them."""
    if isinstance(contents := document.get("contents"), dict):
        contents["endingHasTotals"] = False
    return document


def _without_pedestrians(document: dict[str, Any]) -> dict[str, Any]:
    """Version 5 has pedestrians by default. Cars would wait for them, and not drive as they were recorded."""
    for event in _events(document):
        settings = event
        for name in ("snapshot", "traffic", "settings"):
            settings = settings.get(name) if isinstance(settings, dict) else None
        if isinstance(settings, dict):
            settings["pedestrians"] = 0
    return document


def _events(document: dict[str, Any]) -> list[Any]:
    contents = document.get("contents")
    events = contents.get("events") if isinstance(contents, dict) else None
    return events if isinstance(events, list) else []


# The first of a format's migrations reads its version 1, and their number gives today's version.
MIGRATIONS: dict[Format, tuple[Migration, ...]] = {
    "snapshot": (_as_it_is,) * 4,
    "recording": (_stamps_as_changes, _ending_without_totals, _as_it_is, _without_pedestrians),
    "fleet snapshot": (_as_it_is,) * 5,
    "world snapshot": (_as_it_is,),
    "stamps": (),
}
