"""A heap of small parts, as in a CAD assembly: no two share a mesh."""

from pathlib import Path

import numpy as np

from ..camera import Camera
from .counts import Counts
from .glb import Glb
from .pictures import palette
from .shapes import Mesh, cells, globe, grid_normals, halves

CAMERA = Camera((0.8, 0.9, 3.4), (0, 0, 0))
ROWS, COLUMNS, MATERIALS = 5, 7, 16


def write(path: Path, parts: int) -> Counts:
    rng, glb = np.random.default_rng(4), Glb()
    materials = [glb.material(palette(index / MATERIALS)) for index in range(MATERIALS)]
    girths = rng.uniform(0.7, 1.3, (parts, ROWS, 1, 1))
    sizes = rng.uniform(0.3, 0.9, (parts, 1, 1, 3)) / parts ** (1 / 3)
    shapes = globe(ROWS, COLUMNS) * girths * sizes
    places = rng.uniform(-1, 1, (parts, 3)) * (1.8, 0.9, 0.9)
    triangles = halves(cells(ROWS, COLUMNS))
    for index, (points, normals) in enumerate(zip(shapes, grid_normals(shapes), strict=True)):
        mesh = Mesh(points.reshape(-1, 3), normals.reshape(-1, 3), triangles)
        glb.place(glb.mesh(mesh, materials[index % MATERIALS]), places[index])
    return glb.save(path)
