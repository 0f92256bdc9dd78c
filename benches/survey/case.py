"""One input to time, and the choice of which are timed."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from pathlib import Path

from .camera import Camera

#: Each size's input, as a multiple of the small one's.
SIZES = {"small": 1, "large": 10}


@dataclass(frozen=True)
class Case:
    """A small and a large case of one name make a pair. A model of the user's has no size."""

    name: str
    size: str | None
    amount: int
    unit: str
    #: What splitframe is given: the scene, and the options that belong to it.
    arguments: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.name}-{self.size}" if self.size else self.name


@dataclass(frozen=True, kw_only=True)
class Model(Case):
    """A file with a fixed camera, which F3D can be given too."""

    path: Path
    camera: Camera


@dataclass(frozen=True)
class Choice:
    """The words of `--only`, and the scale. A kind of word that is absent chooses all its kind."""

    sections: Set[str]
    names: Set[str]
    sizes: Set[str]
    scale: float

    def amounts(self, name: str, small: int, scales_up: bool = True) -> Iterable[tuple[str, int]]:
        """The chosen sizes of an input, each with its amount."""
        scale = self.scale if scales_up else min(self.scale, 1)
        return [(size, max(round(small * scale), 1) * SIZES[size]) for size in self.sizes_of(name)]

    def sizes_of(self, name: str) -> list[str]:
        if self.names and name not in self.names:
            return []
        return [size for size in SIZES if size in (self.sizes or SIZES)]
