"""`analyze` on generated samples, whose bottleneck changes halfway along one setting."""

import json
from pathlib import Path

import numpy as np

from ..case import Case
from ..report import Figures, Layout
from ..survey import Survey

NAMES = ["csv"]
SETTINGS, LEAST_ROWS = 12, 100
LAYOUT = Layout(
    f"a CSV of {SETTINGS} settings, on the CPU",
    {"seconds": "Seconds", "cores": "Cores busy", "peak_mib": "Peak MiB", "regions": "Regions"},
    time="seconds",
)


def run(survey: Survey) -> None:
    def measure(case: Case) -> Figures:
        samples = survey.scratch / "samples.csv"
        _write(samples, case.amount)
        usage = survey.splitframe.run("analyze", samples, "--json")
        return {
            "seconds": usage.seconds,
            "cores": usage.cpu_seconds / usage.seconds,
            "peak_mib": usage.peak_mib,
            "regions": len(json.loads(usage.output)["regions"]),
        }

    amounts = survey.choice.amounts("csv", 10_000)
    cases = [Case("csv", size, max(rows, LEAST_ROWS), "rows") for size, rows in amounts]
    survey.report.measure("analyze", LAYOUT, cases, measure)


def _write(path: Path, rows: int) -> None:
    rng = np.random.default_rng(10)
    settings = rng.integers(100, size=(rows, SETTINGS), dtype=np.uint8)
    bottleneck = np.where(settings[:, 0] < 50, settings[:, 1], settings[:, 2])
    frame_ms = 5 + 0.1 * bottleneck + rng.normal(0, 0.2, rows)
    header = ",".join([*(f"setting_{index}" for index in range(SETTINGS)), "frame_ms"])
    np.savetxt(path, np.column_stack([settings, frame_ms]), "%.4g", ",", header=header, comments="")
