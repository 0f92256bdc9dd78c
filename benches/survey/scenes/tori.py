"""The comparison scene: instances of one rippled torus, in walls of four by three."""

import math
from pathlib import Path

import numpy as np

from ..camera import Camera
from .counts import Counts
from .glb import Glb
from .shapes import Floats, Mesh, cells, halves, unit, vectors

CAMERA = Camera((0, 0, 0), (0, 0, -9))
#: Cells are listed in square blocks of this side, the order of a mesh optimised for caches.
BLOCK = 8
TILT = np.array([[1, 0, 0], [0, 0.85, 0.527], [0, -0.527, 0.85]])


def write(path: Path, instances: int, segments: int) -> Counts:
    glb = Glb()
    torus = glb.mesh(_torus(segments), glb.material((0.8, 0.5, 0.3), roughness=0.45))
    for index in range(instances):
        wall, place = divmod(index, 12)
        row, column = divmod(place, 4)
        glb.place(torus, (2.9 * column - 4.35, 2.6 * row - 2.6, -9 - 3 * wall))
    return glb.save(path)


def write_wall(path: Path, triangles: int) -> Counts:
    """One wall, of at least so many triangles."""
    return write(path, 12, 3 * BLOCK * math.ceil(math.sqrt(triangles / 8) / (3 * BLOCK)))


def _torus(segments: int) -> Mesh:
    """`segments` cells round the ring, and a third as many, in whole blocks, round the tube."""
    sides = segments // (3 * BLOCK) * BLOCK
    ring = np.linspace(0, math.tau, segments + 1)
    tube = np.linspace(0, math.tau, sides + 1)[:, None]
    step = 1e-5
    points = _surface(ring, tube)
    normals = np.cross(_surface(ring + step, tube) - points, _surface(ring, tube + step) - points)
    blocks = cells(sides + 1, segments + 1).reshape(sides // BLOCK, BLOCK, -1, BLOCK, 4)
    return Mesh(points.reshape(-1, 3), unit(normals).reshape(-1, 3), halves(blocks.swapaxes(1, 2)))


def _surface(ring: Floats, tube: Floats) -> Floats:
    thickness = 0.36 + 0.03 * np.sin(23 * ring) * np.sin(7 * tube)
    reach = 0.9 + thickness * np.cos(tube)
    upright = vectors(reach * np.cos(ring), reach * np.sin(ring), thickness * np.sin(tube))
    tilted: Floats = upright @ TILT
    return tilted
