"""Runs the chosen sections, then prints the ratios."""

import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from . import options, ratios
from .options import ROOT, SECTIONS, Options
from .process import RunError
from .report import Report, Table
from .rival import F3d
from .splitframe import Splitframe
from .survey import Survey


def main(given: Options, scratch: Path) -> None:
    if given.json:
        given.json.touch()
    if given.pictures:
        given.pictures.mkdir(parents=True, exist_ok=True)
    splitframe = Splitframe(
        given.splitframe or _build(), given.gpus, given.size, given.settings, given.timeout
    )
    devices = splitframe.devices
    frames = given.frames or (5 if devices.are_software else 30)
    f3d = F3d(given.f3d, splitframe, frames, given.pictures)
    report = Report("software device" if devices.are_software else "real GPU")
    survey = Survey(
        splitframe,
        f3d,
        report,
        given.choice,
        given.extras,
        frames,
        given.cache,
        scratch,
        given.pictures,
    )

    print(f"# Benchmark\n\nMeasured on {devices}.")
    print(f"{frames} frames a run, with `{' '.join(splitframe.drawing([]))}`.", flush=True)
    try:
        for name, run in SECTIONS.items():
            if name in given.choice.sections:
                run(survey)
    finally:
        if given.json:
            given.json.write_text(json.dumps(_record(survey), indent=1) + "\n")
    for remark in f3d.remarks():
        print(f"\n{remark}")
    ratios.show(report)

    if failures := [result for result in report.results if "error" in result.figures]:
        table = Table("Failed, and so without a ratio", {"Case": 30, "Why": 0})
        for failure in failures:
            table.row([f"{failure.section}: {failure.case.label}", failure.figures["error"]])
        raise RunError(f"{len(failures)} of {len(report.results)} cases failed")
    if not report.results and not report.skipped:
        raise RunError("none of the sections in --only has those inputs")


def _build() -> Path:
    """This checkout's program, brought up to date wherever there is a cargo."""
    if shutil.which("cargo"):
        command = ["cargo", "build", "--release", "--locked", "--bins", "--example", "stages"]
        if subprocess.run(command, cwd=ROOT, check=False).returncode:
            raise RunError("the build failed; scripts/run installs what it needs")
    return ROOT / "target" / "release" / "splitframe"


def _record(survey: Survey) -> dict[str, object]:
    results = survey.report.results
    rows = [
        {"section": result.section}
        | {key: getattr(result.case, key) for key in ("name", "size", "amount", "unit")}
        | dict(result.figures)
        for result in results
    ]
    return {
        "measured_on": survey.report.label,
        "devices": survey.splitframe.devices.names,
        "options": survey.splitframe.drawing([]),
        "frames": survey.frames,
        "f3d": survey.f3d.remarks(),
        "results": rows,
        "skipped": survey.report.skipped,
        "growth": [asdict(growth) for growth in ratios.growths(results)],
        "against_f3d": [asdict(lead) for lead in ratios.leads(results)],
    }


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory(prefix="splitframe-benchmark-") as folder:
            main(options.parse(), Path(folder))
    except (RunError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
