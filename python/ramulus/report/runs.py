"""Chooses a run's figures by what its file holds."""

from ramulus import Run
from ramulus.report.activity import activity_plots
from ramulus.report.calibration import calibration_plots
from ramulus.report.lattice import classifier_plots, lattice_neuron_plots
from ramulus.report.page import Page
from ramulus.report.plot import Plots
from ramulus.report.probes import probe_plots
from ramulus.report.protocol import protocol_plots
from ramulus.report.trees import tree_plots
from ramulus.report.weights import weight_plots

BY_KIND = {
    "simulation": [protocol_plots, lattice_neuron_plots, activity_plots, weight_plots, probe_plots],
    "lattice": [classifier_plots, lattice_neuron_plots],
    "trees": [tree_plots],
    "calibration": [calibration_plots],
}


def run_page(run: Run) -> Page:
    version = run.file.attrs["program_version"]
    about = f"Computed by ramulus {version}, with seed {run.file.attrs['seed']}."
    reason = f": {run.summary['reason']}" if "reason" in run.summary else ""
    notes = [] if run.file.attrs["finished"] else [f"This run was stopped before its end{reason}."]
    return Page(run.path.name, about, run.summary, run.scenario_toml, notes)


def run_plots(run: Run) -> Plots:
    for plots in BY_KIND.get(run.summary.get("kind", "simulation"), ()):
        yield from plots(run)
