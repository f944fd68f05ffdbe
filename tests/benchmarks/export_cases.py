"""The benchmarks of writing traces and of exporting them."""

from collections.abc import Iterator

import h5py
import pandas as pd

from measure import BENCHMARKS, ROOT, Bench, peer
from report import at_least, at_most, judge, table

TRACES = BENCHMARKS / "traces.toml"


def export_csv(bench: Bench) -> Iterator[bool]:
    """Spikes and traces as tidy CSV, against h5py and pandas. Python's start is not counted."""
    for name, scenario, duration_ms in [
        ("spikes/excitatory", ROOT / "scenarios/examples/brunel.toml", 10_000),
        ("report/levels", TRACES, 100),
    ]:
        with bench.run_file(scenario, f"duration_ms={duration_ms}") as run_file:
            ours, theirs = run_file.with_name("ours.csv"), run_file.with_name("theirs.csv")
            options = ["--only", name, "-o", str(ours), "--force", "--json"]
            rows = bench.in_turn(
                {
                    "ramulus": [str(bench.program), "export", str(run_file), *options],
                    "h5py and pandas": peer("h5py_tables.py", str(run_file), name, str(theirs)),
                }
            )
            # Both write the shortest digits, but of two such forms they may choose either.
            first, second = (pd.read_csv(path, dtype={"value_mv": "float32"}) for path in (ours, theirs))
            print(f"  {name}: {len(first):,} rows, {ours.stat().st_size / 1e6:.0f} MB")
        table(rows)
        yield judge("the tables are the same", first.astype(float).equals(second.astype(float)))
        speed = rows["h5py and pandas"]["run_seconds"] / rows["ramulus"]["process_seconds"]
        yield at_least("speed against h5py and pandas", speed, must=5, aim=10)
        yield at_most("peak memory, MB", rows["ramulus"]["peak_bytes"] / 1e6, 50)


def trace_writing(bench: Bench) -> Iterator[bool]:
    """A whole run that samples and writes traces, against h5py only writing the array. Both sync the file."""
    points = ["populations.cells.morphology=none", "populations.cells.size=5000"]
    for name, settings in [("segments", []), ("point cells", points)]:
        with bench.run_file(TRACES, *settings) as run_file:
            with h5py.File(run_file) as run:
                data = run["report/levels/data"]
                print(f"  {name}: {data.shape[0]:,} frames of {data.shape[1]:,}, {data.nbytes / 1e6:.0f} MB")
            rows = bench.in_turn(  # Each run has a folder of its own, so none replaces a file.
                {
                    "ramulus": [*bench.ramulus(TRACES, *settings), "-o", "run.h5"],
                    "ramulus, without a file": bench.ramulus(TRACES, *settings),
                    "h5py": peer("h5py_tables.py", str(run_file), "report/levels", "copy.h5"),
                }
            )
        table(rows)
        ours, theirs = rows["ramulus"]["process_seconds"], rows["h5py"]
        yield at_least("speed against h5py", theirs["run_seconds"] / ours, must=0.5)
        print(f"  no target: speed against h5py without its sync: {theirs['unsynced_seconds'] / ours:.2f}×")


CASES = [export_csv, trace_writing]
