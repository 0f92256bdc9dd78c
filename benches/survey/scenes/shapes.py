"""Triangle meshes, and the few shapes that the scenes are built from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Mesh:
    positions: Floats
    normals: Floats
    triangles: Integers
    uvs: Floats | None = None


def unit(vectors: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / lengths


def vectors(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> Floats:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1)


def cells(rows: int, columns: int) -> Integers:
    """The four corners, anticlockwise, of each cell in a grid of so many vertices."""
    first = np.arange(rows * columns, dtype=np.uint32).reshape(rows, columns)[:-1, :-1]
    return first[..., None] + np.array([0, 1, columns + 1, columns], dtype=np.uint32)


def halves(corners: Integers) -> Integers:
    """Two triangles for each four corners."""
    return corners[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def grid_normals(points: Floats) -> Floats:
    """Normals of one or more grids of points, shaped (..., rows, columns, 3)."""
    return unit(np.cross(np.gradient(points, axis=-2), np.gradient(points, axis=-3)))


def sheet(points: Floats) -> Mesh:
    """A smooth surface through a grid of points."""
    rows, columns, _ = points.shape
    normals = grid_normals(points)
    return Mesh(points.reshape(-1, 3), normals.reshape(-1, 3), halves(cells(rows, columns)))


def globe(rows: int, columns: int) -> Floats:
    """A grid of unit vectors. It stops short of the poles, so that no cell collapses."""
    latitude = np.linspace(-1.55, 1.55, rows)[:, None]
    longitude = np.linspace(0, 2 * np.pi, columns)
    radius = np.cos(latitude)
    return vectors(radius * np.sin(longitude), np.sin(latitude), radius * np.cos(longitude))


def quads(corner: ArrayLike, right: ArrayLike, up: ArrayLike, tile: float | None = None) -> Mesh:
    """Parallelograms that face along right x up. A texture covers each, or repeats every `tile`."""
    corners, rights, ups = (
        each.reshape(-1, 1, 3).astype(float) for each in np.broadcast_arrays(corner, right, up)
    )
    square = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
    positions = corners + square[:, :1] * rights + square[:, 1:] * ups
    normals = np.broadcast_to(unit(np.cross(rights, ups)), positions.shape)
    sides = np.linalg.norm(np.stack([rights, ups], axis=2), axis=-1)
    uvs = square * (sides / tile if tile else np.ones_like(sides))
    triangles = halves(np.arange(4 * len(positions)).reshape(-1, 4))
    return Mesh(positions.reshape(-1, 3), normals.reshape(-1, 3), triangles, uvs.reshape(-1, 2))


def boxes(low: ArrayLike, size: ArrayLike) -> Mesh:
    """Boxes along the axes, from their least corners."""
    lows, sizes = np.broadcast_arrays(low, size)
    faces = []
    for axis in range(3):
        out, right, up = (sizes * direction for direction in np.roll(np.eye(3), -axis, axis=0))
        faces += [quads(lows + out, right, up), quads(lows, up, right)]
    return joined(faces)


def joined(meshes: Sequence[Mesh]) -> Mesh:
    """One untextured mesh."""
    starts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes[:-1])])
    return Mesh(
        np.concatenate([mesh.positions for mesh in meshes]),
        np.concatenate([mesh.normals for mesh in meshes]),
        np.concatenate([mesh.triangles + at for mesh, at in zip(meshes, starts, strict=True)]),
    )


def ripples(points: Floats, seed: int, octaves: int) -> Floats:
    """Smooth noise of about unit height. A seed gives one shape, however many points sample it."""
    rng = np.random.default_rng(seed)
    height = np.zeros(points.shape[:-1], dtype=np.float32)
    points = points.astype(np.float32)
    for octave in range(octaves):
        waves = (rng.normal(size=(3, 2)) * 2.0 ** (octave + 1)).astype(np.float32)
        phases = np.einsum("...i,ij->j...", points, waves) + rng.uniform(0, 2 * np.pi)
        height += 0.55**octave * np.sin(phases[0]) * np.cos(phases[1])
    return height


def lattice(count: int) -> tuple[Floats, int]:
    """The (column, row) of `count` places in a square, centred in columns, and its side."""
    side = int(np.ceil(np.sqrt(count)))
    rows, columns = np.divmod(np.arange(count), side)
    return np.stack([columns - (side - 1) / 2, rows], axis=-1), side
