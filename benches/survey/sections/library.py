"""Each call of the library between a file and its pixels, from the `stages` example."""

import json

from .. import process
from ..case import Model
from ..report import Figures, Layout
from ..survey import Survey

#: One scene for each thing that is slow to load. Models that were asked for by name are added.
SCENES = ("tori", "scan", "parts", "textures")
LAYOUT = Layout(
    "each call, from the `stages` example",
    {
        "import_ms": "Import ms",
        "pack_ms": "Pack ms",
        "open_ms": "Open GPUs ms",
        "upload_ms": "Upload ms",
        "first_frame_ms": "First frame ms",
        "second_frame_ms": "Second frame ms",
        "total_ms": "Total ms",
        "peak_mib": "Peak MiB",
    },
    time="total_ms",
)


def run(survey: Survey) -> None:
    splitframe = survey.splitframe
    example = splitframe.path.parent / "examples" / "stages"
    if not example.exists():
        survey.report.skip("library", f"{example} is not built")
        return

    def measure(model: Model) -> Figures:
        width, height = splitframe.size
        usage = process.run(
            [example, model.path, splitframe.gpus, f"{width}x{height}"], splitframe.timeout
        )
        stages = json.loads(usage.output)
        return {**stages, "total_ms": sum(stages.values()), "peak_mib": usage.peak_mib}

    models = [it for it in survey.models if it.name in SCENES or survey.choice.names or not it.size]
    survey.report.measure("library", LAYOUT, models, measure)
