"""Times a run or a closed loop from Python, and prints the times as JSON."""

import argparse
import json
import time
from pathlib import Path

import ramulus

STEPS = 200_000


def run_seconds(scenario: Path) -> dict[str, float]:
    start = time.perf_counter()
    ramulus.run(ramulus.load(scenario), "run.h5", threads=1)
    return {"call_seconds": time.perf_counter() - start}


def loop_seconds(scenario: Path) -> dict[str, float]:
    """A recorded loop that holds an electrode at its threshold: stimulate, advance, read, decide."""
    prepared = ramulus.load(scenario, {"protocol": ["search"]})
    amplitude_mv, responses, spikes, peak_gain = -500.0, 0, 0, 0.0
    with ramulus.Rig(prepared, "run.h5", threads=1) as rig:
        start = time.perf_counter()
        for _ in range(STEPS):
            rig.stimulate("trained", amplitude_mv)
            rig.advance(1000)
            (trial,) = rig.trials()
            spikes += len(rig.spikes().times_ms)
            peak_gain = max(peak_gain, rig.gains()[0, 0])
            responses += trial.fired
            amplitude_mv += 5 if trial.fired else -5
        seconds = time.perf_counter() - start
    return {"step_us": 1e6 * seconds / STEPS, "responses_per_step": responses / STEPS, "spikes": spikes}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["run", "loop"])
    parser.add_argument("scenario", type=Path)
    options = parser.parse_args()
    print(json.dumps((run_seconds if options.what == "run" else loop_seconds)(options.scenario)))
