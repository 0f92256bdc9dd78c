"""The files that are drawn: generated scenes, and the user's own."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from .camera import Camera
from .case import Choice, Model
from .scenes import cache
from .scenes.catalogue import RECIPES, Recipe, custom_tori
from .splitframe import Splitframe

FORMS = "FILE, FILE@X,Y,Z:X,Y,Z, FILE@X,Y,Z:X,Y,Z@FOV or tori:SEGMENTSxINSTANCES"


@dataclass(frozen=True)
class OwnFile:
    path: Path
    camera: Camera | None

    @property
    def name(self) -> str:
        return self.path.stem


Extra = OwnFile | Recipe


def parse_extra(text: str) -> Extra:
    if tori := re.fullmatch(r"tori:(\d+)x(\d+)", text):
        segments, instances = map(int, tori.groups())
        if segments < 24 or segments % 8 or instances < 1:
            raise ValueError("tori need an instance, and a multiple of 8 segments from 24 up")
        return custom_tori(segments, instances)
    if Path(text).is_file():
        return OwnFile(Path(text), None)
    number = r"(-?\d*\.?\d+)"
    point = ",".join([number] * 3)
    parts = re.fullmatch(rf"(.+?)@{point}:{point}(?:@{number})?", text)
    if not parts or not Path(parts[1]).is_file():
        raise ValueError(f"{text} names no file; expected {FORMS}")
    x, y, z, to_x, to_y, to_z, *fov = (float(part) for part in parts.groups()[1:] if part)
    return OwnFile(Path(parts[1]), Camera((x, y, z), (to_x, to_y, to_z), *fov))


def gather(
    choice: Choice, extras: Sequence[Extra], splitframe: Splitframe, folder: Path
) -> list[Model]:
    """The chosen scenes, generated into `folder` if they are not there, and every extra."""
    orders: list[tuple[Recipe, str | None, int]] = [
        (recipe, size, amount)
        for recipe in RECIPES
        for size, amount in choice.amounts(recipe.name, recipe.small, recipe.scales_up)
    ]
    orders += [(extra, None, extra.small) for extra in extras if isinstance(extra, Recipe)]
    files = cache.fetch(folder, [(recipe, amount) for recipe, _, amount in orders])
    models = []
    for (recipe, size, asked), (path, counts) in zip(orders, files, strict=True):
        # A mesh has only about as many triangles as were asked for.
        amount = asdict(counts).get(recipe.unit, asked)
        models.append(_model(recipe.name, size, amount, recipe.unit, path, recipe.camera))
    return models + [_own(extra, splitframe) for extra in extras if isinstance(extra, OwnFile)]


def _own(file: OwnFile, splitframe: Splitframe) -> Model:
    info = splitframe.ask("info", file.path)
    unit = "triangles" if info["triangles"] else "points"
    camera = file.camera or _framing(info["bounds"]["min"], info["bounds"]["max"])
    return _model(file.name, None, info[unit], unit, file.path, camera)


def _framing(low: Sequence[float], high: Sequence[float]) -> Camera:
    """Looks along -Z at the sphere round these bounds, which fills the frame's height."""
    x, y, z = ((least + most) / 2 for least, most in zip(low, high, strict=True))
    distance = math.dist(low, high) / 2 / math.sin(math.radians(Camera.fov / 2))
    return Camera((x, y, z + distance), (x, y, z))


def _model(
    name: str, size: str | None, amount: int, unit: str, path: Path, camera: Camera
) -> Model:
    arguments = (str(path.absolute()), *camera.options())
    return Model(name, size, amount, unit, arguments, path=path, camera=camera)
