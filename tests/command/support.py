"""What the tests of the command share. The environment variable RAMULUS names the program."""

import csv
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import h5py
import numpy as np

PROGRAM = Path(os.environ["RAMULUS"]).resolve()
ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "scenarios/examples"
TRAINING = EXAMPLES / "threshold_training.toml"


def sets(*overrides):
    return [word for override in overrides for word in ("--set", override)]


def datasets(path):
    """Every dataset of a file, with its numbers as bytes."""
    found = {}

    def note(name, item):
        if isinstance(item, h5py.Dataset):
            values = np.asarray(item[()])
            found[name] = values.tolist() if values.dtype == object else values.tobytes()

    with h5py.File(path) as file:
        file.visititems(note)
    return found


class CommandTest(unittest.TestCase):
    """Each test works in an empty folder of its own."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.output = self.folder / "run.h5"

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def ramulus(self, *words, status=0, **options):
        result = subprocess.run(
            [PROGRAM, *words], cwd=self.folder, capture_output=True, text=True, timeout=120, **options
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def json_of(self, *words):
        """Fails unless standard output is exactly one object."""
        value = json.loads(self.ramulus(*words, "--json").stdout)
        self.assertIsInstance(value, dict)
        return value

    def assert_fails(self, words, status, message, **options):
        """One line of error, nothing on standard output, and no new file."""
        before = self.files()
        result = self.ramulus(*words, status=status, **options)
        self.assertRegex(result.stderr, rf"\Aerror: {message}.*\n\Z")
        self.assertEqual(result.stdout, "")
        self.assertEqual(self.files(), before)

    def shared_rows(self, name):
        """The files in a folder of the real data, each with its row of expected.tsv."""
        folder = ROOT.parent / "shared/data" / name
        if not folder.exists():
            print(f"\nSKIPPED: needs ../shared/data/{name}")
            self.skipTest("no shared data")
        rows = csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t")
        return [(folder / row["file"], row) for row in rows]
