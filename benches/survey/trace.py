"""Reads the file that splitframe's `--trace` writes."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Slice:
    lane: int
    start_ms: float
    length_ms: float

    @property
    def end_ms(self) -> float:
        return self.start_ms + self.length_ms


def slices(path: Path) -> defaultdict[str, list[Slice]]:
    """The slices of each name, in the order that they were written."""
    # Each event has a line, so even a trace whose writer was killed in mid-line can be read.
    lines = path.read_text().splitlines()[1:-1]
    found = defaultdict(list)
    for event in (json.loads(line.rstrip(",")) for line in lines):
        if event["ph"] == "X":
            found[event["name"]].append(Slice(event["tid"], event["ts"] / 1e3, event["dur"] / 1e3))
    return found
