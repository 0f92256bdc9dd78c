"""A wood whose crowns are alpha-masked, two-sided cards."""

from pathlib import Path

import numpy as np

from ..camera import Camera
from .counts import Counts
from .glb import Glb
from .pictures import sprig
from .shapes import boxes, lattice, quads, unit

CAMERA = Camera((0.5, 6, 7), (0, 2.5, -6))
SPECIES, CARDS, SPACING = 4, 400, 4.0


def write(path: Path, trees: int) -> Counts:
    rng, glb = np.random.default_rng(6), Glb()
    leaves = glb.material(png=sprig(256), alphaMode="MASK", doubleSided=True)
    trunk = glb.mesh(boxes((-0.12, 0, -0.12), (0.24, 3, 0.24)), glb.material((0.25, 0.15, 0.08)))
    crowns = []
    for _ in range(SPECIES):
        outward, right, other = unit(rng.normal(size=(3, CARDS, 3)))
        right, up = 0.7 * right, 0.7 * unit(np.cross(right, other))
        centres = outward * rng.uniform(0.6, 1.7, (CARDS, 1)) + (0, 3.5, 0)
        crowns.append(glb.mesh(quads(centres - (right + up) / 2, right, up), leaves))
    places, _ = lattice(trees)
    for index, (x, depth) in enumerate(SPACING * (places + rng.uniform(-0.3, 0.3, places.shape))):
        glb.place(trunk, (x, 0, -depth))
        glb.place(crowns[index % SPECIES], (x, 0, -depth))
    return glb.save(path)
