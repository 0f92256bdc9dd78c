"""Writes binary glTF."""

import json
import struct
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .counts import Counts
from .shapes import Mesh

COMPONENT_TYPES = {"H": 5123, "I": 5125, "f": 5126}
ELEMENT_TYPES = {(): "SCALAR", (2,): "VEC2", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}


class Glb:
    """A document being built. Each method that adds something returns its index."""

    def __init__(self) -> None:
        self._lists: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
        self._binary = bytearray()
        self._mesh_triangles: list[int] = []

    def add(self, kind: str, **fields: object) -> int:
        self._lists[kind].append(fields)
        return len(self._lists[kind]) - 1

    def accessor(self, values: ArrayLike, dtype: DTypeLike = "<f4", bounds: bool = False) -> int:
        array = np.asarray(values, dtype=dtype)
        fields = {
            "bufferView": self._view(array.tobytes()),
            "componentType": COMPONENT_TYPES[array.dtype.char],
            "type": ELEMENT_TYPES[array.shape[1:]],
            "count": len(array),
        }
        if bounds:
            rows = array.reshape(len(array), -1)
            fields |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        return self.add("accessors", **fields)

    def material(
        self,
        colour: Iterable[float] = (1, 1, 1),
        *,
        alpha: float = 1,
        roughness: float = 0.7,
        png: bytes | None = None,
        **fields: object,
    ) -> int:
        surface: dict[str, object] = {
            "baseColorFactor": [*map(float, colour), alpha],
            "metallicFactor": 0,
            "roughnessFactor": roughness,
        }
        if png:
            image = self.add("images", bufferView=self._view(png), mimeType="image/png")
            trilinear = self.add("samplers", magFilter=9729, minFilter=9987)
            texture = self.add("textures", source=image, sampler=trilinear)
            surface["baseColorTexture"] = {"index": texture}
        return self.add("materials", pbrMetallicRoughness=surface, **fields)

    def mesh(self, mesh: Mesh, material: int, **attributes: int) -> int:
        attributes["POSITION"] = self.accessor(mesh.positions, bounds=True)
        attributes["NORMAL"] = self.accessor(mesh.normals)
        if mesh.uvs is not None:
            attributes["TEXCOORD_0"] = self.accessor(mesh.uvs)
        indices = self.accessor(mesh.triangles.ravel(), "<u4")
        self._mesh_triangles.append(len(mesh.triangles))
        primitive = {"attributes": attributes, "indices": indices, "material": material}
        return self.add("meshes", primitives=[primitive])

    def place(self, mesh: int, at: Iterable[float] = (0, 0, 0), **fields: object) -> int:
        return self.add("nodes", mesh=mesh, translation=[*map(float, at)], **fields)

    def save(self, path: Path) -> Counts:
        nodes = self._lists["nodes"]
        children = {child for node in nodes for child in node.get("children", ())}
        document = {
            "asset": {"version": "2.0"},
            "scene": 0,
            "scenes": [{"nodes": [node for node in range(len(nodes)) if node not in children]}],
            "buffers": [{"byteLength": len(self._binary)}],
            **self._lists,
        }
        text = json.dumps(document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        chunks: dict[bytes, bytes | bytearray] = {b"JSON": text, b"BIN\0": self._binary}
        length = 12 + sum(8 + len(chunk) for chunk in chunks.values())
        if length >= 1 << 32:
            raise OSError(f"{path} would exceed the 4 GiB that GLB allows; lower --scale")
        with path.open("wb") as file:
            file.write(b"glTF" + struct.pack("<2I", 2, length))
            for kind, chunk in chunks.items():
                file.writelines([struct.pack("<I", len(chunk)), kind, chunk])
        drawn = [self._mesh_triangles[node["mesh"]] for node in nodes if "mesh" in node]
        images = len(self._lists.get("images", ()))
        return Counts(triangles=sum(drawn), instances=len(drawn), images=images)

    def _view(self, data: bytes) -> int:
        view = self.add("bufferViews", buffer=0, byteOffset=len(self._binary), byteLength=len(data))
        self._binary += data
        self._binary += bytes(-len(data) % 4)
        return view
