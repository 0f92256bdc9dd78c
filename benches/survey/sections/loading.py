"""A whole `render` of one frame, beside F3D's time to its first."""

from ..case import Model
from ..ratios import ratio
from ..report import Figures, Layout
from ..survey import Survey

LAYOUT = Layout(
    "one PNG, from `render`",
    {
        "file_mib": "File MiB",
        "seconds": "Seconds",
        "cores": "Cores busy",
        "peak_mib": "Peak MiB",
        "f3d_seconds": "F3D seconds",
        "f3d_peak_mib": "F3D peak MiB",
        "f3d_ratio": "F3D / ours",
    },
    time="seconds",
)


def run(survey: Survey) -> None:
    splitframe = survey.splitframe

    def measure(model: Model) -> Figures:
        picture = (survey.pictures or survey.scratch) / f"{model.label}.png"
        ours = splitframe.run("render", *splitframe.drawing(model.arguments), "-o", picture)
        theirs = survey.f3d.time(model)
        f3d_seconds, f3d_peak_mib = (
            (theirs, None) if isinstance(theirs, str) else (theirs.first_frame_s, theirs.peak_mib)
        )
        return {
            "file_mib": model.path.stat().st_size / (1 << 20),
            "seconds": ours.seconds,
            "cores": ours.cpu_seconds / ours.seconds,
            "peak_mib": ours.peak_mib,
            "f3d_seconds": f3d_seconds,
            "f3d_peak_mib": f3d_peak_mib,
            "f3d_ratio": ratio(f3d_seconds, ours.seconds),
        }

    survey.report.measure("loading", LAYOUT, survey.models, measure)
