"""What the tests of a run's endings share."""

import os
import subprocess
import time

import h5py
from support import EXAMPLES, PROGRAM, CommandTest, datasets, sets

# A learning culture with every kind of stream: spikes, samples, changes and a lattice layer.
CULTURE = """
duration_ms = 40_000
populations.trees = { size = 40, morphology = "grown", plasticity.rules = "all" }
populations.points = { size = 300, soma.kind = "summing" }
inputs.drive = { to = ["trees", "points"], synapses = 20, rate_hz = 5, weight_mv = 6 }
[connections]
up = { from = "points", to = "trees", in_degree = 20, weight_mv = 1, delay_ms = { uniform = [1, 5] } }
down = { from = "trees", to = ["trees", "points"], in_degree = 10, weight_mv = 1, delay_ms = 2 }
[probes]
gains = { quantity = "gain", population = "trees", cells = [0, 39] }
levels = { quantity = "level", population = "points", cells = [0, 5, 9, 299], interval_ms = 0.25 }
"""
OFTEN = sets("checkpoint.every_seconds=0.02")
LATTICE = EXAMPLES / "lattice_neuron.toml"

# Stands in for a file system whose locks fail, as some NFS and Lustre mounts do.
NO_LOCKS = """
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>
int flock(int file, int operation) { errno = ENOLCK; return -1; }
int fcntl(int file, int command, ...) {
  va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  if (command == F_SETLK || command == F_OFD_SETLK) { errno = ENOLCK; return -1; }
  return syscall(SYS_fcntl, file, command, argument);
}
int fcntl64(int file, int command, ...) __attribute__((alias("fcntl")));
"""


def contents(path):
    """Every dataset and every attribute of a file."""
    found = datasets(path)

    def note(name, item):
        found.update({f"{name}@{key}": str(value) for key, value in item.attrs.items()})

    with h5py.File(path) as file:
        note("", file)
        file.visititems(note)
    return found


def data(path):
    """The same, without the scenario's text and input files."""
    return {name: value for name, value in contents(path).items() if not name.startswith("provenance/")}


class EndingTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.words = ["run", self.write("s.toml", CULTURE), "-o", "run.h5", "--threads=1"]

    def start(self, *words, program=PROGRAM, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        process = subprocess.Popen([program, *words], cwd=self.folder, **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def wait_for(self, process, pattern):
        while not list(self.folder.glob(pattern)):
            self.assertIsNone(process.poll(), f"it ended before there was {pattern}")
            time.sleep(0.001)
        return process

    def start_and_save(self, *words, **options):
        """Returns once the run has saved itself."""
        return self.wait_for(self.start(*words, *OFTEN, **options), ".*.saved")

    def unbroken(self, *words, read=contents):
        """What the command gives if nothing stops it, with another output."""
        other = self.folder / "unbroken.h5"
        self.ramulus(*(other if word == "run.h5" else word for word in words))
        found = read(other)
        other.unlink()
        return found

    def assert_same(self, found, expected):
        self.assertEqual([name for name in found | expected if found.get(name) != expected.get(name)], [])

    def assert_kept(self, ending, reason, name="run.h5"):
        """The file is marked, and all its streams reach its stop. Gives that, in ms."""
        summary = self.json_of("show", name)
        self.assertEqual((summary["finished"], summary["ending"]), (False, ending))
        self.assertRegex(summary["reason"], reason)
        with h5py.File(self.folder / name) as file:
            marks = [file.attrs[key] for key in ("finished", "ending", "reason")]
            self.assertEqual(marks, [0, ending, summary["reason"]])
            for population, group in file["spikes"].items():
                counted = summary["populations"][population]["spikes"]
                self.assertEqual({len(column) for column in group.values()}, {counted})
            for group in file.get("report", {}).values():
                _, stop, step = group["mapping/time"]
                self.assertAlmostEqual(stop, file.attrs["stop_ms"], delta=step)
            return file.attrs["stop_ms"]

    def without_locks(self):
        """An environment in which every lock fails."""
        library = self.folder / "shim" / "no_locks.so"
        library.parent.mkdir()
        compiler = [os.environ.get("CC", "cc"), "-shared", "-fPIC", "-xc", "-", "-o", library]
        subprocess.run(compiler, input=NO_LOCKS, text=True, check=True)
        return os.environ | {"LD_PRELOAD": str(library)}
