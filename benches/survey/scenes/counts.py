"""What a generated file holds, under the names that `splitframe info` uses."""

from dataclasses import dataclass


@dataclass
class Counts:
    triangles: int = 0
    points: int = 0
    instances: int = 0
    images: int = 0
