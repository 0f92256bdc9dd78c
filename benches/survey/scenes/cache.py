"""Generates scenes once, on every core."""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path

from .catalogue import Recipe
from .counts import Counts


def fetch(folder: Path, orders: Sequence[tuple[Recipe, int]]) -> list[tuple[Path, Counts]]:
    """The file of each recipe at its amount, and what it holds."""
    folder.mkdir(parents=True, exist_ok=True)
    sources = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    version = hashlib.sha256(sources).hexdigest()
    paths = [folder / f"{recipe.name}-{amount}{recipe.suffix}" for recipe, amount in orders]
    # Other processes also keep this one small: Linux starts a child's peak memory at its parent's.
    with ProcessPoolExecutor() as pool:
        jobs = {
            path: pool.submit(_fetch_one, path, *order, version)
            for path, order in dict(zip(paths, orders, strict=True)).items()
        }
        return [(path, jobs[path].result()) for path in paths]


def _fetch_one(path: Path, recipe: Recipe, amount: int, version: str) -> Counts:
    # The receipt is written last, so a file that was cut short has none.
    receipt = path.with_suffix(".json")
    if path.exists() and receipt.exists():
        stored = json.loads(receipt.read_text())
        if stored["version"] == version:
            return Counts(**stored["counts"])
    receipt.unlink(missing_ok=True)
    counts = recipe.write(path, amount)
    receipt.write_text(json.dumps({"version": version, "counts": asdict(counts)}))
    return counts
