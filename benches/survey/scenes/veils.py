"""Deep transparency: wavy sheets, one behind another, that cross their neighbours."""

from pathlib import Path

import numpy as np

from ..camera import Camera
from .counts import Counts
from .glb import Glb
from .pictures import palette
from .shapes import ripples, sheet, vectors

CAMERA = Camera((0.5, 0.3, 3.6), (0, 0, 0))


def write(path: Path, layers: int) -> Counts:
    rng, glb = np.random.default_rng(8), Glb()
    flat = vectors(np.linspace(-1.4, 1.4, 33), np.linspace(-0.9, 0.9, 25)[:, None], 0.0)
    for index, depth in enumerate(rng.permutation(np.linspace(-0.5, 0.5, layers))):
        points = flat + vectors(0, 0, 0.15 * ripples(flat, seed=index, octaves=1))
        # The deepest layer still shows through all the others.
        alpha = min(2 / layers, 0.5)
        material = glb.material(palette(depth), alpha=alpha, alphaMode="BLEND", doubleSided=True)
        glb.place(glb.mesh(sheet(points), material), (*rng.uniform(-0.25, 0.25, 2), depth))
    return glb.save(path)
