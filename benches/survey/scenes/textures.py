"""A wall of panels, each with a material and a texture of its own."""

from pathlib import Path

import numpy as np

from ..camera import Camera
from .counts import Counts
from .glb import Glb
from .pictures import bricks
from .shapes import lattice, quads

CAMERA = Camera((0.6, 0.9, 2.1), (0.1, 0.9, 0))
WIDTH, HEIGHT, TEXTURE_SIDE = 3.2, 1.8, 256


def write(path: Path, textures: int) -> Counts:
    rng, glb = np.random.default_rng(5), Glb()
    places, side = lattice(textures)
    width, height = WIDTH / side, HEIGHT / side
    panel = quads((-width / 2, 0, 0), (0.96 * width, 0, 0), (0, 0.96 * height, 0))
    for column, row in places:
        material = glb.material(png=bricks(rng, TEXTURE_SIDE))
        glb.place(glb.mesh(panel, material), (column * width, row * height, 0))
    return glb.save(path)
