"""A marching crowd: one skinned mesh, and an animated skeleton for each figure."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..camera import Camera, Point
from .counts import Counts
from .glb import Glb
from .pictures import palette
from .shapes import Floats, boxes, globe, joined, lattice, sheet

CAMERA = Camera((0, 4, 5), (0, 0.5, -4))
GAITS, KEYS, SPACING = 8, 17, 1.2


class Limb(NamedTuple):
    """Hangs from a joint at `top`, and bends at a second one halfway down."""

    top: Point
    length: float
    radius: float
    swing: float


LIMBS = [
    Limb((0, 1.85, 0), 0.3, 0.12, 0.1),
    Limb((0, 1.58, 0), 0.8, 0.2, 0.05),
    Limb((-0.26, 1.5, 0), 0.7, 0.06, 0.7),
    Limb((0.26, 1.5, 0), 0.7, 0.06, -0.7),
    Limb((-0.11, 0.95, 0), 0.95, 0.09, -0.5),
    Limb((0.11, 0.95, 0), 0.95, 0.09, 0.5),
]


def write(path: Path, figures: int) -> Counts:
    rng, glb = np.random.default_rng(7), Glb()
    bodies, bind_pose = _bodies(glb), _bind_pose(glb)
    times = glb.accessor(np.linspace(0, 1, KEYS), bounds=True)
    samplers = [
        {"input": times, "output": glb.accessor(_swings(limb, gait / GAITS))}
        for gait in range(GAITS)
        for limb in LIMBS
    ]
    channels = []
    places, side = lattice(figures)
    for column, row in SPACING * places:
        gait, joints = int(rng.integers(GAITS)), []
        for index, limb in enumerate(LIMBS):
            lower = glb.add("nodes", translation=(0, -limb.length / 2, 0))
            upper = glb.add("nodes", translation=limb.top, children=[lower])
            joints += [upper, lower]
            channels += [
                {"sampler": gait * len(LIMBS) + index, "target": {"node": at, "path": "rotation"}}
                for at in (upper, lower)
            ]
        glb.add("nodes", translation=(column, 0, -row), children=joints[::2])
        glb.place(bodies[gait], skin=glb.add("skins", joints=joints, inverseBindMatrices=bind_pose))
    glb.add("animations", samplers=samplers, channels=channels)
    # F3D takes its far plane from bounds without skinning, so a post stands behind the last row.
    post = boxes((-0.05, 0, -SPACING * (side + 1)), (0.1, 2, 0.1))
    glb.place(glb.mesh(post, glb.material()))
    return glb.save(path)


def _bodies(glb: Glb) -> list[int]:
    """The figure's mesh, in a colour for each gait."""
    ball = globe(13, 15)
    limbs = [
        sheet((ball - (0, 1, 0)) * (limb.radius, limb.length / 2, limb.radius) + limb.top)
        for limb in LIMBS
    ]
    lower = np.tile((0.5 - 2 * ball[..., 1].ravel()).clip(0, 1), len(LIMBS))
    upper_joint = 2 * np.arange(len(LIMBS)).repeat(len(limbs[0].positions))
    skinning = {
        "JOINTS_0": glb.accessor(
            np.outer(upper_joint, (1, 1, 0, 0)) + np.array([0, 1, 0, 0]), "<u2"
        ),
        "WEIGHTS_0": glb.accessor(np.pad(np.stack([1 - lower, lower], axis=1), ((0, 0), (0, 2)))),
    }
    body = joined(limbs)
    return [glb.mesh(body, glb.material(palette(at / GAITS)), **skinning) for at in range(GAITS)]


def _bind_pose(glb: Glb) -> int:
    matrices = np.tile(np.eye(4), (len(LIMBS), 2, 1, 1))
    for (upper, lower), limb in zip(matrices, LIMBS, strict=True):
        upper[3, :3] = lower[3, :3] = np.negative(limb.top)
        lower[3, 1] += limb.length / 2
    return glb.accessor(matrices.reshape(-1, 4, 4))


def _swings(limb: Limb, phase: float) -> Floats:
    """Quaternions of one stride, about X."""
    half_angles = limb.swing / 2 * np.sin(2 * np.pi * (np.linspace(0, 1, KEYS) + phase))
    zeros = np.zeros(KEYS)
    return np.stack([np.sin(half_angles), zeros, zeros, np.cos(half_angles)], axis=1)
