"""The elements of a map file, one at a time, in the shape that Overpass gives them as JSON."""

import io
import json
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeAlias
from xml.etree import ElementTree

import osmium

from terrain.sources.osm.formats import Member, is_packed, map_format, maps_in, unpacked

Element: TypeAlias = dict[str, Any]

MEMBER_TYPES = {"n": "node", "w": "way", "r": "relation"}


def read_elements(path: Path, scratch: Path) -> Iterator[Element]:
    """Besides nodes, ways and relations there may be `bounds`. What was deleted is not `visible`."""
    for member in maps_in(path):
        match map_format(member):
            case "json":
                yield from _json_elements(member)
            case "xml":
                yield from _xml_elements(member)
            case None:
                raise ValueError("it is not OpenStreetMap data")
            case form:
                yield from _osmium_elements(osmium.io.File(str(on_disk(member, scratch)), form))


def on_disk(member: Member, scratch: Path) -> Path:
    """Osmium reads only files."""
    if isinstance(member, Path) and not is_packed(member):
        return member
    with unpacked(member) as stream, (scratch / "unpacked").open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return scratch / "unpacked"


def _check_remark(remark: str) -> None:
    """Overpass reports a timeout or a lack of memory after whatever it had already sent."""
    if "error" in remark:
        raise ValueError(f"Overpass did not finish, so run the query again: {remark}")


def _json_elements(member: Member) -> Iterator[Element]:
    """Streamed, since a parsed document takes many times the memory of its text."""
    # Only now, since few places have such a file.
    import ijson

    def items(path: str) -> Iterator[Any]:
        with unpacked(member) as data, io.TextIOWrapper(data, encoding, newline="") as text:
            utf8 = data if encoding == "utf-8" else SimpleNamespace(read=lambda n: text.read(n).encode())
            try:
                yield from ijson.items(utf8, path, use_float=True)
            except ijson.JSONError as error:
                raise ValueError("its JSON is damaged or cut short") from error

    with unpacked(member) as data:
        encoding = json.detect_encoding(data.read(4))
    # Three passes in C are done sooner than one whose events are sorted in Python.
    yield from items("elements.item")
    _check_remark(str(next(items("remark"), "")))
    yield from ({**bounds, "type": "bounds"} for bounds in islice(items("bounds"), 1))


def _xml_elements(member: Member) -> Iterator[Element]:
    with unpacked(member) as stream:
        events = ElementTree.iterparse(stream, ("start", "end"))
        root, depth = next(events)[1], 0
        if root.tag != "osm":
            raise ValueError(f"it holds <{root.tag}>, not OpenStreetMap data")
        for event, item in events:
            depth += 1 if event == "start" else -1
            if depth == 0:
                if item.tag == "remark":
                    _check_remark(item.text or "")
                yield _xml_element(item)
                root.clear()


def _xml_element(item: ElementTree.Element) -> Element:
    # JOSM keeps what was deleted in the file until it is uploaded.
    is_visible = item.get("action") != "delete" and item.get("visible") != "false"
    element: Element = {**item.attrib, "type": item.tag, "visible": is_visible}
    if len(item):
        element["tags"] = {tag.attrib["k"]: tag.get("v", "") for tag in item.findall("tag")}
        element["members"] = [{**member.attrib, **_xml_line(member)} for member in item.findall("member")]
        element.update(_xml_line(item))
    return element


def _xml_line(item: ElementTree.Element) -> Element:
    points = [point.attrib for point in item.findall("nd")]
    line: Element = {"nodes": [point["ref"] for point in points if "ref" in point]}
    if any("lat" in point for point in points):
        line["geometry"] = [point if "lat" in point else None for point in points]
    return line


def _osmium_elements(file: Any) -> Iterator[Element]:
    items: Any = osmium.FileProcessor(file)
    if (box := items.header.box()).valid():
        low, high = box.bottom_left, box.top_right
        yield {"type": "bounds", "minlon": low.lon, "minlat": low.lat, "maxlon": high.lon, "maxlat": high.lat}
    for item in items:
        element = {"type": MEMBER_TYPES[item.type_str()], "id": item.id, "tags": dict(item.tags)}
        element.update(version=item.version, visible=item.visible)
        if item.is_way():
            element["nodes"] = [node.ref for node in item.nodes]
        elif item.is_relation():
            members = item.members
            element["members"] = [
                {"type": MEMBER_TYPES[m.type], "ref": m.ref, "role": m.role} for m in members
            ]
        elif item.location.valid():
            element.update(lon=item.lon, lat=item.lat)
        yield element
