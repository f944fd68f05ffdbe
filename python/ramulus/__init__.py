"""Spiking neurons with adaptive dendritic trees, simulated event by event."""

from ramulus import _core
from ramulus._core import InputError, RunError
from ramulus.batch import Batch, open_batch, run_batch, sweep
from ramulus.rig import Rig, Trial
from ramulus.run_file import Run, Spikes, Trace, open_run
from ramulus.scenario import Scenario, example, examples, load, recover, run

__all__ = [
    "Batch",
    "InputError",
    "Rig",
    "Run",
    "RunError",
    "Scenario",
    "Spikes",
    "Trace",
    "Trial",
    "example",
    "examples",
    "load",
    "open_batch",
    "open_run",
    "recover",
    "run",
    "run_batch",
    "sweep",
]
__version__ = _core.version()
