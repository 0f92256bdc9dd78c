"""A fixed viewpoint, which both renderers are given."""

from dataclasses import dataclass

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Camera:
    """Looks from `eye` to `target` with +Y up; `fov` is vertical, in degrees."""

    eye: Point
    target: Point
    fov: float = 50.9

    def options(self) -> list[str]:
        eye, target = (",".join(map(str, point)) for point in (self.eye, self.target))
        return [f"--camera={eye}:{target}", f"--fov={self.fov}", "--up=+y"]
