"""Every verb on every kind of scenario, at a usual size and at ten times that, to find the slowest paths."""

import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from cases import EXAMPLES, Verdicts
from measure import Bench, Command, measure, peer, process_seconds
from report import at_most
from tree_cases import MNIST

COLUMNS = ["run", "C++", "Python", "check", "show", "export", "report"]


def spikes_file(folder: Path, times: int) -> Path:
    random, count = np.random.default_rng(1), 100_000 * times
    rows = np.column_stack([random.integers(60, size=count), np.sort(random.uniform(0, 5 * count, count))])
    np.savetxt(folder / "spikes.csv", rows, "%d,%.3f", header="source,time_ms", comments="")
    return folder / "spikes.csv"


def trials_file(folder: Path, times: int) -> Path:
    """The example's trials, again and again, with a rest between."""
    _, header, *lines = (EXAMPLES / "data/simulated_trials.csv").read_text().splitlines()
    trials = [line.split(",", 1) for line in lines]
    period_s = float(trials[-1][0]) + 600
    rows = [f"{float(time) + turn * period_s:.4f},{rest}" for turn in range(times) for time, rest in trials]
    (folder / "trials.csv").write_text("\n".join([header, *rows]))
    return folder / "trials.csv"


def kinds(bench: Bench, folder: Path) -> dict[str, Callable[[int], list[str]]]:
    """By example, its settings at some multiple of the usual size."""
    return {
        "threshold_training": lambda n: [
            f"cell.morphology={bench.morphology}",
            f"cell.segment_length_um={100 / n / (1 if n == 1 else 2)}",  # Short branches are one segment.
        ],
        "culture": lambda n: ["duration_ms=20_000", f"populations.cells.size={1000 * n}"],
        "learning_culture": lambda n: ["duration_ms=3000", f"populations.cells.size={250 * n}"],
        "replay": lambda n: [f"input.path={spikes_file(folder, n)}"],
        "lattice_classify": lambda n: [f"data.rows={1000 * n}"],
        "calibration": lambda n: [f"trials.path={trials_file(folder, n)}"],
        "fftn": lambda n: [f"data.path={MNIST}", "training.epochs=3", f"network.fan_in=[16, {49 * n}]"],
    }


def seconds(bench: Bench, command: Command) -> float:
    return statistics.median(process_seconds(command) for _ in range(bench.repeats))


def time_verbs(bench: Bench, example: str, settings: list[str], folder: Path) -> dict[str, float]:
    program, scenario, run = str(bench.program), str(folder / "s.toml"), str(folder / "s.h5")
    options = [word for setting in settings for word in ("--set", setting)]
    resolve = [program, "check", str(EXAMPLES / f"{example}.toml"), "--scenario", *options]
    Path(scenario).write_bytes(subprocess.run(resolve, check=True, capture_output=True).stdout)
    calls = bench.in_turn(
        {
            "C++": [str(bench.program.with_name("library_run")), scenario],
            "Python": peer("python_loops.py", "run", scenario),
        }
    )
    return {
        "run": seconds(bench, [program, "run", scenario, "--threads", "1", "-o", run, "--force"]),
        **{name: figures["call_seconds"] for name, figures in calls.items()},
        "check": seconds(bench, [program, "check", scenario]),
        **{verb: seconds(bench, [program, verb, run]) for verb in ("show", "export", "report")},
    }


def every_kind(bench: Bench) -> Verdicts:
    """Each verb on each kind of scenario with its run file, and runs through C++ and Python. One thread."""
    print(f"  {'seconds':24}" + "".join(f"{column:>9}" for column in COLUMNS))
    growths: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as name:
        for example, settings in kinds(bench, Path(name)).items():
            usual, large = (time_verbs(bench, example, settings(times), Path(name)) for times in (1, 10))
            for label, row in ((example, usual), ("  ten times", large)):
                print(f"  {label:24}" + "".join(f"{row[column]:9.3f}" for column in COLUMNS), flush=True)
            growths |= {f"{verb} of {example}": large[verb] / usual[verb] for verb in COLUMNS}
    worst = max(growths, key=lambda name: growths[name])
    yield at_most(f"the steepest growth, {worst}", growths[worst], 20)


def other_verbs(bench: Bench) -> Verdicts:
    """A batch of 200 and of 2,000 points with their run files, the verbs that read one, and the rest."""
    program, rows = str(bench.program), []
    with tempfile.TemporaryDirectory() as name:
        for seeds in (100, 1000):
            sweep, folder = Path(name) / f"{seeds}.toml", f"{name}/{seeds}"
            scenario = json.dumps(str(EXAMPLES / "threshold_training.toml"))
            sweep.write_text(f"scenario = {scenario}\nseeds = {seeds}\nvary.training.lag_ms = [-4, 4]")
            batch = [program, "batch", str(sweep), "-o", folder, "--keep-runs", "--json"]
            row = {"batch": measure(batch)["process_seconds"], "batch again": seconds(bench, batch)}
            row |= {verb: seconds(bench, [program, verb, folder]) for verb in ("show", "export", "report")}
            print(f"  {2 * seeds} points: " + ", ".join(f"{verb} {took:.3f} s" for verb, took in row.items()))
            rows.append(row)
    for words in (["morph", str(bench.morphology)], ["example", "fftn"]):
        print(f"  {words[0]}: {seconds(bench, [program, *words]):.3f} s")
    yield at_most("the steepest growth", max(rows[1][verb] / rows[0][verb] for verb in rows[0]), 20)


CASES = [every_kind, other_verbs]
