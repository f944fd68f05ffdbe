"""Runs a network in Brian2's C++ standalone mode, in the working folder, and prints figures as JSON.

The models are written for speed, which makes them about twice as fast as the usual form: they use
single precision, synapses stored by source, and a countdown of steps in place of `refractory`.
"""

import argparse
import json
import math
import os
import time
from pathlib import Path
from typing import Any

import brian2 as b2
import numpy as np

from networks import TAU_MS, Brette, Brunel, Culture, firing

STEP_MS = float(os.environ.get("BRIAN2_STEP_MS", "0.1"))
DECAY = math.exp(-STEP_MS / TAU_MS)
RANDOM = np.random.default_rng(1)
PEAK_FILE = Path("peak_kib").resolve()

# Testing a step's input before it leaks brings the rates closer to the exact ones. Synapses then see a
# spike one step late, which `delay` takes back.
SCHEDULE = ["start", "groups", "synapses", "thresholds", "resets", "end"]


def delay(delay_ms: Any) -> Any:
    return (delay_ms - STEP_MS) * b2.ms


def steps(duration_ms: float) -> int:
    return round(duration_ms / STEP_MS)


def group(cells: int, variables: list[str], constants: dict[str, float], **rules: str) -> Any:
    """Constants become shared variables: as literals they would bring double precision back."""
    shared = [f"{name} : 1 (shared, constant)" for name in constants]
    result = b2.NeuronGroup(cells, "\n".join([*variables, *shared]), **rules)
    result.set_states(constants)
    return result


def leaky_cells(model: Brunel | Brette) -> Any:
    cells = group(
        model.cells,
        ["v : 1", "wait : integer"],
        {"decay": DECAY, "v_threshold": model.threshold_mv, "v_reset": model.reset_mv},
        threshold="v >= v_threshold and wait <= 0",
        reset=f"wait = {steps(model.refractory_ms)}",
    )
    cells.run_regularly("v = v_reset + int(wait <= 0) * (v * decay - v_reset); wait -= 1", when="groups")
    return cells


