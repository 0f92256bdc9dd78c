"""The command line."""

import argparse
import math
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import models
from .case import SIZES, Choice
from .scenes.catalogue import RECIPES
from .sections import analyze, drawing, features, library, loading, sequence, viewer
from .survey import Survey

ROOT = Path(__file__).resolve().parents[2]
SECTIONS: dict[str, Callable[[Survey], None]] = {
    "drawing": drawing.run,
    "loading": loading.run,
    "features": features.run,
    "sequence": sequence.run,
    "viewer": viewer.run,
    "analyze": analyze.run,
    "library": library.run,
}
NAMES = [*(recipe.name for recipe in RECIPES), *features.NAMES, *sequence.NAMES, *analyze.NAMES]


@dataclass(frozen=True)
class Options:
    choice: Choice
    extras: list[models.Extra]
    gpus: str
    size: tuple[int, int] | None
    frames: int | None
    timeout: int
    settings: list[str]
    splitframe: Path | None
    f3d: Path
    json: Path | None
    pictures: Path | None
    cache: Path


def parse() -> Options:
    parser = _parser()
    given = vars(parser.parse_intermixed_args())
    try:
        extras = [models.parse_extra(text) for text in given.pop("extras")]
    except ValueError as error:
        parser.error(str(error))
    words = {word for word in given.pop("only").split(",") if word}
    names = [*NAMES, *(extra.name for extra in extras)]
    if unknown := words - {*SECTIONS, *names, *SIZES}:
        known = ", ".join([*SECTIONS, *names, *SIZES])
        parser.error(f"--only does not know {', '.join(sorted(unknown))}; it knows {known}")
    sections = words & SECTIONS.keys() or SECTIONS.keys()
    choice = Choice(sections, words & {*names}, words & SIZES.keys(), given.pop("scale"))
    return Options(choice, extras, **given)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark",
        description="Times splitframe through every interface, beside F3D.",
        epilog=f"Sections: {', '.join(SECTIONS)}. Inputs: {', '.join(NAMES)}.",
    )
    add = parser.add_argument
    add("extras", nargs="*", metavar="MODEL", help=f"more to draw: {models.FORMS}")
    add("--only", default="", metavar="NAME,...", help="sections, inputs, and small or large")
    add("--gpus", default="software:1", help="as for splitframe [default: %(default)s]")
    add("--size", type=_size, metavar="WxH", help="[default: 1280x720; 3840x2160 on real GPUs]")
    add("--scale", type=_scale, default=1, help="multiplies the inputs' sizes")
    add("--frames", type=_count, metavar="N", help="frames to time [default: 5; 30 on real GPUs]")
    add(
        "--timeout",
        type=_count,
        default=120,
        metavar="SECONDS",
        help="for each process [default: 120]",
    )
    add(
        "--set",
        action="append",
        default=[],
        dest="settings",
        metavar="NAME=VALUE",
        help="a render setting for every run",
    )
    add(
        "--splitframe",
        type=_program,
        default=os.environ.get("SPLITFRAME"),
        metavar="PATH",
        help="the program to time [default: $SPLITFRAME, or else this checkout's]",
    )
    add("--f3d", type=Path, default=sys.executable, metavar="PYTHON", help="a Python that has f3d")
    add("--json", type=Path, metavar="FILE", help="also write every figure to this file")
    add("--pictures", type=Path, metavar="FOLDER", help="keep both renderers' pictures here")
    add(
        "--cache",
        type=Path,
        default=ROOT / "target" / "benchmark",
        metavar="FOLDER",
        help="where generated scenes are kept [default: target/benchmark]",
    )
    return parser


def _size(text: str) -> tuple[int, int]:
    if sides := re.fullmatch(r"([1-9]\d*)x([1-9]\d*)", text):
        return int(sides[1]), int(sides[2])
    raise argparse.ArgumentTypeError("expected a size such as 1280x720")


def _scale(text: str) -> float:
    if re.fullmatch(r"\d*\.?\d+", text) and 0 < float(text) < math.inf:
        return float(text)
    raise argparse.ArgumentTypeError("expected a number above 0")


def _count(text: str) -> int:
    if re.fullmatch(r"[1-9]\d*", text):
        return int(text)
    raise argparse.ArgumentTypeError("expected a whole number above 0")


def _program(text: str) -> Path:
    return Path(text).absolute()
