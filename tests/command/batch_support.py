"""What the tests of batches share."""

import csv
import json
import os
import resource
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from support import PROGRAM, CommandTest

CELL = "1 1 0 0 0 5 -1\n2 3 10 0 0 1 1\n3 3 {} 0 0 1 2\n"
DRIVEN = """
duration_ms = 200
[cell]
morphology = "cell.swc"
[inputs.drive]
rate_hz = 100
weight_mv = 20
"""
# For DRIVEN. Its second point would take days.
ENDLESS_SWEEP = "[set]\nrecord.spikes = false\n[vary]\nduration_ms = [1, 1e12, 2]"


def limit_cpu(soft, hard):
    """For `preexec_fn`. The system sends SIGXCPU after `soft` seconds, and SIGKILL after `hard`."""

    def limit():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (soft, hard))

    return limit


class Process(NamedTuple):
    name: str = ""
    is_alive: bool = False
    parent: int = 0
    cpu_seconds: float = 0


def process_facts(pid):
    with suppress(OSError):
        name, _, rest = Path(f"/proc/{pid}/stat").read_text().partition("(")[2].rpartition(")")
        fields = rest.split()
        ticks = int(fields[11]) + int(fields[12])
        return Process(name, fields[0] != "Z", int(fields[1]), ticks / os.sysconf("SC_CLK_TCK"))
    return Process()


def workers_of(batch):
    facts = {int(path.name): process_facts(path.name) for path in Path("/proc").glob("[0-9]*")}
    return [pid for pid, process in facts.items() if process.parent == batch and process.is_alive]


class BatchTest(CommandTest):
    def sweep(self, scenario, text="", name="sweep.toml"):
        return self.write(name, f"scenario = {json.dumps(str(scenario))}\n{text}")

    def driven(self, text):
        self.write("cell.swc", CELL.format(200))
        return self.sweep(self.write("driven.toml", DRIVEN), text)

    def batch(self, *words, folder="out", status=0, **options):
        result = self.ramulus("batch", "sweep.toml", "-o", folder, "--json", *words, status=status, **options)
        self.messages = result.stderr
        return json.loads(result.stdout)

    def start(self, *words, folder="out", **options):
        process = subprocess.Popen(
            [PROGRAM, "batch", "sweep.toml", "-o", folder, *words],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def rows(self, folder="out"):
        with (self.folder / folder / "results.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    def journalled(self, folder="out"):
        """The whole lines that report a success."""
        texts = [path.read_text() for path in sorted((self.folder / folder).glob("ramulus-journal/*.log"))]
        return [line for text in texts for line in text.split("\n")[1:-1] if " + " in line]

    def wait_for_results(self, count, folder="out"):
        self.wait_until(lambda: len(self.journalled(folder)) >= count)

    def wait_until(self, holds):
        deadline = time.monotonic() + 60
        while not holds():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.002)

    def assert_counts(self, result, **counts):
        expected = {"completed": 0, "skipped": 0, "failed": 0, "missing": 0, "stale": 0} | counts
        self.assertEqual({key: result[key] for key in expected}, expected)

    def assert_same_table(self, one, other):
        for name in ("results.csv", "results.h5"):
            self.assertEqual(
                (self.folder / one / name).read_bytes(), (self.folder / other / name).read_bytes()
            )
