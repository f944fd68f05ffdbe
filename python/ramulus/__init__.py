"""Spiking neurons with adaptive dendritic trees, simulated event by event."""

from ramulus import _core
from ramulus._core import InputError, RunError
from ramulus.run_file import Run, Spikes, Trace, open_run

__all__ = ["InputError", "Run", "RunError", "Spikes", "Trace", "open_run"]
__version__ = _core.version()
