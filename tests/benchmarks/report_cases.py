"""The benchmark of `ramulus report`."""

import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import h5py

from measure import ROOT, Bench, measure
from report import at_most, judge


def report_size(bench: Bench) -> Iterator[bool]:
    """The whole command, on a run of Brunel's network with 10 million spikes."""
    brunel = ROOT / "scenarios/examples/brunel.toml"
    with bench.run_file(brunel, "duration_ms=22000") as run_file, tempfile.TemporaryDirectory() as name:
        with h5py.File(run_file) as run:
            spikes = sum(len(population["timestamps"]) for population in run["spikes"].values())
        page = Path(name) / "report.html"
        command = [str(bench.program), "report", str(run_file), "-o", str(page), "--force", "--json"]
        runs = [measure(command) for _ in range(bench.repeats)]
        written = sum(path.stat().st_size for path in Path(name).rglob("*.*"))
        print(
            f"  the page has {page.stat().st_size / 1e6:.2f} MB; peak memory"
            f" {runs[0]['peak_bytes'] / 1e6:.0f} MB"
        )
    yield judge(f"{spikes:,} spikes", spikes >= 10_000_000)
    yield at_most("seconds", statistics.median(run["process_seconds"] for run in runs), 10)
    yield at_most("MB of the page, figures and tables", written / 1e6, 5)


CASES = [report_size]
