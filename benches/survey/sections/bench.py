"""The figures of one `splitframe bench`."""

import json
from functools import cache
from typing import Any

from ..report import Figures
from ..splitframe import Splitframe

MIB = 1 << 20
COLUMNS = {
    "gpu_ms": "GPU ms",
    "frame_ms": "Frame ms",
    "cpu_ms": "CPU ms",
    "heaviest_pass": "Heaviest pass   ",
    "scene_mib": "Scene MiB",
    "gpu_mib": "GPU MiB",
    "peak_mib": "Peak MiB",
}


@cache
def measure(splitframe: Splitframe, frames: int, arguments: tuple[str, ...]) -> Figures:
    """With several GPUs, each figure is the greatest of theirs."""
    usage = splitframe.run("bench", *splitframe.drawing(arguments), f"--frames={frames}", "--json")
    answer = json.loads(usage.output)
    gpus = answer["gpus"]
    passes = max(map(_drawing_passes, gpus), key=lambda passes: sum(passes.values()))
    gpu_ms, heaviest = sum(passes.values()), max(passes, key=passes.__getitem__)
    return {
        "gpu_ms": gpu_ms,
        "frame_ms": answer["frame_ms"]["median"],
        "cpu_ms": _greatest(gpus, "cpu_ms"),
        "heaviest_pass": f"{heaviest} {passes[heaviest] / gpu_ms:.0%}",
        "scene_mib": _greatest([answer], "scene_bytes", MIB),
        "gpu_mib": _greatest(gpus, "memory_bytes", MIB),
        "peak_mib": usage.peak_mib,
        **{f"{name}_pass_ms": ms for name, ms in passes.items()},
    }


def _drawing_passes(gpu: dict[str, Any]) -> dict[str, float]:
    return {name: ms for name, ms in gpu["passes"].items() if name not in ("copy", "compose")}


def _greatest(records: list[dict[str, Any]], key: str, unit: int = 1) -> float | None:
    """Nothing for a build that does not report `key`, so that older ones can be compared."""
    return max((record[key] / unit for record in records if key in record), default=None)
