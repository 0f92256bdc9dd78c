"""The demos, then `demo:statues` with one thing changed at a time, through `bench`."""

import math
from dataclasses import replace

from ..case import SIZES, Case
from ..report import Layout
from ..survey import Survey
from . import bench, demos

NAMES = [*demos.DEMOS, "effects", "lod", "samples", "pixels"]
LAYOUT = Layout("a frame, from `bench`", bench.COLUMNS, time="gpu_ms")


def run(survey: Survey) -> None:
    choice, splitframe = survey.choice, survey.splitframe
    cases = demos.all_cases(choice)
    cases += demos.cases(choice, "effects", "statues", "--quality=default")
    cases += demos.cases(choice, "lod", "statues", "--set=lod_error=1")

    # The small case of both is this one, so it is drawn only once.
    [plain] = demos.all_cases(replace(choice, names={"statues"}, sizes={"small"}))
    for size in choice.sizes_of("samples"):
        more = [f"--set=samples={SIZES[size]}"] if size == "large" else []
        cases.append(Case("samples", size, SIZES[size], "samples", (*plain.arguments, *more)))
    for size in choice.sizes_of("pixels"):
        width, height = (round(side * math.sqrt(SIZES[size])) for side in splitframe.size)
        more = [f"--size={width}x{height}"] if size == "large" else []
        cases.append(Case("pixels", size, width * height, "pixels", (*plain.arguments, *more)))

    survey.report.measure(
        "features",
        LAYOUT,
        cases,
        lambda case: bench.measure(splitframe, survey.frames, case.arguments),
    )
