"""A mesh tile, read back from its bytes."""

import io
import json
import struct

import numpy as np
import pyproj
from PIL import Image


class Tile:
    def __init__(self, data, sketch):
        size = struct.unpack_from("<I", data, 12)[0]
        self.data, self._binary = data, data[28 + size :]
        self._document, self._sketch = json.loads(data[20 : 20 + size]), sketch

    def parts(self):
        """By name: triangles or points as east, north and height, and the attributes of their corners."""
        origin = self._document["scenes"][0]["extras"]["origin"]
        to_degrees = pyproj.Transformer.from_pipeline(
            "+proj=pipeline +step +inv +proj=topocentric +ellps=WGS84 +lat_0={latitude} +lon_0={longitude}"
            " +step +inv +proj=cart +ellps=WGS84".format(**origin)
        )
        for node in self._document["nodes"]:
            (primitive,) = self._document["meshes"][node["mesh"]]["primitives"]
            values = {key: self._array(number) for key, number in primitive["attributes"].items()}
            east, up, south = values["POSITION"].astype(float).T
            longitude, latitude, height = to_degrees.transform(east, -south, up)
            values["POSITION"] = np.column_stack([*self._sketch.local(latitude, longitude), height])
            order = self._array(primitive["indices"]).reshape(-1, 3) if "indices" in primitive else ...
            yield node["name"], {key: column[order] for key, column in values.items()}

    def image(self, name):
        (view,) = [x["bufferView"] for x in self._document["images"] if x["name"] == name]
        return np.asarray(Image.open(io.BytesIO(self._bytes(view))))

    def _array(self, number):
        accessor = self._document["accessors"][number]
        dtype = {5123: "u2", 5125: "u4", 5126: "f4"}[accessor["componentType"]]
        return np.frombuffer(self._bytes(accessor["bufferView"]), dtype).reshape(accessor["count"], -1)

    def _bytes(self, number):
        view = self._document["bufferViews"][number]
        return self._binary[view["byteOffset"] :][: view["byteLength"]]
