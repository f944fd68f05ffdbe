"""Input files through the command: as other programs write them, and past the limits."""

import os
import resource

import h5py
import numpy as np
from support import EXAMPLES, CommandTest, sets

REPLAY = EXAMPLES / "replay.toml"


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


class Limits(CommandTest):
    def assert_refused(self, words, message):
        self.assert_fails(words, 2, message, preexec_fn=capped)

    def test_deep_toml(self):
        deep = 200_000
        dotted = "a." * deep + "a"
        for text in [
            f"{dotted} = 1",
            f"[{dotted}]",
            f"[[{dotted}]]",
            '"],#\\"".' * deep + "a = 1",
            f"a = ['''x'''', {{{dotted} = 1}}]",
            "a = " + "[" * deep,
            "a = " + ("{" + "a." * 60 + "a = ") * 200,
        ]:
            with self.subTest(text[:20]):
                name = self.write("deep.toml", f"# it's deep\n{text}")
                self.assert_refused(["check", name], "deep.toml:2: keys and lists nest past the limit of 100")
        self.assert_refused(["batch", "deep.toml", "-o", "out"], "deep.toml:2: keys and lists nest")
        for setting in ["a." * 50_000 + "a=1", "a={" + "a." * 50_000 + "a=1}"]:
            self.assert_refused(["check", REPLAY, *sets(setting)], "--set .* past the limit of 100")

    def test_dots_and_brackets_in_values_are_not_depth(self):
        times = ", ".join(f"{time}.5" for time in range(300))
        self.write("." * 120 + "[" * 120, "channel,time_ms\nA1,1\n")
        text = f"""duration_ms = 400 # {"[a." * 200}
            populations.cells.size = 1
            input.path = '{"." * 120}{"[" * 120}'
            inputs.train = {{ weight_mv = 0.5, times_ms = [{times}] }}"""
        self.assertEqual(self.json_of("run", self.write("flat.toml", text))["synaptic_events"], 300)

    def test_long_toml(self):
        name = self.write("long.toml", "a = [" + "1," * 30_000_000 + "]")
        self.assert_refused(["check", name], "long.toml:1: more than the limit of 5000000 values")

    def test_long_table(self):
        name = self.write("long.csv", "1\n" * 40_000_001)
        self.assert_refused(["check", REPLAY, *sets(f"input.path={name}")], ".*limit of 40000000 lines")

    def test_a_huge_file_is_not_read(self):
        os.truncate(self.folder / self.write("huge.csv", ""), 10**11)
        self.assert_refused(["check", REPLAY, *sets("input.path=huge.csv")], ".*limit of 256 MiB")


class OtherWriters(CommandTest):
    def test_units_in_hdf5(self):
        for place, unit, last_ms in [("spikes/a/timestamps", "µs", 2), ("spikes/a", np.bytes_("s"), 2e6)]:
            with h5py.File(self.folder / "spikes.h5", "w") as file:
                file["spikes/a/timestamps"], file["spikes/a/node_ids"] = [2000.0], [1]
                file[place].attrs["units"] = unit
            summary = self.json_of("run", REPLAY, *sets("input.path=spikes.h5"))
            self.assertEqual(summary["duration_ms"], last_ms + 100)

    def test_unknown_compression_is_named(self):
        with h5py.File(self.folder / "spikes.h5", "w") as file:
            for name in ["timestamps", "node_ids"]:
                file.create_dataset(f"spikes/a/{name}", data=np.zeros(1000), compression="lzf")
        self.assert_fails(["check", REPLAY, *sets("input.path=spikes.h5")], 2, ".*filter 'lzf'")

    def test_an_edge_list_names_sources_as_the_spike_file_does(self):
        np.savetxt(self.folder / "spikes.txt", [[3, 1.5], [7, 2.5], [7, 4]], header="channel time_ms")
        np.savetxt(self.folder / "edges.txt", [[7, 0, 0.5, 1]], header="source target weight_mv delay_ms")
        text = """input.path = "spikes.txt"
            populations.cells.size = 1
            connections.listed = { from = "input", path = "edges.txt" }"""
        self.assertEqual(self.json_of("run", self.write("listed.toml", text))["synaptic_events"], 2)

    def test_a_cell_in_metres(self):
        name = self.write("cell.swc", "1 1 0 0 0 1e-6 -1\n2 3 0 0 0 1e-6 1\n3 3 2.5e-4 0 0 1e-6 2\n")
        self.assertAlmostEqual(self.json_of("morph", name, "--unit", "m")["total_length_um"], 250)

    def test_labels(self):
        rows = "".join(f"{name},{x}.5\n" for x in range(10) for name in ["Basket", "basket"])
        name = self.write("cells.csv", "class,size\n" + rows)
        words = ["check", EXAMPLES / "lattice_classify.toml", *sets(f"data.path={name}")]
        self.assert_fails(words, 2, 'cells.csv:2: column "class" holds words .* data.label')
        warnings = self.ramulus(*words, *sets("data.label=class")).stderr
        self.assertIn('"Basket" and "basket" are taken as different classes', warnings)