def connect_by_in_degree(synapses: Any, in_degree: int) -> None:
    """Brian2's own `sample` stores synapses by target, which slows delivery."""
    sources, targets = len(synapses.source), len(synapses.target)
    target = np.repeat(np.arange(targets), in_degree)
    pairs = np.sort(RANDOM.integers(sources, size=target.size) * targets + target)
    synapses.connect(i=pairs // targets, j=pairs % targets)


def brunel(model: Brunel, duration_ms: float, premade_drive: bool) -> list[Any]:
    cells = leaky_cells(model)
    parts = [cells]
    for sources, in_degree, weight_mv in model.projections():
        synapses = b2.Synapses(cells[sources], cells, on_pre=f"v += {weight_mv}", delay=delay(model.delay_ms))
        connect_by_in_degree(synapses, in_degree)
        parts.append(synapses)
    if premade_drive:
        counts = RANDOM.poisson(model.drive_hz * STEP_MS / 1000, (steps(duration_ms), model.cells))
        cells.namespace["drive"] = b2.TimedArray(counts * model.excitatory_mv, dt=STEP_MS * b2.ms)
        cells.run_regularly("v += drive(t, i)", when="synapses")
    else:
        inputs = model.excitatory_in_degree
        parts.append(
            b2.PoissonInput(cells, "v", inputs, model.drive_hz / inputs * b2.Hz, model.excitatory_mv)
        )
    return parts


def brette(model: Brette, edges: Path) -> list[Any]:
    source, target = np.load(edges)
    cells = leaky_cells(model)
    cells.v = RANDOM.uniform(model.reset_mv, model.threshold_mv, model.cells)
    parts = [cells]
    for sources, weight_mv in [
        (cells[: model.excitatory_cells], model.excitatory_mv),
        (cells[model.excitatory_cells :], model.inhibitory_mv),
    ]:
        synapses = b2.Synapses(sources, cells, on_pre=f"v += {weight_mv}", delay=delay(model.delay_ms))
        own = (sources.start <= source) & (source < sources.stop)
        synapses.connect(i=source[own] - sources.start, j=target[own])
        parts.append(synapses)
    return parts


def three_terminal_cells(model: Culture) -> Any:
    cells = group(
        model.cells,
        ["v0 : 1", "v1 : 1", "v2 : 1", "crossed : integer", "wait : integer"],
        {"decay": DECAY, "v_threshold": model.threshold_mv},
        threshold="crossed > 0 and wait < 0",
        reset=f"""fired0 = v0 >= v1 and v0 >= v2
                  fired1 = not fired0 and v1 >= v2
                  v0 *= int(not fired0)
                  v1 *= int(not fired1)
                  v2 *= int(fired0 or fired1)
                  wait = {steps(model.refractory_ms)}""",
    )
    cells.run_regularly(
        """crossed = int(v0 >= v_threshold) + int(v1 >= v_threshold) + int(v2 >= v_threshold)
           v0 *= decay; v1 *= decay; v2 *= decay; wait -= 1""",
        when="after_synapses",
    )
    return cells


def premade_trains(count: int, rate_hz: float, duration_ms: float) -> Any:
    spikes = RANDOM.poisson(count * rate_hz * duration_ms / 1000)
    slots = np.unique(RANDOM.integers(steps(duration_ms) * count, size=spikes))
    return b2.SpikeGeneratorGroup(count, slots % count, slots // count * STEP_MS * b2.ms, sorted=True)


def culture(model: Culture, duration_ms: float) -> list[Any]:
    cells = three_terminal_cells(model)
    parts = [cells]
    for level in ["v0", "v1", "v2"]:
        synapses = b2.Synapses(cells, cells, "w : 1", on_pre=f"{level} += w * int(wait <= 0)")
        connect_by_in_degree(synapses, model.in_degree)
        synapses.w = RANDOM.uniform(*model.weights_mv, model.cells * model.in_degree)
        synapses.delay = delay(RANDOM.uniform(*model.delays_ms, model.cells * model.in_degree))
        trains = premade_trains(model.cells, model.drive_hz, duration_ms)
        drive = b2.Synapses(trains, cells, on_pre=f"{level} += {model.drive_mv} * int(wait <= 0)")
        drive.connect(j="i")
        parts += [synapses, trains, drive]
    return parts


def set_up_device() -> None:
    b2.set_device("cpp_standalone", directory="brian2", with_output=False)
    b2.prefs.core.default_float_dtype = np.float32
    b2.prefs.codegen.cpp.extra_compile_args_gcc += ["-ffinite-math-only", "-funroll-loops"]
    b2.prefs.devices.cpp_standalone.extra_make_args_unix = ["-j2"]
    # The memory that counts is the compiled program's, not Python's or the compiler's.
    b2.prefs.devices.cpp_standalone.run_cmd_unix = ["time", "--format=%M", f"--output={PEAK_FILE}", "./main"]
    b2.defaultclock.dt = STEP_MS * b2.ms
    b2.seed(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=["brunel", "brette", "culture"])
    parser.add_argument("--duration-ms", type=float, required=True)
    brunel_options = parser.add_argument_group("brunel")
    brunel_options.add_argument("--inhibitory-mv", type=float, default=Brunel.inhibitory_mv)
    brunel_options.add_argument("--drive-hz", type=float, default=Brunel.drive_hz)
    brunel_options.add_argument("--premade-drive", action="store_true", help="1 GB for each second")
    parser.add_argument("--edges", type=Path, help="for brette: the sources and the targets, as .npy")
    options = parser.parse_args()

    set_up_device()
    start = time.perf_counter()
    if options.network == "brunel":
        model = Brunel(options.inhibitory_mv, options.drive_hz)
        parts = brunel(model, options.duration_ms, options.premade_drive)
    elif options.network == "brette":
        parts = brette(Brette(), options.edges)
    else:
        parts = culture(Culture(), options.duration_ms)
    cells = parts[0]
    spikes = b2.SpikeMonitor(cells)
    network = b2.Network(*parts, spikes)
    network.schedule = SCHEDULE
    network.run(options.duration_ms * b2.ms, namespace={})

    run_seconds = b2.device._last_run_time
    figures = {
        "run_seconds": run_seconds,
        "build_seconds": time.perf_counter() - start - run_seconds,
        "peak_bytes": 1024 * int(PEAK_FILE.read_text()),
    }
    print(json.dumps(figures | firing(spikes.t / b2.ms, spikes.i[:], len(cells), options.duration_ms)))


if __name__ == "__main__":
    main()
