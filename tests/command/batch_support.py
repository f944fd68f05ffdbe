"""What the tests of batches share."""

import csv
import json
import subprocess
import time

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


class BatchTest(CommandTest):
    def sweep(self, scenario, text="", name="sweep.toml"):
        return self.write(name, f"scenario = {json.dumps(str(scenario))}\n{text}")

    def driven(self, text):
        self.write("cell.swc", CELL.format(200))
        return self.sweep(self.write("driven.toml", DRIVEN), text)

    def batch(self, *words, folder="out", status=0):
        result = self.ramulus("batch", "sweep.toml", "-o", folder, "--json", *words, status=status)
        self.messages = result.stderr
        return json.loads(result.stdout)

    def start(self, *words, folder="out"):
        process = subprocess.Popen(
            [PROGRAM, "batch", "sweep.toml", "-o", folder, *words],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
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

    def wait_for_results(self, count):
        deadline = time.monotonic() + 60
        while len(self.journalled()) < count:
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
