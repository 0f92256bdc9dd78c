"""Checks of the benchmark itself, at tiny sizes. They need the release build and its examples."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from dataclasses import asdict
from pathlib import Path

from . import process, ratios
from .case import Case
from .options import ROOT, SECTIONS
from .report import Layout, Result
from .scenes import cache
from .scenes.catalogue import RECIPES, custom_tori

SPLITFRAME = Path(os.environ.get("SPLITFRAME", ROOT / "target" / "release" / "splitframe"))


class SurveyTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def benchmark(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        command = [ROOT / "scripts" / "benchmark", "--splitframe", SPLITFRAME]
        tiny = ["--scale=0.001", "--size=96x64", "--frames=2", f"--cache={self.folder}"]
        return subprocess.run(
            [*map(str, [*command, *tiny, *arguments])], capture_output=True, text=True
        )

    def test_scenes_open_with_the_counts_that_they_claim(self) -> None:
        orders = [(recipe, max(recipe.small // 100, 3)) for recipe in RECIPES]
        for path, counts in cache.fetch(self.folder, orders):
            with self.subTest(path.name):
                info = json.loads(process.run([SPLITFRAME, "info", path, "--json"], 60).output)
                self.assertEqual({key: info[key] for key in asdict(counts)}, asdict(counts))
                self.assertEqual(info["warnings"], [])
                self.assertEqual(info["animation_seconds"] > 0, path.name.startswith("crowd"))

    def test_scenes_are_repeatable(self) -> None:
        orders = [(recipe, 3) for recipe in RECIPES]
        first, second = (cache.fetch(self.folder / name, orders) for name in "ab")
        for (one, _), (other, _) in zip(first, second, strict=True):
            self.assertEqual(one.read_bytes(), other.read_bytes(), one.name)

    def test_the_comparison_scene_has_its_published_counts(self) -> None:
        orders = [(RECIPES[0], 1_036_800), (RECIPES[0], 10_368_000), (custom_tori(360, 24), 24)]
        triangles = [counts.triangles for _, counts in cache.fetch(self.folder, orders)]
        self.assertEqual(triangles, [1_036_800, 10_616_832, 2_073_600])

    def test_every_section_gives_figures(self) -> None:
        record = self.folder / "record.json"
        vase = f"{ROOT}/assets/models/vase.obj@0,1,-4:0,0.5,0@30"
        done = self.benchmark("--only=tori,statues,pixels,png,csv", "--json", record, vase)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertIn("software device", done.stdout)
        answer = json.loads(record.read_text())
        self.assertEqual({row["section"] for row in answer["results"]}, set(SECTIONS))
        self.assertEqual({it["case"].split(":")[0] for it in answer["growth"]}, set(SECTIONS))
        self.assertIn("vase", {row["name"] for row in answer["results"]})

    def test_a_broken_model_is_named_in_an_error(self) -> None:
        broken = self.folder / "broken.glb"
        broken.write_text("not a model")
        done = self.benchmark("--only=drawing,rooms,small", broken)
        self.assertEqual(done.returncode, 1)
        self.assertIn("broken.glb", done.stderr)

    def test_a_case_that_fails_leaves_the_others_to_run(self) -> None:
        record = self.folder / "record.json"
        # Ten times these pixels is a wider frame than `bench` draws.
        done = self.benchmark(
            "--only=features,pixels,csv,analyze", "--size=6000x2", "--json", record
        )
        self.assertEqual(done.returncode, 1)
        failed = ["error" in row for row in json.loads(record.read_text())["results"]]
        self.assertEqual(failed, [False, True, False, False])

    def test_a_child_is_stopped_at_its_timeout(self) -> None:
        with self.assertRaisesRegex(process.RunError, "over 0.1 s"):
            process.run([sys.executable, "-c", "import signal; signal.pause()"], 0.1)

    def test_the_steepest_growth_comes_last(self) -> None:
        layout = Layout("", {}, time="ms")
        results = [
            Result("s", layout, Case(name, size, amount, ""), {"ms": ms, "peak_mib": mib})
            for name, size, amount, ms, mib in [
                ("hungry", "small", 1, 1.0, 1.0),
                ("hungry", "large", 10, 2.0, 30.0),
                ("slow", "small", 1, 1.0, 1.0),
                ("slow", "large", 20, 40.0, 1.0),
                ("unpaired", "large", 10, 99.0, 99.0),
            ]
        ]
        found = [(growth.case, growth.excess) for growth in ratios.growths(results)]
        self.assertEqual(found, [("s: slow", 2), ("s: hungry", 3)])
