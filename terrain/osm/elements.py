"""The elements of a map file, one at a time, in the shape that Overpass gives them as JSON."""

import bz2
import gzip
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO, TypeAlias
from xml.etree import ElementTree

import osmium

Element: TypeAlias = dict[str, Any]

MEMBER_TYPES = {"n": "node", "w": "way", "r": "relation"}
_SUFFIXES = {".pbf": "pbf", ".osm": "osm", ".osm.gz": "osm.gz", ".osm.bz2": "osm.bz2"}
# Characters that are read at a time. The first of them tell a map from other JSON or XML.
_BLOCK = 1 << 16
_ELEMENTS = re.compile(r'"elements"\s*:\s*\[')
_OSM_JSON = re.compile(r'"osm3s"\s*:|"type"\s*:\s*"(node|way|relation)"')
_OSM_XML = re.compile(r"<osm[\s>]")
_SEPARATOR = re.compile(r"[\s,]*")


def osm_format(path: Path) -> str | None:
    """`pbf`, `osm`, `osm.gz`, `osm.bz2` or `json`, or None for a file that is no map."""
    name = path.name.lower()
    if name.startswith("."):
        return None
    if name.endswith(".json"):
        return "json" if _ELEMENTS.search(head := _head(path)) and _OSM_JSON.search(head) else None
    if name.endswith(".xml"):
        return "osm" if _OSM_XML.search(_head(path)) else None
    return next((form for suffix, form in _SUFFIXES.items() if name.endswith(suffix)), None)


def read_elements(path: Path) -> Iterator[Element]:
    """Besides nodes, ways and relations there may be `bounds`. What was deleted is not `visible`."""
    form = osm_format(path)
    if form == "pbf":
        return _pbf_elements(path)
    return _json_elements(path) if form == "json" else _xml_elements(path, form)


def _head(path: Path) -> str:
    try:
        with path.open(encoding="utf-8", errors="replace") as stream:
            return stream.read(_BLOCK)
    except OSError:
        return ""


def _check_remark(remark: str) -> None:
    """Overpass reports a timeout or a lack of memory after whatever it had already sent."""
    if "error" in remark:
        raise ValueError(f"Overpass did not finish, so run the query again: {remark}")


def _json_elements(path: Path) -> Iterator[Element]:
    """Streamed, since a parsed document takes many times the memory of its text."""
    with path.open(encoding="utf-8-sig") as stream:
        head, text = _ELEMENTS.split(stream.read(_BLOCK), maxsplit=1)
        items = _JsonItems(stream, text)
        yield from items
        rest = json.loads(f'{head}"elements": [{items.remainder()}')
    _check_remark(str(rest.get("remark", "")))
    if "bounds" in rest:
        yield {**rest["bounds"], "type": "bounds"}


class _JsonItems:
    """The items of an array whose opening bracket has been read, and `text` after it."""

    def __init__(self, stream: TextIO, text: str) -> None:
        self._stream, self._text, self._position = stream, text, 0

    def __iter__(self) -> Iterator[Element]:
        decoder = json.JSONDecoder()
        while True:
            if gap := _SEPARATOR.match(self._text, self._position):
                self._position = gap.end()
            if self._text.startswith("]", self._position):
                return
            try:
                item, self._position = decoder.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                kept = self._text[self._position :]
                # Doubling keeps the time linear for an item of any length.
                if not (more := self._stream.read(max(_BLOCK, len(kept)))):
                    raise ValueError("its JSON is damaged or cut short") from error
                self._text, self._position = kept + more, 0
            else:
                yield item

    def remainder(self) -> str:
        return self._text[self._position :] + self._stream.read()


def _xml_elements(path: Path, form: str | None) -> Iterator[Element]:
    unpack: Any = {"osm.gz": gzip.open, "osm.bz2": bz2.open}.get(form or "", open)
    with unpack(path, "rb") as stream:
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


def _pbf_elements(path: Path) -> Iterator[Element]:
    items: Any = osmium.FileProcessor(osmium.io.File(str(path), "pbf"))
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
