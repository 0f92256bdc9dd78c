"""The demos in a window on a virtual display, timed from the viewer's own trace."""

import itertools
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from .. import process, trace
from ..case import Case
from ..process import RunError
from ..report import Figures, Layout
from ..survey import Survey
from . import demos

WARM_UP_FRAMES = 4
LAYOUT = Layout(
    "a window under Xvfb",
    {
        "first_frame_s": "First frame s",
        "frame_ms": "Frame ms",
        "paint_ms": "Paint ms",
        "peak_mib": "Peak MiB",
    },
    time="frame_ms",
)


def run(survey: Survey) -> None:
    cases = demos.all_cases(survey.choice)
    if cases and not shutil.which("Xvfb"):
        survey.report.skip("viewer", "Xvfb is not installed")
    elif cases:
        with _display(*survey.splitframe.size) as display:
            survey.report.measure(
                "viewer", LAYOUT, cases, lambda case: _measure(survey, display, case)
            )


def _measure(survey: Survey, display: str, case: Case) -> Figures:
    splitframe, timeline = survey.splitframe, survey.scratch / f"viewer-{case.label}.json"
    start, first_frame_s = time.perf_counter(), None

    def has_shown_enough() -> bool:
        nonlocal first_frame_s
        shown = timeline.read_bytes().count(b'"present"') if timeline.exists() else 0
        if shown and first_frame_s is None:
            first_frame_s = time.perf_counter() - start
        # One more than is timed, as the last may be half written.
        return shown > WARM_UP_FRAMES + survey.frames + 1

    options = splitframe.drawing([*case.arguments, "--no-vsync", f"--trace={timeline}"])
    environment = {"DISPLAY": display, "WAYLAND_DISPLAY": "", "WINIT_X11_SCALE_FACTOR": "1"}
    usage = process.run(
        [splitframe.path, *options], splitframe.timeout, environment, has_shown_enough
    )
    slices = {name: each[WARM_UP_FRAMES:] for name, each in trace.slices(timeline).items()}
    if not slices.get("present"):
        raise RunError("the viewer showed no frames")
    intervals = (b.end_ms - a.end_ms for a, b in itertools.pairwise(slices["present"]))
    return {
        "first_frame_s": first_frame_s,
        "frame_ms": statistics.median(intervals),
        "paint_ms": statistics.median(paint.length_ms for paint in slices["paint"]),
        "peak_mib": usage.peak_mib,
    }


@contextmanager
def _display(width: int, height: int) -> Iterator[str]:
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", f"{width}x{height}x24"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            number = server.stdout.readline().strip() if server.stdout else ""
            if not number:
                raise RunError("Xvfb did not start; leave the viewer out with --only")
            yield f":{number}"
        finally:
            server.terminate()
