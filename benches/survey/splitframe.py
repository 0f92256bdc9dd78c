"""The program under test, and the machine that it draws on."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import process


@dataclass(frozen=True)
class Devices:
    names: list[str]
    are_software: bool

    def __str__(self) -> str:
        kind = "software device" if self.are_software else "real GPU"
        plural = "s" if len(self.names) > 1 else ""
        return f"{len(self.names)} {kind}{plural}: {', '.join(dict.fromkeys(self.names))}"


class Splitframe:
    def __init__(
        self,
        path: Path,
        gpus: str,
        size: tuple[int, int] | None,
        settings: Sequence[str],
        timeout: int,
    ) -> None:
        self.path, self.gpus, self.timeout = path, gpus, timeout
        self.settings = [f"--set={setting}" for setting in ("lod_error=0", *settings)]
        probe = self.ask(
            "bench", "--count=1", "--size=64x64", "--frames=1", f"--gpus={gpus}", *self.settings
        )
        names = [gpu["name"] for gpu in probe["gpus"]]
        self.devices = Devices(names, "software" in probe["measured_on"])
        self.size = size or ((1280, 720) if self.devices.are_software else (3840, 2160))

    def run(self, *arguments: str | Path) -> process.Usage:
        return process.run([self.path, *arguments], self.timeout)

    def ask(self, *arguments: str | Path) -> dict[str, Any]:
        answer: dict[str, Any] = json.loads(self.run(*arguments, "--json").output)
        return answer

    def drawing(self, arguments: Sequence[str]) -> list[str]:
        """The arguments, after each of the run's options that they do not give themselves."""
        width, height = self.size
        usual = [f"--gpus={self.gpus}", f"--size={width}x{height}", "--quality=fast"]
        given = {argument.partition("=")[0] for argument in arguments}
        kept = [option for option in usual if option.partition("=")[0] not in given]
        return [*kept, *self.settings, *arguments]
