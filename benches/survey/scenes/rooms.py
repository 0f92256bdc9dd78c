"""A row of rooms, seen from inside the first: a few huge textured triangles fill the frame."""

from pathlib import Path

import numpy as np

from ..camera import Camera
from .counts import Counts
from .glb import Glb
from .pictures import bricks
from .shapes import quads, vectors

CAMERA = Camera((1.2, 1.7, -1), (-0.5, 1.7, -10), fov=65)
WIDTH, HEIGHT, DEPTH, DOOR = 8.0, 4.0, 8.0, 2.6


def write(path: Path, rooms: int) -> Counts:
    rng, glb = np.random.default_rng(3), Glb()
    near = -DEPTH * np.arange(rooms)
    far, left, pier = near - DEPTH, -WIDTH / 2, (WIDTH - DOOR) / 2
    across, up, away = (WIDTH, 0, 0), (0, HEIGHT, 0), (0, 0, -DEPTH)
    floor, ceiling, side, end = (glb.material(png=bricks(rng, 1024)) for _ in range(4))
    for material, corners, right, upward in [
        (floor, vectors(left, 0, near), across, away),
        (ceiling, vectors(left, HEIGHT, near), away, across),
        (side, vectors(left, 0, near), away, up),
        (side, vectors(-left, 0, near), up, away),
        (end, vectors(left, 0, far), (pier, 0, 0), up),
        (end, vectors(DOOR / 2, 0, far), (pier, 0, 0), up),
        (end, vectors(-DOOR / 2, DOOR, far), (DOOR, 0, 0), (0, HEIGHT - DOOR, 0)),
    ]:
        glb.place(glb.mesh(quads(corners, right, upward, tile=2), material))
    return glb.save(path)
