"""Runs ramulus and the peers as processes of their own, and collects their figures."""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parent
ROOT = BENCHMARKS.parent.parent

Command = list[str]
Figures = dict[str, float]


class RunError(Exception):
    """A simulator ended with an error."""


def measure(command: Command) -> Figures:
    """The numbers that a command prints as JSON, with `process_seconds` and `peak_bytes`."""
    with tempfile.TemporaryDirectory() as folder:
        # A direct child would start with this process's memory on its record. One of `time` does not.
        peak_file = Path(folder) / "process_peak_kib"
        timed = ["time", "--format=%M", f"--output={peak_file}", *command]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        start = time.perf_counter()
        result = subprocess.run(
            timed, cwd=folder, env=environment, check=False, capture_output=True, text=True
        )
        seconds = time.perf_counter() - start
        if result.returncode != 0:
            raise RunError(f"{shlex.join(command)} ended with status {result.returncode}:\n{result.stderr}")
        measured = {"process_seconds": seconds, "peak_bytes": 1024 * int(peak_file.read_text())}
    printed = json.loads(result.stdout[result.stdout.index("{") :])  # Peers print notices first.
    return measured | {key: value for key, value in printed.items() if isinstance(value, int | float)}


def process_seconds(command: Command) -> float:
    """The wall time of a command alone. `measure` adds some milliseconds of its own."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return time.perf_counter() - start


def peer(script: str, *arguments: str) -> Command:
    return [sys.executable, str(BENCHMARKS / script), *arguments]


@dataclass(frozen=True)
class Bench:
    program: Path
    repeats: int
    morphology: Path

    def ramulus(self, scenario: Path, *settings: str, threads: int = 1) -> Command:
        options = [word for setting in settings for word in ("--set", setting)]
        return [str(self.program), "run", str(scenario), "--threads", str(threads), "--json", *options]

    @contextmanager
    def run_file(self, scenario: Path, *settings: str) -> Iterator[Path]:
        """The file of one untimed run, in a folder that goes with it."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "run.h5"
            measure([*self.ramulus(scenario, *settings), "-o", str(path)])
            yield path

    def in_turn(self, commands: dict[str, Command]) -> dict[str, Figures]:
        """The median figures of each command. They take turns, so a slow spell falls on all alike."""
        rounds = [{name: measure(command) for name, command in commands.items()} for _ in range(self.repeats)]
        return {
            name: {key: statistics.median(run[name][key] for run in rounds) for key in figures}
            for name, figures in rounds[0].items()
        }
