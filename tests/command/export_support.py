"""What the tests of the exports share."""

import csv
import resource

import h5py
import numpy as np
from support import EXAMPLES, CommandTest, sets

CULTURE = """
duration_ms = 200
[populations.cells]
size = 6
morphology = "grown"
[populations.points]
size = 5
[patch]
population = "cells"
cell = 2
[array]
[inputs.drive]
to = ["cells", "points"]
rate_hz = 80
synapses = 8
weight_mv = 12
where = "soma"
[probes.levels]
quantity = "level"
population = "cells"
cells = [1, 2, 4]
interval_ms = 0.1
start_ms = 0.3
stop_ms = 20
[probes.soma]
quantity = "level"
population = "cells"
where = "soma"
[probes.patch]
quantity = "patch"
interval_ms = 0.1
"""
NAMES = ["=1+1", "+A1", "-b", "@SUM(1)", 'say "a,b"', "µ 7"]


def limit(kind, most):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (most, most))}


class ExportTest(CommandTest):
    def run_culture(self, *overrides):
        self.ramulus("run", self.write("culture.toml", CULTURE), "-o", "run.h5", *sets(*overrides))
        return self.opened()

    def opened(self, name="run.h5", mode="r"):
        return self.enterContext(h5py.File(self.folder / name, mode))

    def columns(self, name):
        with (self.folder / name).open(newline="", encoding="utf-8") as file:
            headings, *rows = csv.reader(file)
        self.assertEqual({len(row) for row in rows} - {len(headings)}, set())
        return {heading: [row[index] for row in rows] for index, heading in enumerate(headings)}

    def numbers(self, name, *headings):
        columns = self.columns(name)
        return [np.array([float(cell or "nan") for cell in columns[heading]]) for heading in headings]

    def replayed(self, path, *overrides):
        """The times and sources that ramulus's own readers find in a spike file."""
        scenario = self.write("again.toml", "[input]\n[cell]\n")
        self.ramulus("run", scenario, "-o", "again.h5", "--force", *sets(f"input.path={path}", *overrides))
        with h5py.File(self.folder / "again.h5") as file:
            names = file["cells/input/name"][()].astype(int)
            return file["spikes/input/timestamps"][()], names[file["spikes/input/node_ids"][()]]

    def run_with_names(self):
        with (self.folder / "named.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("channel", "time_ms"), *zip(NAMES, range(len(NAMES)), strict=True)])
        self.ramulus("run", EXAMPLES / "replay.toml", "-o", "run.h5", *sets("input.path=named.csv"))

    def enlarge(self, spikes, frames):
        """Makes run.h5 long. Unwritten chunks read as zeros, and take no time to make."""
        self.run_culture().close()
        with h5py.File(self.output, "r+") as file:
            for group, rows in (("spikes/cells", spikes), ("report/levels", frames)):
                for name, old in list(file[group].items()):
                    if isinstance(old, h5py.Dataset):
                        shape, dtype, attributes = (rows, *old.shape[1:]), old.dtype, dict(old.attrs)
                        del file[group][name]
                        file[group].create_dataset(name, shape, dtype, chunks=True).attrs.update(attributes)
            file["padding"] = np.void(bytes(1 << 20))  # A file must be large enough for what it claims.
