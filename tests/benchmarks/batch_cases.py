"""The benchmarks of batches."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measure import ROOT, Bench, Command, measure
from report import at_least, at_most, judge, table

TRAINING = ROOT / "scenarios/examples/threshold_training.toml"
SHORT_PAIRING = """
protocol = ["training"]
cell.segments = [{ name = "trunk", length_um = 100 }]
array.layout = "none"
electrodes.trained.beside.id = 0
[training]
step = "pairing"
pairs = 5
timing = "onset"
evoking = "pipette"
evoking_pa = 2000
trained_mv = -200
"""


def batch(bench: Bench, folder: str, scenario: Path, points: int, jobs: int) -> Command:
    """Ten lags on each seed. The results go into the empty folder that each measured run has."""
    sweep = Path(folder) / f"{points}.toml"
    lags = "training.lag_ms = { from = -18, to = 18, step = 4 }"
    sweep.write_text(f"scenario = {json.dumps(str(scenario))}\nseeds = {points // 10}\n[vary]\n{lags}\n")
    return [str(bench.program), "batch", str(sweep), "-o", "results", "--jobs", str(jobs), "--json"]


def batch_experiments(bench: Bench) -> Iterator[bool]:
    """10,000 Fig. 4 experiments on a reconstruction, table only; and two jobs against one."""
    if not bench.morphology.exists():
        print(f"  SKIPPED: needs {bench.morphology}; choose an SWC file with --morphology")
        return
    cell = ["--set", f"cell.morphology={bench.morphology}"]
    with tempfile.TemporaryDirectory() as folder:
        whole = measure(batch(bench, folder, TRAINING, 10_000, 2) + cell)
        one, two = bench.in_turn(
            {str(jobs): batch(bench, folder, TRAINING, 1_500, jobs) + cell for jobs in (1, 2)}
        ).values()
    table({"10,000, 2 jobs (one run)": whole, "1,500, 1 job": one, "1,500, 2 jobs": two})
    yield judge(f"points completed: {whole['completed']:g}", whole["completed"] == 10_000)
    yield at_most("seconds for 10,000", whole["process_seconds"], 60)
    yield at_least("2 jobs against 1", one["process_seconds"] / two["process_seconds"], 1.8)


def batch_growth(bench: Bench) -> Iterator[bool]:
    """Time per point and memory at 10,000 and 100,000 points so short that the batch's own work shows."""
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder) / "pairing.toml"
        scenario.write_text(SHORT_PAIRING)
        few = bench.in_turn({"few": batch(bench, folder, scenario, 10_000, 2)})["few"]
        many = measure(batch(bench, folder, scenario, 100_000, 2))
    table({"10,000": few, "100,000 (one run)": many})
    ratio = many["process_seconds"] / many["completed"] / (few["process_seconds"] / few["completed"])
    yield at_most("time per point, 100,000 against 10,000", ratio, 1.2)
    yield at_most("peak memory, 100,000 against 10,000", many["peak_bytes"] / few["peak_bytes"], 1.2)


CASES = [batch_experiments, batch_growth]
