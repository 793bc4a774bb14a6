"""The files of a pack, in a folder or a zip. Nothing is unpacked to disk, and nothing outside it is read."""

import json
import re
import stat
import struct
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any

from terrain.errors import InvalidInputError, SourceError

MANIFEST = "pack.json"
MOST_FILES, LARGEST_PACK, LARGEST_MODEL, LARGEST_DOCUMENT = 10_000, 2**30, 128 * 2**20, 2**20
_SUFFIXES = {"types": ".json", "sounds": ".json", "models": ".glb"}
# Its magic, version and length, and the length and type of its first chunk.
_GLB_HEADER = struct.Struct("<4sIII4s")
_ZIP_FAULTS = zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError


class PackFiles:
    """Its documents and models, by their paths within it. All other files are passed over."""

    def __init__(self, location: Path) -> None:
        self.location = location
        self._members: dict[str, str] = {}
        try:
            sizes = self._list_folder() if location.is_dir() else self._list_zip()
        except OSError as error:
            raise SourceError(f"cannot read the pack {location}: {error.strerror}") from None
        if MANIFEST not in sizes:
            raise InvalidInputError(f'{location} is no pack: it needs a {MANIFEST} such as {{"version": 1}}')
        if len(sizes) > MOST_FILES or sum(sizes.values()) > LARGEST_PACK:
            raise InvalidInputError(
                f"{location}: a pack holds at most {MOST_FILES:,} files and {LARGEST_PACK >> 20:,} MiB"
            )
        for name, size in sizes.items():
            if size > _limit(name):
                raise self.fault(name, f"it has {size:,} bytes, and the limit is {_limit(name) >> 20} MiB")
        self._names = sorted(sizes)

    def fault(self, name: str, reason: str) -> InvalidInputError:
        return InvalidInputError(f"{self.location / name}: {reason}")

    def under(self, folder: str) -> list[str]:
        return [name for name in self._names if name.startswith(f"{folder}/")]

    def read(self, name: str) -> bytes:
        """Never more than its limit, whatever size it declares."""
        try:
            if not self._members:
                with self._inside(name).open("rb") as file:
                    return file.read(_limit(name))
            with zipfile.ZipFile(self.location) as archive, archive.open(self._members[name]) as member:
                return member.read(_limit(name))
        except OSError as error:
            raise SourceError(f"cannot read {self.location / name}: {error.strerror or error}") from None
        except InvalidInputError:
            raise
        except _ZIP_FAULTS as error:
            raise self.fault(name, f"it cannot be unpacked: {error}") from None

    def document(self, name: str) -> dict[str, Any]:
        data = self.read(name)
        try:
            found = json.loads(data)
        except json.JSONDecodeError as error:
            raise self.fault(
                name, f"line {error.lineno}, column {error.colno}: not JSON: {error.msg}"
            ) from None
        except (ValueError, RecursionError):
            raise self.fault(name, "not JSON in UTF-8 or UTF-16, or nested too deeply") from None
        if not isinstance(found, dict):
            raise self.fault(name, "should be a JSON object")
        # It is for editors.
        found.pop("$schema", None)
        return found

    def check_model(self, name: str) -> None:
        """A browser would fetch whatever a model refers to."""
        data = self.read(name)
        try:
            magic, _, _, length, _ = _GLB_HEADER.unpack_from(data)
            gltf = json.loads(data[_GLB_HEADER.size :][:length] if magic == b"glTF" else b"")
            uris = [
                (part, x.get("uri", "data:")) for part in ("buffers", "images") for x in gltf.get(part, ())
            ]
        except (struct.error, ValueError, AttributeError, TypeError, RecursionError):
            raise self.fault(name, "it is no binary glTF: export it as a GLB") from None
        for part, uri in uris:
            if not str(uri).startswith("data:"):
                raise self.fault(name, f"{part}: it refers to {str(uri)[:60]!r}: embed that in the GLB")

    def _list_folder(self) -> dict[str, int]:
        paths = [
            self.location / MANIFEST,
            *(x for folder in _SUFFIXES for x in (self.location / folder).glob("*")),
        ]
        names = (path.relative_to(self.location).as_posix() for path in paths if path.is_file())
        return {name: self._inside(name).stat().st_size for name in names if _is_used(name)}

    def _inside(self, name: str) -> Path:
        path = (self.location / name).resolve()
        if not path.is_relative_to(self.location.resolve()):
            raise self.fault(name, "it is a link that leads out of the pack")
        return path

    def _list_zip(self) -> dict[str, int]:
        try:
            with zipfile.ZipFile(self.location) as archive:
                members = {x.filename.replace("\\", "/"): x for x in archive.infolist() if not x.is_dir()}
        except _ZIP_FAULTS:
            raise InvalidInputError(
                f"{self.location} is no pack: it is neither a folder nor a whole zip"
            ) from None
        for name, member in members.items():
            if re.search(r"^/|^\w:|(^|/)\.\.(/|$)", name) or stat.S_ISLNK(member.external_attr >> 16):
                raise InvalidInputError(f"{self.location}: {name!r} is a link, or leads out of the pack")
        # People zip the folder as often as its contents.
        roots = [name.removesuffix(MANIFEST) for name in members if PurePosixPath(name).name == MANIFEST]
        root = min(roots, key=len, default="")
        own = {name.removeprefix(root): x for name, x in members.items() if name.startswith(root)}
        self._members = {name: x.filename for name, x in own.items() if _is_used(name)}
        return {name: own[name].file_size for name in self._members}


def _is_used(name: str) -> bool:
    folder, _, file = name.partition("/")
    is_plain = "/" not in file and not file.startswith(".")
    return name == MANIFEST or (is_plain and folder in _SUFFIXES and file.lower().endswith(_SUFFIXES[folder]))


def _limit(name: str) -> int:
    return LARGEST_MODEL if name.startswith("models/") else LARGEST_DOCUMENT
