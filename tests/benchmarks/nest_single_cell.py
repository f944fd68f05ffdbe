"""One leaky integrate-and-fire cell under a fixed input train, in NEST's exact-time model and in ramulus."""

import tempfile
from pathlib import Path

import h5py
import nest
import numpy as np
from numpy.typing import NDArray

from measure import Bench

Times = NDArray[np.float64]

DURATION_MS = 2000.0
THRESHOLD_MV = 20.0
RESET_MV = 10.0
TAU_MS = 20.0
REFRACTORY_MS = 2.0
RESISTANCE_MOHM = 80.0
DELAY_MS = 1.0  # NEST has no connection without a delay, so its inputs are sent this much earlier.


def train(seed: int, rate_hz: float) -> Times:
    """Random times on whole nanoseconds."""
    count = round(rate_hz * DURATION_MS / 1000)
    first_ns, last_ns = round(2 * DELAY_MS * 1e6), round(DURATION_MS * 1e6)
    return np.unique(np.random.default_rng(seed).integers(first_ns, last_ns, count)) / 1e6


# Name: times and weight in mV.
INPUTS = {"excitatory": (train(1, 2500), 0.6), "inhibitory": (train(2, 500), -1.1)}


def nest_spikes_ms(current_pa: float) -> Times:
    nest.ResetKernel()
    nest.verbosity = nest.VerbosityLevel.ERROR
    cell = nest.Create("iaf_psc_delta_ps")
    cell.set(
        E_L=0.0,
        V_m=0.0,
        V_th=THRESHOLD_MV,
        V_reset=RESET_MV,
        tau_m=TAU_MS,
        t_ref=REFRACTORY_MS,
        C_m=1000 * TAU_MS / RESISTANCE_MOHM,
        I_e=current_pa,
    )
    for times_ms, weight_mv in INPUTS.values():
        source = nest.Create(
            "spike_generator", params={"precise_times": True, "spike_times": times_ms - DELAY_MS}
        )
        nest.Connect(source, cell, syn_spec={"weight": weight_mv, "delay": DELAY_MS})
    recorder = nest.Create("spike_recorder")
    nest.Connect(cell, recorder)
    nest.Simulate(DURATION_MS)
    return np.sort(recorder.events["times"])


def scenario(current_pa: float) -> str:
    cell = f"""duration_ms = {DURATION_MS}
[cell]
morphology = "none"
[cell.soma]
kind = "summing"
threshold_mv = {THRESHOLD_MV}
reset_mv = {RESET_MV}
tau_ms = {TAU_MS}
refractory_ms = {REFRACTORY_MS}
current_pa = {current_pa}
resistance_mohm = {RESISTANCE_MOHM}
"""
    return cell + "".join(
        f"[inputs.{name}]\ntimes_ms = {times_ms.tolist()}\nweight_mv = {weight_mv}\n"
        for name, (times_ms, weight_mv) in INPUTS.items()
    )


def ramulus_spikes_ms(bench: Bench, current_pa: float) -> Times:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "single_cell.toml"
        path.write_text(scenario(current_pa))
        with bench.run_file(path) as run_file, h5py.File(run_file) as run:
            return np.array(run["spikes/cell/timestamps"])
