"""The benchmarks. Each prints its figures and yields whether each of its targets was met."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from measure import BENCHMARKS, ROOT, Bench, Figures, measure, peer, process_seconds
from networks import Brette
from report import agree, at_least, at_most, judge, table

EXAMPLES = ROOT / "scenarios" / "examples"

# Each simulator draws a network of its own, and a time grid shifts the rate a little.
AGREEMENT_PERCENT = 5

Verdicts = Iterator[bool]


def least_of_peers(key: str, rows: dict[str, Figures]) -> float:
    return min(row[key] for name, row in rows.items() if name != "ramulus")


def race(rows: dict[str, Figures], must: float, aim: float) -> Verdicts:
    table(rows)
    yield agree("rate_hz", rows, AGREEMENT_PERCENT)
    speed = least_of_peers("run_seconds", rows) / rows["ramulus"]["run_seconds"]
    yield at_least("speed against the fastest peer", speed, must, aim)


def against_brian2(bench: Bench, network: str, duration_ms: int, *options: str) -> dict[str, Figures]:
    return bench.in_turn(
        {
            "ramulus": bench.ramulus(EXAMPLES / f"{network}.toml", f"duration_ms={duration_ms}"),
            "Brian2": peer("brian2_networks.py", network, f"--duration-ms={duration_ms}", *options),
        }
    )


def race_brunel(bench: Bench, settings: list[str], peer_options: list[str]) -> Verdicts:
    brian2 = peer("brian2_networks.py", "brunel", "--duration-ms=1000", *peer_options)
    rows = bench.in_turn(
        {
            "ramulus": bench.ramulus(EXAMPLES / "brunel.toml", "duration_ms=1000", *settings),
            "Brian2": brian2,
            "Brian2, drive made before": [*brian2, "--premade-drive"],
        }
    )
    # Brian2 is timed at its usual step of 0.1 ms, which lowers the rate at g = 6 by several percent.
    finer = {"Brian2, steps of 0.02 ms": measure(["env", "BRIAN2_STEP_MS=0.02", *brian2])}
    table(rows | finer)
    yield agree("rate_hz", {"ramulus": rows["ramulus"]} | finer, AGREEMENT_PERCENT)
    ours, drawing, premade = (row["run_seconds"] for row in rows.values())
    yield at_least(
        "speed against Brian2 drawing its drive in the loop, as ramulus does", drawing / ours, 2, 4
    )
    # Its drive is then made outside the timed loop, and takes a gigabyte for each simulated second.
    print(f"  no target: speed against Brian2 with its drive made before: {premade / ours:.2f}×")
    memory = rows["ramulus"]["peak_bytes"] / least_of_peers("peak_bytes", rows)
    yield at_most("share of the leaner peer's memory", memory, 0.25)


def brunel(bench: Bench) -> Verdicts:
    """Brunel's network of 12,500 cells for 1 s, against Brian2."""
    return race_brunel(bench, [], [])


def brunel_fast(bench: Bench) -> Verdicts:
    """Brunel's network at g = 6 with 40 kHz of drive, against Brian2."""
    settings = ["connections.inhibitory.weight_mv=-0.6", "inputs.drive.rate_hz=40000"]
    return race_brunel(bench, settings, ["--inhibitory-mv=-0.6", "--drive-hz=40000"])


def brette_edges(run_file: Path) -> NDArray[np.int64]:
    """Sources and targets, sorted, with the inhibitory cells numbered after the excitatory ones."""
    first = {"excitatory": 0, "inhibitory": Brette.excitatory_cells}
    with h5py.File(run_file) as run:
        tables = [
            [table["source"][:] + first[source], table["node_ids"][:] + first[target]]
            for target in first
            for source, table in run["results/synapses"][target].items()
        ]
    return np.unique(np.hstack(tables).astype(np.int64), axis=1)


def brette(bench: Bench) -> Verdicts:
    """Brette's network of 4,000 cells for 10 s, against Brian2."""
    # The rate differs by 10% from one draw of this network to another, so both get the same.
    with bench.run_file(EXAMPLES / "brette.toml", "duration_ms=0", "record.synapses=true") as run_file:
        edges = run_file.with_name("edges.npy")
        np.save(edges, brette_edges(run_file))
        rows = against_brian2(bench, "brette", 10_000, f"--edges={edges}")
    yield from race(rows, must=2, aim=4)
    yield agree("interval_cv", rows, AGREEMENT_PERCENT)


def culture(bench: Bench) -> Verdicts:
    """1,000 cells of three terminals for 100 s, against Brian2 with its drive made before."""
    return race(against_brian2(bench, "culture", 100_000), must=4, aim=10)


def brunel_delays(bench: Bench) -> Verdicts:
    """Brunel's network with delays of 1 to 5 ms for 0.2 s, against NEST's exact-time model."""
    commands = {
        "ramulus": bench.ramulus(EXAMPLES / "brunel_delays.toml", "duration_ms=200"),
        "NEST": peer("nest_network.py", "--duration-ms=200"),
    }
    return race(bench.in_turn(commands), must=5, aim=20)


