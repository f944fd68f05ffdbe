"""Runs Brunel's network with delays of 1 to 5 ms in NEST, with exact times, and prints figures as JSON."""

import argparse
import json
import time
from typing import Any

import nest

from networks import TAU_MS, Brunel, firing

STEP_MS = 0.1
SHORTEST_DELAY_MS = 1.0
DELAY_CHOICES = 41


def build(model: Brunel) -> Any:
    """Returns the spike recorder."""
    cells = nest.Create("iaf_psc_delta_ps", model.cells)
    cells.set(
        E_L=0.0,
        V_m=0.0,
        V_th=model.threshold_mv,
        V_reset=model.reset_mv,
        tau_m=TAU_MS,
        t_ref=model.refractory_ms,
    )
    drive = nest.Create("poisson_generator_ps", params={"rate": model.drive_hz})
    nest.Connect(drive, cells, syn_spec={"weight": model.excitatory_mv, "delay": SHORTEST_DELAY_MS})
    delay_ms = SHORTEST_DELAY_MS + STEP_MS * nest.random.uniform_int(DELAY_CHOICES)
    for sources, in_degree, weight_mv in model.projections():
        nest.Connect(
            cells[sources],
            cells,
            {"rule": "fixed_indegree", "indegree": in_degree},
            {"synapse_model": "static_synapse", "weight": weight_mv, "delay": delay_ms},
        )
    recorder = nest.Create("spike_recorder")
    nest.Connect(cells, recorder)
    return recorder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--duration-ms", type=float, required=True)
    duration_ms = parser.parse_args().duration_ms

    nest.verbosity = nest.VerbosityLevel.ERROR
    nest.set(resolution=STEP_MS, local_num_threads=1, rng_seed=1)
    model = Brunel()
    start = time.perf_counter()
    recorder = build(model)
    with nest.RunManager():  # Entering sorts the synapses, which is part of building.
        built = time.perf_counter()
        nest.Run(duration_ms)
        figures = {"build_seconds": built - start, "run_seconds": time.perf_counter() - built}
    spikes = recorder.events
    print(json.dumps(figures | firing(spikes["times"], spikes["senders"], model.cells, duration_ms)))


if __name__ == "__main__":
    main()
