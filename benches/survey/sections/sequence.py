"""A PNG sequence from `render`. If neither a GPU nor all cores are busy, one thread limits it."""

import os
import tempfile
from collections import defaultdict
from pathlib import Path

from .. import trace
from ..case import Case
from ..report import Figures, Layout
from ..survey import Survey

NAMES = ["png"]
#: Light to draw, so that a real GPU leaves the encoders to set the pace.
SCENE = ("demo:statues", "--count=50000")
LAYOUT = Layout(
    f"PNG files, from `render` on {len(os.sched_getaffinity(0))} cores",
    {
        "seconds": "Seconds",
        "fps": "Frames a second",
        "gpu_busy": "GPU busy %",
        "cores": "Cores busy",
        "peak_mib": "Peak MiB",
    },
    time="seconds",
)


def run(survey: Survey) -> None:
    splitframe = survey.splitframe

    def measure(case: Case) -> Figures:
        timeline = survey.scratch / "sequence.json"
        options = splitframe.drawing([*SCENE, f"--frames={case.amount}", f"--trace={timeline}"])
        with tempfile.TemporaryDirectory(dir=survey.scratch) as folder:
            usage = splitframe.run("render", *options, "-o", Path(folder, "{frame}.png"))
        return {
            "seconds": usage.seconds,
            "fps": case.amount / usage.seconds,
            "gpu_busy": 100 * _busiest(trace.slices(timeline)["draw"]),
            "cores": usage.cpu_seconds / usage.seconds,
            "peak_mib": usage.peak_mib,
        }

    amounts = survey.choice.amounts("png", 12, scales_up=False)
    cases = [Case("png", size, frames, "frames") for size, frames in amounts]
    survey.report.measure("sequence", LAYOUT, cases, measure)


def _busiest(draws: list[trace.Slice]) -> float:
    """The greatest share of the time, from the first draw to the last, that any GPU drew for."""
    busy: defaultdict[int, float] = defaultdict(float)
    for draw in draws:
        busy[draw.lane] += draw.length_ms
    span = max(draw.end_ms for draw in draws) - min(draw.start_ms for draw in draws)
    return max(busy.values()) / span
