"""Colours and textures."""

import io

import numpy as np
from PIL import Image

from .shapes import Floats


def palette(place: Floats | float) -> Floats:
    """A colour for each place on a wheel of length one."""
    turns = np.add.outer(place, (0, 0.33, 0.67), dtype=np.float32)
    colours: Floats = 0.55 + 0.35 * np.cos(2 * np.pi * turns)
    return colours


def png(pixels: Floats) -> bytes:
    file = io.BytesIO()
    Image.fromarray((255 * pixels.clip(0, 1)).astype(np.uint8)).save(file, "PNG", compress_level=1)
    return file.getvalue()


def bricks(rng: np.random.Generator, side: int) -> bytes:
    """Eight courses of grainy bricks, in a random colour. It tiles."""
    y, x = np.mgrid[:side, :side] * 8 / side
    course = y.astype(int)
    along = (x + course) / 2 % 4
    shade = rng.uniform(0.7, 1.1, (8, 4))[course, along.astype(int)]
    shade[(y % 1 < 0.1) | (along % 1 < 0.05)] = 0.35
    shade += rng.uniform(-0.04, 0.04, shade.shape)
    return png(shade[..., None] * palette(rng.random()))


def sprig(side: int) -> bytes:
    """Nine leaves, which cover about two fifths of a transparent square."""
    y, x = np.mgrid[:side, :side] * 3 / side % 1 * 2 - 1
    is_leaf = np.abs(x) < 0.6 * (1 - y * y)
    shade = 0.7 + 0.3 * np.abs(np.sin(9 * (np.abs(x) - y)))
    return png(np.dstack([0.3 * shade, 0.65 * shade, 0.2 * shade, is_leaf]))
