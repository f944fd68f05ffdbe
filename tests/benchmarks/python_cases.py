"""The benchmarks of the Python package."""

import statistics

from cases import EXAMPLES, Verdicts
from measure import Bench, measure, peer, process_seconds
from report import at_most, judge


def python_run(bench: Bench) -> Verdicts:
    """Loading, running and opening an example from Python, against the whole command. Both write a file."""
    for name, rounds in [("threshold_training", 10), ("culture", 1), ("brunel", 1)]:
        scenario = EXAMPLES / f"{name}.toml"
        times = []
        for _ in range(rounds * bench.repeats):
            python = measure(peer("python_loops.py", "run", str(scenario)))
            command = process_seconds([*bench.ramulus(scenario), "-o", "run.h5"])
            times.append((python["call_seconds"], python["process_seconds"], command))
        call, script, command = map(statistics.median, zip(*times, strict=True))
        print(f"  {name}: command {command:.4f} s, call {call:.4f} s; with Python's start, {script:.2f} s")
        yield at_most("the call's time over the command's", call / command, 1.05)


def python_loop(bench: Bench) -> Verdicts:
    """A closed-loop step on a grown cell: a pulse, a second, and reading its trial, spikes and gains."""
    loop = peer("python_loops.py", "loop", str(EXAMPLES / "threshold_training.toml"))
    figures = bench.in_turn({"loop": loop})["loop"]
    share = figures["responses_per_step"]
    yield judge(f"the loop holds the threshold: {share:.3f} of its pulses fire", abs(share - 0.5) < 0.01)
    yield at_most("µs a step", figures["step_us"], 20)


CASES = [python_run, python_loop]
