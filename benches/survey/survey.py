"""What every section works with."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .case import Choice, Model
from .models import Extra, gather
from .report import Report
from .rival import F3d
from .splitframe import Splitframe


@dataclass
class Survey:
    splitframe: Splitframe
    f3d: F3d
    report: Report
    choice: Choice
    extras: Sequence[Extra]
    frames: int
    cache: Path
    #: A folder that is removed after the run.
    scratch: Path
    pictures: Path | None

    @cached_property
    def models(self) -> list[Model]:
        return gather(self.choice, self.extras, self.splitframe, self.cache)
