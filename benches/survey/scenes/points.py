"""A survey of hills: coloured points, in no order."""

from pathlib import Path

import numpy as np

from ..camera import Camera
from . import ply
from .counts import Counts
from .pictures import palette
from .shapes import ripples

CAMERA = Camera((0, 0.9, 1.5), (0, -0.1, 0.2))


def write(path: Path, points: int) -> Counts:
    rng = np.random.default_rng(2)
    positions = rng.uniform((-1.5, 0, -1), (1.5, 0, 1), (points, 3))
    height = ripples(positions, seed=2, octaves=5)
    positions[:, 1] = 0.15 * height
    return ply.save(path, positions, palette(0.3 * height))
