"""NWB exports, read back with pynwb and judged by its validator and by nwbinspector."""

import resource
import subprocess
import sys
from datetime import UTC, datetime
from unittest import mock

import numpy as np
import pynwb
from export_support import NAMES, ExportTest, limit
from numpy.testing import assert_allclose, assert_array_equal
from nwbinspector import Importance, inspect_nwbfile
from support import EXAMPLES, TRAINING, sets

import ramulus
from ramulus import InputError, nwb

METADATA = """
session_description = "Lag of 4 ms"
session_start_time = 2024-05-01T09:30:00Z
lab = "Test bench"
keywords = "dendrites"
[subject]
description = "A grown cell"
"""


class NwbTest(ExportTest):
    def read(self, name="run.nwb", inspect=True):
        path = self.folder / name
        if inspect:
            self.assertEqual(pynwb.validate(path=path), [])
            found = inspect_nwbfile(path, skip_validate=True, importance_threshold=Importance.CRITICAL)
            self.assertEqual(list(found), [])
        return self.enterContext(pynwb.NWBHDF5IO(path)).read()

    def convert(self, **options):
        nwb.write_nwb(self.output, self.folder / "run.nwb", **options)

    def test_an_open_run_with_a_silent_lattice_neuron(self):
        neurons = [{"dendrites": [{"box": {"x": ends}}]} for ends in ([0, 2], [5, 6])]
        layer = {"inputs": {"x": {"value": 1, "counts": [1]}}, "neurons": neurons}
        with ramulus.run(ramulus.Scenario({"duration_ms": 25, "lattice.pair": layer})) as run:
            nwb.write_nwb(run, self.folder / "run.nwb")
        self.assertEqual([list(times) for times in self.read().units["spike_times"][:]], [[0.01, 0.02], []])

    def test_a_selection_without_spikes_is_told(self):
        self.ramulus("run", EXAMPLES / "lattice_neuron.toml", "-o", "run.h5")
        told = self.ramulus("export", "run.h5", "-o", "run.nwb", "--cells", "1").stderr
        self.assertEqual(told, "warning: run.h5: the selection has no spike, so the NWB file has no units\n")

    def test_a_protocol(self):
        self.ramulus("run", TRAINING, "-o", "run.h5", *sets("before.sweeps=false", "after.pulses=1"))
        self.ramulus("export", "run.h5", "--format", "nwb", "--metadata", self.write("lab.toml", METADATA))
        file, session = self.opened(), self.read()
        self.assertRegex(session.session_description, "^SIMULATED .* Lag of 4 ms$")
        self.assertEqual(session.session_start_time, datetime(2024, 5, 1, 9, 30, tzinfo=UTC))
        self.assertEqual((session.lab, session.experimenter), ("Test bench", None))
        self.assertEqual(list(session.keywords), ["simulation", "dendrites"])
        self.assertEqual((session.subject.description, session.subject.species), ("A grown cell", None))
        self.assertEqual(session.source_script, file["provenance/scenario"].asstr()[()])

        assert_array_equal(self.replayed("run.nwb")[0], file["spikes/cell/timestamps"][()])
        assert_array_equal(session.units["origin"][0], file["spikes/cell/origin"])
        self.assertEqual(list(session.electrodes["label"][:]), list(file["electrodes/label"].asstr()))
        assert_array_equal(session.electrodes["rel_x"][:], file["electrodes/x"])

        stimuli = session.intervals["stimuli"]
        assert_allclose(stimuli["start_time"][:] * 1000, file["stimuli/time"], rtol=1e-15)
        assert_array_equal(stimuli["amplitude_mv"][:], file["stimuli/amplitude"])
        assert_array_equal(stimuli["latency_ms"][:], file["stimuli/latency"])
        self.assertCountEqual(session.epochs["step"][:], file["phases/step"].asstr())

        sweeps = sorted(session.acquisition.values(), key=lambda sweep: sweep.name)
        assert_array_equal([sweep.data for sweep in sweeps], file["sweeps/data"])
        assert_array_equal([sweep.sweep_number for sweep in sweeps], file["sweeps/stimulus"])
        self.assertAlmostEqual(sweeps[0].get_data_in_units()[0], -0.065)
        self.assertEqual(sweeps[0].rate, 20_000)

    def test_a_culture_in_small_blocks(self):
        file = self.run_culture("probes.levels.where=soma")
        with mock.patch.object(nwb, "_BLOCK_VALUES", 17):
            self.convert()
        session = self.read()
        units = session.units.to_dataframe()
        self.assertEqual(units["population"].value_counts().to_dict(), {"array": 59, "cells": 6, "points": 5})
        times, ids = self.replayed("run.nwb")
        for unit in units.itertuples():
            spikes = file["spikes"][unit.population]
            own = spikes["node_ids"][()] == unit.node_id
            assert_array_equal(times[ids == unit.Index], spikes["timestamps"][own])
            assert_array_equal(unit.terminal, spikes["terminal"][own])
        levels = session.processing["probe_levels"]["level"]
        assert_array_equal(levels.data, file["report/levels/data"])
        self.assertEqual((levels.starting_time, levels.rate), (0.0003, 10_000))
        assert_array_equal(session.acquisition["probe_patch"].data, file["report/patch/data"][:, 0])

    def test_a_selection_is_the_same_as_in_csv(self):
        terminal = self.run_culture("probes.levels.where=soma")["report/levels/mapping/element_ids"][1]
        options = ["--start-ms", "0.7", "--stop-ms", "90", "--cells", "2,4-5", "--segments", str(terminal)]
        options += ["--only", "spikes/cells,report"]
        self.ramulus("export", "run.h5", *options)
        self.assertEqual(
            self.json_of("export", "run.h5", "-o", "run.nwb", *options), {"files": [{"file": "run.nwb"}]}
        )
        session = self.read(inspect=False)
        self.assertEqual(list(session.units["node_id"][:]), [2, 4, 5])
        assert_array_equal(self.replayed("run.nwb")[0], *self.numbers("run_csv/spikes.cells.csv", "time_ms"))
        series = {
            "levels": session.processing["probe_levels"]["level"],
            "patch": session.acquisition["probe_patch"],
        }
        for name, trace in series.items():
            (values,) = self.numbers(f"run_csv/report.{name}.csv", "value_mv")
            assert_array_equal(trace.data[()].ravel(), values.astype(np.float32))
            self.assertEqual(trace.starting_time, 0.0007)

    def test_few_frames_of_many_places_and_no_spikes(self):
        file = self.run_culture("probes.levels.interval_ms=5", "inputs.drive.weight_mv=0.1")
        with self.assertWarnsRegex(UserWarning, "no cell fired"):
            self.convert()
        session = self.read()
        self.assertIsNone(session.units)
        frames = session.processing["probe_levels"]["level"]
        assert_array_equal(frames["time"][:], [0.0003, 0.0053, 0.0103, 0.0153])
        assert_array_equal(frames["data"][:], file["report/levels/data"])

    def test_names_of_recorded_sources(self):
        self.run_with_names()
        self.convert()
        self.assertCountEqual(self.read(inspect=False).units["label"][:], ["", *NAMES])

    def test_a_run_larger_than_memory(self):
        self.enlarge(spikes=8_000_000, frames=250_000)
        room = 96 << 20  # Beyond what Python and its libraries take.
        script = f"""if True:
            import re, resource
            from ramulus.nwb import write_nwb
            cap = {room} + 1024 * int(re.search(r"VmData:\\s*(\\d+)", open("/proc/self/status").read())[1])
            resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
            write_nwb("run.h5", "run.nwb")"""
        subprocess.run([sys.executable, "-c", script], cwd=self.folder, check=True)
        file = self.opened("run.nwb")
        self.assertGreater(
            sum(file["units"][name].nbytes for name in ("spike_times", "terminal", "origin")), room
        )
        self.assertGreater(file["processing/probe_levels/level/data"].nbytes, room)

    def test_a_full_disk_leaves_nothing(self):
        self.run_culture()
        small = limit(resource.RLIMIT_FSIZE, 100_000)
        self.assert_fails(
            ["export", "run.h5", "-o", "a.nwb"], 1, "cannot write a.nwb: File too large", **small
        )

    def test_bad_input(self):
        for text, message in [
            ('labb = "x"', "unknown key 'labb'"),
            ("lab = 3", "lab must be text"),
            ("[subject]\nname = 'x'", "unknown key 'subject.name'"),
            ('session_start_time = "1/2/2024"', "session_start_time must be a date"),
            ("\nlab = x", ".*line 2"),
        ]:
            with self.assertRaisesRegex(InputError, f"lab.toml: {message}"):
                nwb.read_metadata(self.folder / self.write("lab.toml", text))
        self.ramulus("run", EXAMPLES / "lattice_triangle.toml", "-o", "run.h5")
        with self.assertRaisesRegex(InputError, "has no spikes, traces or stimuli"):
            self.convert()
        self.assertEqual(self.files(), ["lab.toml", "run.h5"])
