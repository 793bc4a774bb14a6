"""The writer of binary glTF 2.0. It imports only NumPy, since the wheel's build makes the models with it."""

import json
import struct
from typing import Any

from numpy.typing import NDArray

COMPONENTS = {"uint8": 5121, "uint16": 5123, "uint32": 5125, "float32": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4"}
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963


class GlbWriter:
    """Each method that adds an item returns the number by which other items refer to it."""

    def __init__(self) -> None:
        self.lists: dict[str, list[Any]] = {}
        self._binary = bytearray()

    def add(self, name: str, item: Any) -> int:
        """Append to one of the document's lists, such as `nodes`."""
        self.lists.setdefault(name, []).append(item)
        return len(self.lists[name]) - 1

    def add_bytes(self, data: bytes, **fields: Any) -> int:
        view = {"buffer": 0, "byteOffset": len(self._binary), "byteLength": len(data), **fields}
        self._binary += data + b"\0" * (-len(data) % 4)
        return self.add("bufferViews", view)

    def add_attribute(self, rows: NDArray[Any]) -> int:
        """Floats are stored with their bounds, and integers as shares of their largest value."""
        if rows.dtype.kind != "f":
            return self._accessor(rows, _VERTEX_BUFFER, normalized=True)
        rows = rows.astype("<f4")
        # NumPy is several times as quick along a row as down a column.
        columns = rows.T.copy()
        return self._accessor(rows, _VERTEX_BUFFER, min=columns.min(1).tolist(), max=columns.max(1).tolist())

    def add_indices(self, indices: NDArray[Any]) -> int:
        # The highest value of a type restarts a strip, and so is no index.
        narrow = indices.astype("<u2" if indices.max() + 1 < 65535 else "<u4")
        return self._accessor(narrow.reshape(-1, 1), _INDEX_BUFFER)

    def to_bytes(self, scene: dict[str, Any]) -> bytes:
        document = {"asset": {"version": "2.0", "generator": "earth-view"}, "scene": 0, "scenes": [scene]}
        if self._binary:
            document |= {**self.lists, "buffers": [{"byteLength": len(self._binary)}]}
        text = json.dumps(document, separators=(",", ":")).encode()
        chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", bytes(self._binary))]
        body = b"".join(struct.pack("<I4s", len(data), name) + data for name, data in chunks if data)
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body

    def _accessor(self, rows: NDArray[Any], target: int, **fields: Any) -> int:
        layout = {"componentType": COMPONENTS[rows.dtype.name], "type": TYPES[rows.shape[1]]}
        view = self.add_bytes(rows.tobytes(), target=target)
        return self.add("accessors", {"bufferView": view, "count": len(rows), **layout, **fields})
