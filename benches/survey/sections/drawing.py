"""A frame of each model, through `bench`, beside F3D's."""

from ..case import Model
from ..ratios import ratio
from ..report import Figures, Layout
from ..survey import Survey
from . import bench

LAYOUT = Layout(
    "a frame, from `bench`",
    bench.COLUMNS | {"f3d_ms": "F3D ms   ", "f3d_ratio": "F3D / ours"},
    time="gpu_ms",
)


def run(survey: Survey) -> None:
    def measure(model: Model) -> Figures:
        ours = bench.measure(survey.splitframe, survey.frames, model.arguments)
        theirs = survey.f3d.time(model)
        f3d_ms = theirs if isinstance(theirs, str) else theirs.frame_ms
        # Frames can arrive in bursts, which puts their median interval below the time to draw one.
        leads = (ratio(f3d_ms, ours[key]) for key in ("frame_ms", "gpu_ms"))
        return {**ours, "f3d_ms": f3d_ms, "f3d_ratio": min(filter(None, leads), default=None)}

    survey.report.measure("drawing", LAYOUT, survey.models, measure)
