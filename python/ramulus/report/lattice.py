"""Figures of lattice neurons, and of classifiers made of them."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgba_array

from ramulus import Run
from ramulus.report import plot as kit
from ramulus.report.plot import COLOURS, GREY, WIDE, Array, Columns, Look, Plot, Plots, first_of, label

MOST_READINGS = 20_000
MOST_PRESENTATIONS = 30


def classifier_plots(run: Run) -> Plots:
    classes = list(run.file["results/classes"].asstr(errors="replace"))
    if "results/features" in run.file:
        names = run.file["results/features"].asstr(errors="replace")
        features = [name or f"column {index + 1}" for index, name in enumerate(names)]
        if "results/regions" in run.file:
            yield regions_plot(run, classes, features)
        if len(run.file["results/spike_counts/spikes"]):
            yield spike_count_plot(run.columns("results/spike_counts"), features)
    elif run.summary["finished"]:
        yield "This run file is older than decision regions. For their figure, run its scenario again."
    if "results/validation" in run.file:
        held = run.columns("results/validation")
        counts = np.ones(len(held["label"]), dtype=int)
        yield kit.confusion(classes, held["label"], held["prediction"], counts, "held-out rows")
    if "by_noise" in run.summary:
        yield noise_plot(run.summary["by_noise"])


def regions_plot(run: Run, classes: list[str], features: list[str]) -> Plot:
    grid, points = run.columns("results/regions/grid"), run.columns("results/regions/points")
    across, up = (features[run.file["results/regions/grid"][key].attrs["feature"]] for key in "xy")
    trained = "rows" in run.summary
    plot = Plot(
        "regions",
        "Decision regions",
        "The class that the final classifier gives to each point; paler where no neuron fires, and the"
        " greatest value decides. Dots are"
        f" {'up to 5,000 training rows' if trained else 'the rows that it was asked, by prediction'}.",
    )
    if len(features) > 2:
        plot.caption += (
            f" This is a slice through {len(features)} features, along the two that best part the classes."
            " The others are held at their means, so a row that is classified rightly may lie on another"
            " colour."
        )
    few = len(classes) <= len(COLOURS)
    inks = (
        to_rgba_array(COLOURS[: len(classes)]) if few else colormaps["turbo"](np.linspace(0, 1, len(classes)))
    )
    axes = plot.panel(4.8, 3.5 if len(features) > 1 else 1.6)
    _draw_regions(axes, grid, inks)
    named = first_of(classes, 20, plot, "classes in its legend")
    for index, name in enumerate(classes):
        own = points["label"] == index
        look: Look = {"color": inks[index], "mec": "white", "mew": 0.25, "ms": 4 if len(own) < 500 else 2.6}
        axes.plot(points["x"][own], points["y"][own], "o", label=label(name) if name in named else "", **look)
    axes.set(xlabel=label(across, 50), ylabel=label(up, 40))
    axes.yaxis.set_visible(len(features) > 1)
    kit.legend(axes)
    names = np.array(classes, dtype=object)
    plot.add(part="row", x=points["x"], y=points["y"], label=names[points["label"]])
    plot.add(part="grid", x=grid["x"], y=grid["y"], label=names[grid["prediction"]], claims=grid["claims"])
    return plot


def _draw_regions(axes: Axes, grid: Columns, inks: Array) -> None:
    xs, ys = np.unique(grid["x"]), np.unique(grid["y"])
    shades = ListedColormap(np.vstack([1 - 0.14 * (1 - inks), 1 - 0.36 * (1 - inks)]))
    shade = grid["prediction"] + len(inks) * (grid["claims"] > 0)
    width = int(np.sqrt(len(shade))) if len(ys) > 1 else len(shade)
    extent = (xs[0], xs[-1], *((ys[0], ys[-1]) if len(ys) > 1 else (-1, 1)))
    image = shades(shade.reshape(-1, width))
    axes.imshow(image, origin="lower", extent=extent, aspect="auto", interpolation="bilinear")
    axes.spines[:].set_visible(True)


def spike_count_plot(counts: Columns, features: list[str]) -> Plot:
    plot = Plot(
        "spike_trains",
        "Spike trains of the inputs",
        "What training chose: the spikes that each input sends in each sub-interval of a presentation,"
        " with their number above. One sub-interval's counts are the normal of a face.",
    )
    matrix = counts["spikes"].reshape(-1, len(features))
    subintervals = first_of(range(len(matrix)), 8, plot, "sub-intervals")
    shown = first_of(features, 12, plot, "inputs")
    axes = plot.panel(min(WIDE, 2 + 0.9 * len(subintervals)), 0.7 + 0.36 * len(shown))
    for subinterval in subintervals:
        axes.axvline(subinterval + 1.5, color="#DDDDDD", linewidth=0.6)
        for row, spikes in enumerate(matrix[subinterval, : len(shown)]):
            places = subinterval + 0.6 + 0.8 * (np.arange(spikes) + 0.5) / max(spikes, 1)
            axes.vlines(places, row - 0.1, row + 0.35, color=kit.colour(row), lw=0.3 if spikes > 20 else 0.7)
            if spikes:
                axes.text(subinterval + 1, row - 0.14, str(spikes), ha="center", va="bottom", size=6.5)
    axes.set_yticks(np.arange(len(shown)) + 0.12, [label(name) for name in shown])
    axes.set(xlabel="Sub-interval", xlim=(0.5, len(subintervals) + 0.5), ylim=(len(shown) - 0.45, -0.55))
    axes.set_xticks([subinterval + 1 for subinterval in subintervals])
    names = np.array(features, dtype=object)[counts["feature"]]
    plot.add(subinterval=counts["subinterval"] + 1, feature=names, spikes=counts["spikes"])
    return plot


def noise_plot(rows: list[dict[str, float]]) -> Plot:
    plot = Plot("noise", "Jitter and lost spikes", "Held-out accuracy, with the rows sent as spikes.")
    axes = plot.panel(4.4, 2.5)
    for loss in sorted({row["loss"] for row in rows}):
        jitters, accuracies = zip(
            *sorted((r["jitter_ms"], r["accuracy"]) for r in rows if r["loss"] == loss), strict=True
        )
        axes.plot(jitters, accuracies, "o-", label=f"{100 * loss:g}% lost")
        plot.add(loss=loss, jitter_ms=jitters, accuracy=accuracies)
    axes.set(xlabel="Jitter (ms)", ylabel="Accuracy")
    kit.legend(axes)
    return plot


def lattice_neuron_plots(run: Run) -> Plots:
    layers = [name for name, layer in run.file.get("lattice", {}).items() if len(layer["neurons/time"])]
    if not layers:
        return
    plot = Plot(
        "lattice_neurons",
        "Lattice neurons at work",
        f"Over the first {MOST_PRESENTATIONS} presentations at most: each dendrite's value in each"
        " sub-interval, each neuron's value, and the spike train that it fires where that is 0 or more.",
    )
    shown = first_of(layers, 2, plot, "populations")
    grid = plot.grid(
        3, len(shown), 5.4 if len(shown) == 1 else WIDE, 4, sharex="col", height_ratios=[3, 3, 1.2]
    )
    for panels, name in zip(grid.T, shown, strict=True):
        _draw_layer(plot, list(panels), run, name)
    yield plot


def _draw_layer(plot: Plot, panels: list[Axes], run: Run, name: str) -> None:
    def head(path: str) -> Columns:
        return {key: column[:MOST_READINGS] for key, column in run.file.get(path, {}).items()}

    dendrites, neurons, spikes = (
        head(f"lattice/{name}/dendrites"),
        head(f"lattice/{name}/neurons"),
        head(f"spikes/{name}"),
    )
    stop_ms = np.unique(neurons["time"])[:MOST_PRESENTATIONS][-1]
    ms = kit.time_axis(panels[2], stop_ms)
    places = sorted(set(zip(dendrites["node_ids"].tolist(), dendrites["dendrite"].tolist(), strict=True)))
    for index, (neuron, dendrite) in enumerate(first_of(places, 8, plot, "dendrites")):
        own = (
            (dendrites["node_ids"] == neuron)
            & (dendrites["dendrite"] == dendrite)
            & (dendrites["time"] <= stop_ms)
        )
        times, values = dendrites["time"][own], dendrites["value"][own]
        look: Look = {
            "color": kit.colour(index),
            "marker": "os^vD<>p"[index],
            "mfc": "none",
            "mew": 0.7,
            "ms": 4.5,
        }
        panels[0].plot(times / ms, values, ls="none", label=f"neuron {neuron}, dendrite {dendrite}", **look)
        plot.add(
            population=name, part="dendrite", neuron=neuron, dendrite=dendrite, time_ms=times, value=values
        )
    cells = first_of(np.unique(neurons["node_ids"]).tolist(), 8, plot, "neurons")
    for neuron in cells:
        own = (neurons["node_ids"] == neuron) & (neurons["time"] <= stop_ms)
        times, values = neurons["time"][own], neurons["value"][own]
        panels[1].plot(times / ms, values, "o", color=kit.colour(neuron), label=f"neuron {neuron}")
        plot.add(population=name, part="neuron", neuron=neuron, time_ms=times, value=values)
        if spikes:
            times = spikes["timestamps"][(spikes["node_ids"] == neuron) & (spikes["timestamps"] <= stop_ms)]
            panels[2].vlines(times / ms, neuron - 0.4, neuron + 0.4, color=kit.colour(neuron))
            plot.add(population=name, part="spike", neuron=neuron, time_ms=times)
    for axes, quantity in zip(panels, ("Dendrite's value", "Neuron's value"), strict=False):
        axes.axhline(0, color=GREY, linewidth=0.6)
        axes.set_ylabel(quantity)
        kit.legend(axes)
    panels[0].set_title(label(name))
    panels[2].set(ylabel="Spikes", yticks=cells)
