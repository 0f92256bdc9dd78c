"""Every generated scene, at the size that suits a software device."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..camera import Camera
from . import city, crowd, foliage, parts, points, rooms, scan, textures, tori, veils
from .counts import Counts


@dataclass(frozen=True)
class Recipe:
    """`write` takes an amount of `unit`, which is `small` for the small size."""

    name: str
    write: Callable[[Path, int], Counts]
    camera: Camera
    small: int
    unit: str
    suffix: str = ".glb"
    #: False where the large size is already hard on a real GPU, or slow to generate.
    scales_up: bool = True


RECIPES = [
    Recipe("tori", tori.write_wall, tori.CAMERA, 1_036_800, "triangles"),
    Recipe("instances", partial(tori.write, segments=96), tori.CAMERA, 120, "instances"),
    Recipe("scan", scan.write, scan.CAMERA, 500_000, "triangles", ".ply"),
    Recipe("rooms", rooms.write, rooms.CAMERA, 4, "rooms"),
    Recipe("parts", parts.write, parts.CAMERA, 10_000, "meshes", scales_up=False),
    Recipe("textures", textures.write, textures.CAMERA, 100, "textures", scales_up=False),
    Recipe("foliage", foliage.write, foliage.CAMERA, 50, "trees"),
    Recipe("points", points.write, points.CAMERA, 500_000, "points", ".ply"),
    Recipe("crowd", crowd.write, crowd.CAMERA, 50, "figures"),
    Recipe("veils", veils.write, veils.CAMERA, 6, "layers", scales_up=False),
    Recipe("city", city.write, city.CAMERA, 400, "buildings"),
]


def custom_tori(segments: int, instances: int) -> Recipe:
    write = partial(tori.write, segments=segments)
    return Recipe(f"tori-{segments}x{instances}", write, tori.CAMERA, instances, "instances")
