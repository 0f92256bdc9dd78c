"""F3D, given the same file, camera, size and threads as splitframe."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from . import process
from .case import Model
from .process import RunError
from .splitframe import Splitframe

CHILD = Path(__file__).with_name("f3d_child.py")

#: What makes F3D do the work that splitframe does unasked, by a scene's name or a file's suffix.
OPTIONS: dict[str, dict[str, object]] = {
    ".ply": {
        "model.coloring": "direct",
        "model.scivis.array_name": "RGB",
        "render.point_size": 3.0,
    },
    "veils": {"render.effect.blending.mode": "ddp"},
}
#: Where its picture still differs in more than the lighting.
DIFFERENCES = {
    "foliage": "F3D blends the leaves in no order, and does not cut them out.",
    "veils": "F3D's depth peeling leaves deep layers out of order, which tints the large size.",
}


@dataclass(frozen=True)
class Timing:
    device: str
    first_frame_s: float
    frame_ms: float
    peak_mib: float


class F3d:
    def __init__(
        self, python: Path, splitframe: Splitframe, frames: int, pictures: Path | None
    ) -> None:
        self._python, self._pictures, self._timeout = python, pictures, splitframe.timeout
        self._job = {"size": splitframe.size, "frames": frames}
        self._environment = {"EGL_PLATFORM": "surfaceless"}
        if splitframe.devices.are_software:
            # llvmpipe's count is of threads besides the caller's, which only waits if it has any.
            threads = len(splitframe.devices.names)
            self._environment["LP_NUM_THREADS"] = str(threads if threads > 1 else 0)
            self._environment["LIBGL_ALWAYS_SOFTWARE"] = "1"
            # splitframe does without this on software devices, where it is very slow.
            self._environment["MESA_EXTENSION_OVERRIDE"] = (
                "-GL_EXT_texture_filter_anisotropic -GL_ARB_texture_filter_anisotropic"
            )
        self._results: dict[Model, Timing | str] = {}
        try:
            query = "import f3d; print(f3d.Engine.get_lib_info().version)"
            self.version = process.run([python, "-c", query], self._timeout).output.strip()
        except RunError:
            self.version = ""

    def time(self, model: Model) -> Timing | str:
        """The timing, or why there is none. Each model is drawn once, whoever asks."""
        if not self.version:
            return "no F3D"
        if model not in self._results:
            try:
                self._results[model] = self._draw(model)
            except RunError as error:
                self._results[model] = str(error)
        return self._results[model]

    def remarks(self) -> list[str]:
        """What a reader must know to trust the timings so far."""
        if not self.version:
            return [f"F3D was not run: {self._python} cannot import f3d. See --f3d."]
        drawn = {model.name: it for model, it in self._results.items() if isinstance(it, Timing)}
        devices = sorted({timing.device for timing in drawn.values()})
        return [f"F3D {self.version} drew on {device}." for device in devices] + [
            f"{name}: {difference}" for name, difference in DIFFERENCES.items() if name in drawn
        ]

    def _draw(self, model: Model) -> Timing:
        job = self._job | {
            "path": str(model.path),
            "camera": asdict(model.camera),
            "options": OPTIONS.get(model.path.suffix.lower(), {}) | OPTIONS.get(model.name, {}),
            "picture": self._pictures and str(self._pictures / f"{model.label}-f3d.png"),
        }
        usage = process.run(
            [self._python, CHILD, json.dumps(job)], self._timeout, self._environment
        )
        return Timing(**json.loads(usage.output.splitlines()[-1]), peak_mib=usage.peak_mib)
