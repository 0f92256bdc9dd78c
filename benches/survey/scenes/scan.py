"""A scanned boulder: one noisy, irregular, coloured mesh whose triangles come in no order."""

import math
from pathlib import Path

import numpy as np

from ..camera import Camera
from . import ply
from .counts import Counts
from .pictures import palette
from .shapes import Mesh, cells, globe, grid_normals, halves, ripples, unit

CAMERA = Camera((0, 0.7, 2.7), (0, 0, 0))


def write(path: Path, triangles: int) -> Counts:
    rng = np.random.default_rng(1)
    rows = max(round(math.sqrt(triangles / 4)), 4) + 1
    columns, spacing = 2 * rows - 1, math.pi / rows
    directions = globe(rows, columns).astype(np.float32)
    # Neither the seam nor the poles may open, so the jitter fades towards both.
    fade = np.outer(np.sin(np.linspace(0, np.pi, rows)), np.arange(columns) % (columns - 1) > 0)
    jitter = rng.uniform(-0.3, 0.3, directions.shape) * spacing * fade[..., None]
    directions = unit(directions + jitter.astype(np.float32))
    height = ripples(directions, seed=1, octaves=7)
    radius = 1 + 0.15 * height + rng.normal(0, 0.1 * spacing, height.shape) * fade
    points = (directions * radius[..., None] * (1.5, 1, 1)).astype(np.float32)

    corners = cells(rows, columns).reshape(-1, 4)
    other_diagonal = rng.random(len(corners)) < 0.5
    corners[other_diagonal] = np.roll(corners[other_diagonal], 1, axis=1)
    faces = halves(corners)[rng.permutation(2 * len(corners))]
    mesh = Mesh(points.reshape(-1, 3), grid_normals(points).reshape(-1, 3), faces)
    colours = palette(0.25 * height.ravel()) * rng.uniform(0.85, 1, (height.size, 1))
    return ply.save(path, mesh, colours)