def learning_culture(bench: Bench) -> Verdicts:
    """1,000 grown, learning cells for 600 s, against the clock."""
    rows = bench.in_turn({"ramulus": bench.ramulus(EXAMPLES / "learning_culture.toml", "duration_ms=600000")})
    table(rows)
    yield at_least("speed against real time", 600 / rows["ramulus"]["run_seconds"], must=10, aim=50)


def threads(bench: Bench) -> Verdicts:
    """Brunel's network on two threads, against one."""
    scenario = EXAMPLES / "brunel.toml"
    rows = bench.in_turn(
        {"1 thread": bench.ramulus(scenario), "2 threads": bench.ramulus(scenario, threads=2)}
    )
    table(rows)
    one, two = rows.values()
    yield judge("the rates are the same", one["rate_hz"] == two["rate_hz"])
    yield at_least("speed against one thread", one["run_seconds"] / two["run_seconds"], must=1.7)


def large_network(bench: Bench) -> Verdicts:
    """Building 25, 50 and 100 million synapses."""
    scenario = BENCHMARKS / "large_network.toml"
    sizes = [25_000, 50_000, 100_000]
    rows = bench.in_turn(
        {f"{n:,} cells": bench.ramulus(scenario, f"populations.cells.size={n}") for n in sizes}
    )
    table(rows)
    ns_each = [1e9 * row["build_seconds"] / row["synapses"] for row in rows.values()]
    bytes_each = [row["peak_bytes"] / row["synapses"] for row in rows.values()]
    for row, ns, size in zip(rows.values(), ns_each, bytes_each, strict=True):
        print(f"  {row['synapses']:,.0f} synapses: {ns:.1f} ns and {size:.2f} bytes each")
    # Time in proportion would give 1, and time in the square 4. The margin is for the caches.
    yield at_most("time for each synapse, largest network over smallest", ns_each[-1] / ns_each[0], 1.5)
    yield at_most("peak bytes for each synapse of the largest", bytes_each[-1], 12)


def pulse_schedule(run_file: Path) -> list[dict[str, Any]]:
    """The place and pulses of each electrode that gave any, as neuron_cell.py reads them."""
    with h5py.File(run_file) as run:
        stimuli, electrodes = run["stimuli"], run["electrodes"]
        used = stimuli["electrode"].asstr()[:]
        pulses = np.column_stack([stimuli["time"], stimuli["duration"], stimuli["amplitude"]])
        places = zip(electrodes["label"].asstr()[:], electrodes["x"], electrodes["y"], strict=True)
        return [
            {"x_um": float(x), "y_um": float(y), "pulses": sorted(pulses[used == label].tolist())}
            for label, x, y in places
            if label in used
        ]


def named_electrodes(bench: Bench) -> Verdicts:
    """Threshold, training and threshold on a reconstructed cell: the whole process, against NEURON's."""
    if not bench.morphology.exists():
        print(f"  SKIPPED: needs {bench.morphology}; name another SWC file with --morphology")
        return
    scenario, setting = BENCHMARKS / "named_electrodes.toml", f"cell.morphology={bench.morphology}"
    with bench.run_file(scenario, setting) as run_file:
        schedule, schedule_file = pulse_schedule(run_file), run_file.with_name("schedule.json")
        schedule_file.write_text(json.dumps(schedule))
        commands = {
            "ramulus": [*bench.ramulus(scenario, setting), "-o", "run.h5"],
            "NEURON": peer("neuron_cell.py", str(bench.morphology), str(schedule_file)),
        }
        rows = {name: measure(command) for name, command in commands.items()}
        # So short a run varies more than the others, and costs little to repeat.
        rounds = [
            [process_seconds(command) for command in commands.values()] for _ in range(3 * bench.repeats)
        ]
    for row, seconds in zip(rows.values(), np.median(rounds, axis=0), strict=True):
        row["process_seconds"] = seconds
    table(rows)
    ours, theirs = rows.values()
    pulses = sum(len(electrode["pulses"]) for electrode in schedule)
    fired = (
        f"{pulses} pulses fire NEURON's cell of {theirs['segments']:g} segments {theirs['spikes']:g} times"
    )
    yield judge(fired, theirs["spikes"] > 0)
    yield at_least(
        "speed of the whole process", theirs["process_seconds"] / ours["process_seconds"], must=100
    )
    print("  NEURON solves the cable equation, and ramulus does not.")


def single_cell(bench: Bench) -> Verdicts:
    """Spike times of one cell under a fixed input train, against NEST's exact-time model."""
    import nest_single_cell  # Only this case loads NEST into this process.

    # The current alone holds the cell above threshold, so it also crosses between inputs.
    for current_pa in [0.0, 300.0]:
        ours = nest_single_cell.ramulus_spikes_ms(bench, current_pa)
        theirs = nest_single_cell.nest_spikes_ms(current_pa)
        same_count = len(ours) == len(theirs) > 0
        yield judge(f"at {current_pa:g} pA: {len(ours)} spikes, and {len(theirs)} in NEST", same_count)
        if same_count:
            yield at_most("largest difference in time, ns", 1e6 * np.abs(ours - theirs).max(), 5)


CASES: list[Callable[[Bench], Verdicts]] = [
    single_cell,
    named_electrodes,
    brunel,
    brunel_fast,
    brette,
    culture,
    brunel_delays,
    learning_culture,
    threads,
    large_network,
]
