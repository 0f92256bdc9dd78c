"""Writes binary PLY, as scanners do."""

from pathlib import Path

import numpy as np

from .counts import Counts
from .shapes import Floats, Mesh

PROPERTIES = {
    "position": ("float", "<f4", "x y z"),
    "normal": ("float", "<f4", "nx ny nz"),
    "colour": ("uchar", "u1", "red green blue"),
}


def save(path: Path, shape: Mesh | Floats, colours: Floats) -> Counts:
    """Saves a mesh or a cloud of points, with a colour for each vertex."""
    if isinstance(shape, Mesh):
        columns = {"position": shape.positions, "normal": shape.normals}
    else:
        columns = {"position": shape}
    columns["colour"] = 255 * colours.clip(0, 1)

    vertices = np.empty(len(colours), [(name, PROPERTIES[name][1], 3) for name in columns])
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
    for name, values in columns.items():
        vertices[name] = values
        kind, _, parts = PROPERTIES[name]
        header += [f"property {kind} {part}" for part in parts.split()]
    elements, counts = [vertices], Counts(points=len(vertices), instances=1)

    if isinstance(shape, Mesh):
        faces = np.empty(len(shape.triangles), [("count", "u1"), ("corners", "<i4", 3)])
        faces["count"], faces["corners"] = 3, shape.triangles
        header += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
        elements, counts = [vertices, faces], Counts(triangles=len(faces), instances=1)

    with path.open("wb") as file:
        file.write("\n".join([*header, "end_header\n"]).encode())
        for element in elements:
            element.tofile(file)
    return counts
