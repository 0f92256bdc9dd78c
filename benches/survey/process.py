"""Runs a child process, and measures it."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

POLL_SECONDS = 0.01


class RunError(Exception):
    """A measurement could not be taken. The message says why, in one line."""


@dataclass(frozen=True)
class Usage:
    output: str
    seconds: float
    cpu_seconds: float
    peak_mib: float


def run(
    command: Sequence[str | Path],
    timeout: float,
    environment: Mapping[str, str] | None = None,
    until: Callable[[], bool] | None = None,
) -> Usage:
    """Waits for the command to end, or ends it once `until` holds."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        try:
            child = subprocess.Popen(
                command, stdout=output, stderr=errors, env={**os.environ, **(environment or {})}
            )
        except OSError as error:
            raise RunError(f"cannot run {command[0]}: {error.strerror}") from error
        ended, satisfied = threading.Event(), threading.Event()

        def watch() -> None:
            while not ended.wait(POLL_SECONDS if until else timeout):
                if until and until():
                    satisfied.set()
                if satisfied.is_set() or time.perf_counter() - start >= timeout:
                    os.kill(child.pid, signal.SIGKILL)
                    return

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        # The child is reaped only once the watcher has gone, so its number cannot be reused.
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        seconds = time.perf_counter() - start
        ended.set()
        watcher.join()
        _, status, used = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)

        output.seek(0)
        errors.seek(0)
        if child.returncode != 0 and not satisfied.is_set():
            complaint = " ".join(errors.read().split())[-300:] or f"exit status {child.returncode}"
            complaint = complaint.removeprefix("error: ")
            raise RunError(f"over {timeout:g} s" if seconds >= timeout else complaint)
        return Usage(output.read(), seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
