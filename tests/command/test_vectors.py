"""AVX-512 gives the data that AVX2 gives, bit for bit."""

import os
from pathlib import Path

import numpy as np
from support import EXAMPLES, datasets, sets
from test_trees import TreesTest


class VectorsTest(TreesTest):
    def setUp(self):
        super().setUp()
        if "avx512vl" not in Path("/proc/cpuinfo").read_text():
            print("\nSKIPPED: needs a processor with AVX-512")
            self.skipTest("no AVX-512")

    def assert_same(self, scenario, *keys):
        def data(**variables):
            words = ["run", scenario, "-o", "run.h5", "--force", *sets(*keys)]
            self.ramulus(*words, env=os.environ | variables)
            return datasets(self.output)

        with self.subTest(scenario=scenario, keys=keys):
            self.assertEqual(data(), data(RAMULUS_NO_AVX512="1"))

    def test_trees(self):
        random = np.random.default_rng(1)
        rows = np.column_stack([random.normal(size=(90, 19)), random.integers(3, size=90)])
        np.savetxt(self.folder / "t.csv", rows, "%g", ",")
        learned = 'training.learns=["synapses", "gains", "biases", "amplifiers"]'
        for keys in (
            ["network.fan_in=[11, 9]", "training.batch=100", "training.shift_pixels=1"],
            ["training.optimiser=momentum", "training.loss=quadratic", "training.amp1=0.1"],
            ['network={ morphology = "grown", amplifier = "mixed" }', "training.loss=softmax", learned],
            ["network={ dense_units = 13, crosses = 21 }", "training.additive_noise=1e-4"],
            ["network={ dense_units = 8, fan_in = [2] }"],
            ["data.path=t.csv", "network={ dense_units = 5 }"],
        ):
            self.assert_same("s.toml", *keys)

    def test_poisson_drive(self):
        self.assert_same(EXAMPLES / "culture.toml", "duration_ms=2000")

    def test_lattice_neurons(self):
        self.assert_same(EXAMPLES / "lattice_noise.toml", "data.rows=100")
