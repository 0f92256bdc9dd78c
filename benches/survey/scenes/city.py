"""A city from street level, where the nearest buildings hide nearly all the others."""

from pathlib import Path

import numpy as np

from ..camera import Camera
from .counts import Counts
from .glb import Glb
from .pictures import palette
from .shapes import Mesh, boxes, joined, lattice, quads, vectors

CAMERA = Camera((0, 1.7, 6), (-9, 8, -40), fov=60)
DESIGNS, BLOCK, WIDTH, STOREY, BAYS = 24, 26.0, 16.0, 3.2, 5


def write(path: Path, buildings: int) -> Counts:
    rng, glb = np.random.default_rng(9), Glb()
    designs = [
        glb.mesh(_building(6 + index % 9), glb.material(0.3 + 0.5 * palette(rng.random())))
        for index in range(DESIGNS)
    ]
    places, side = lattice(buildings)
    # The camera's street runs between two columns, whether their number is odd or even.
    places[:, 0] += side % 2 / 2
    for column, row in BLOCK * places:
        glb.place(designs[rng.integers(DESIGNS)], (column, 0, -row))
    reach = BLOCK * (side + 1)
    ground = quads((-reach / 2, 0, BLOCK), (reach, 0, 0), (0, 0, -reach))
    glb.place(glb.mesh(ground, glb.material((0.15, 0.15, 0.16))))
    return glb.save(path)


def _building(storeys: int) -> Mesh:
    """A tower with a balcony for each bay of each storey, on all four sides."""
    half = WIDTH / 2
    along = (np.arange(BAYS) + 0.2) * WIDTH / BAYS - half
    up = STOREY * np.arange(storeys)[:, None] + 2.5
    pieces = [boxes((-half, 0, -half), (WIDTH, STOREY * (storeys + 1), WIDTH))]
    for out in (-half - 0.7, half):
        pieces.append(boxes(vectors(along, up, out), (1.9, 1, 0.7)))
        pieces.append(boxes(vectors(out, up, along), (0.7, 1, 1.9)))
    return joined(pieces)
