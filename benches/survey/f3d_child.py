"""Times F3D on one model. It is a script for F3D's own Python, which needs nothing but `f3d`.

Its argument is a job in JSON, and its last line of output is the result.
"""

import ctypes
import importlib
import json
import statistics
import sys
import time

GL_RENDERER = 0x1F01
ENOUGH_SECONDS, FRAMES_A_SECOND = 3.0, 60


def main() -> None:
    job = json.loads(sys.argv[1])
    start = time.perf_counter()
    # Loading the library is part of the first frame, as it is in a splitframe process.
    f3d = importlib.import_module("f3d")
    f3d.Log.set_verbose_level(f3d.Log.VerboseLevel.ERROR, force_std_err=True)
    engine = f3d.Engine.create_egl()
    gl = ctypes.CDLL("libOpenGL.so.0")
    engine.options.update(job["options"])
    engine.window.size = tuple(job["size"])
    engine.scene.add(job["path"])
    view = engine.window.camera
    view.position, view.focal_point = job["camera"]["eye"], job["camera"]["target"]
    view.view_up, view.view_angle = (0, 1, 0), job["camera"]["fov"]
    animation = engine.scene.animation

    def draw(frame: int) -> float:
        before = time.perf_counter()
        if animation.count():
            animation.load_time(frame / FRAMES_A_SECOND)
        engine.window.render()
        gl.glFinish()
        return time.perf_counter() - before

    draw(0)
    first_frame_s = time.perf_counter() - start
    times: list[float] = []
    while len(times) < job["frames"] and sum(times) < ENOUGH_SECONDS:
        times.append(draw(len(times) + 1))
    if job["picture"]:
        draw(0)
        engine.window.render_to_image().save(job["picture"])

    gl.glGetString.restype = ctypes.c_char_p
    result = {
        "device": gl.glGetString(GL_RENDERER).decode(),
        "first_frame_s": first_frame_s,
        "frame_ms": 1e3 * statistics.median(times),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
