"""Figures of a culture's synaptic weights and dendritic gains, at the end of the run."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ramulus import Run, measures
from ramulus.report.plot import Array, Plot, Plots, colour, first_of, label, log_scale

OUTLINE = "black"


def weight_plots(run: Run) -> Plots:
    if run.summary["cells"] < 2:
        return
    sampled = "results/weight_sample" in run.file
    synapses = run.file.get("results/weight_sample" if sampled else "results/synapses", {})
    tables = [(population, name) for population in synapses for name in synapses[population]]
    if tables:
        plot = synapse_plot(synapses, tables)
        drawn = sum(len(synapses[population][name]["weight"]) for population, name in tables)
        if sampled and drawn < run.summary["synapses"]:
            plot.caption += (
                f" These are the {drawn:,} synapses on the first cells of each population. For all"
                f" {run.summary['synapses']:,}, run with --set record.synapses=true."
            )
        yield plot
    elif run.summary["synapses"] >= 100 and "cells" in run.file:
        yield "The weights were not recorded. For their figure, run with --set record.synapses=true."
    learning = [name for name, own in run.summary["populations"].items() if "gains" in own]
    if learning:
        yield gain_plot(run, learning)


def synapse_plot(synapses: Any, tables: list[tuple[str, str]]) -> Plot:
    plot = Plot(
        "weights",
        "Synaptic weights",
        "The size of each synapse's pulse at the soma end of its segment, times the synapse's own gain."
        " The outline is without that gain, where a rule has changed it. Bins are logarithmic.",
    )
    shown = first_of(tables, 9, plot, "kinds of synapse")
    for axes, (population, name) in zip(plot.panels(len(shown)), shown, strict=True):
        weights, gains = (synapses[population][name][key][()] for key in ("weight", "gain"))
        which = {"population": population, "synapses": name}
        _draw_spread(plot, axes, weights * gains, colour(0), "_mv", **which, part="with gain")
        if (gains != 1).any():
            _draw_spread(plot, axes, weights, OUTLINE, "_mv", **which, part="without gain")
        axes.set(
            title=f"{label(name, 16)} onto {label(population, 16)}", xlabel="|Weight| (mV)", ylabel="Synapses"
        )
    return plot


def gain_plot(run: Run, populations: list[str]) -> Plot:
    plot = Plot("gains", "Dendritic gains", "The gains of all segments, at the end of the run.")
    shown = first_of(populations, 9, plot, "populations")
    for axes, name in zip(plot.panels(len(shown)), shown, strict=True):
        _draw_spread(plot, axes, run.file["results/gains"][name]["gain"][()], colour(1), "", population=name)
        axes.set(title=label(name), xlabel="Gain", ylabel="Segments")
    return plot


def _draw_spread(plot: Plot, axes: Axes, values: Array, ink: str, unit: str, **which: str) -> None:
    spread = measures.weight_distribution(values, bins=int(np.clip(np.sqrt(len(values)), 5, 50)))
    if spread.zeros:
        plot.caption += f" {spread.zeros:,} of {label(which.get('synapses', ''))} are 0, and left out."
    edges = {f"low{unit}": spread.edges[:-1], f"high{unit}": spread.edges[1:]}
    plot.add(**which, **edges, count=spread.counts, log_mean=spread.log_mean, log_sd=spread.log_sd)
    if len(spread.counts) == 1:
        axes.vlines(spread.edges[0], 0, spread.counts[0], color=ink, linewidth=1 if ink == OUTLINE else 3)
        axes.set_xticks([spread.edges[0]], [f"{spread.edges[0]:.4g}"])
        axes.set_ylim(bottom=0)
    elif len(spread.counts):
        axes.stairs(spread.counts, spread.edges, fill=ink != OUTLINE, color=ink)
        log_scale(axes, "x")
