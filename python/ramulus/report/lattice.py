"""Figures of lattice neurons, and of classifiers made of them."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgba_array

from ramulus import Run
from ramulus.report import plot as kit
from ramulus.report.plot import COLOURS, GREY, WIDE, Array, Columns, Look, Plot, Plots, first_of, label
from ramulus.run_file import read_column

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
    inks = _inks(len(classes))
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


def _inks(count: int) -> Array:
    few = count <= len(COLOURS)
    return to_rgba_array(COLOURS[:count]) if few else colormaps["turbo"](np.linspace(0, 1, count))


def _draw_regions(axes: Axes, grid: Columns, inks: Array, unclaimed: float = 0.14) -> None:
    xs, ys = np.unique(grid["x"]), np.unique(grid["y"])
    shades = ListedColormap(np.vstack([1 - unclaimed * (1 - inks), 1 - 0.36 * (1 - inks)]))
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


def _input_names(run: Run, name: str) -> Array:
    return read_column(run.file[f"results/lattice/{name}/inputs/name"])


def layer_regions_plot(run: Run, layers: list[str]) -> Plot:
    plot = Plot(
        "regions",
        "Decision regions",
        "The values at which a neuron fires, if spikes arrive as they did in the presentation that is named."
        " Where several fire, the greatest value gives the colour. Dots are the scenario's values, and any"
        " other inputs keep those of that presentation.",
    )
    shown = first_of(layers, 2, plot, "populations")
    panels = plot.grid(1, len(shown), 4.4 if len(shown) == 1 else WIDE, 3.2).ravel()
    for axes, name in zip(panels, shown, strict=True):
        grid, points = (run.columns(f"results/lattice/{name}/regions/{part}") for part in ("grid", "points"))
        stored, inputs = run.file[f"results/lattice/{name}/regions/grid"], _input_names(run, name)
        inks = _inks(run.size(name))
        _draw_regions(axes, grid, inks, unclaimed=0)
        for neuron in first_of(
            np.unique(grid["prediction"][grid["claims"] > 0]).tolist(), 8, plot, "neurons"
        ):
            axes.plot([], [], "s", color=inks[neuron], alpha=0.36, ms=7, label=f"neuron {neuron}")
        axes.plot(points["x"], points["y"], "o", color="black", ms=3 if len(points["x"]) < 500 else 1)
        across, up = (label(inputs[stored[key].attrs["feature"]]) for key in "xy")
        start_ms = stored["prediction"].attrs["start_ms"]
        axes.set(title=f"{label(name)}, presentation at {start_ms:.10g} ms", xlabel=across, ylabel=up)
        axes.yaxis.set_visible(len(inputs) > 1)
        kit.legend(axes)
        plot.add(population=name, part="value", **points)
        neurons = np.where(grid["claims"] > 0, grid["prediction"], np.nan)
        plot.add(
            population=name, part="grid", x=grid["x"], y=grid["y"], neuron=neurons, claims=grid["claims"]
        )
    return plot


def lattice_neuron_plots(run: Run) -> Plots:
    layers = [name for name, layer in run.file.get("lattice", {}).items() if len(layer["neurons/time"])]
    if not layers:
        return
    if mapped := [name for name in layers if f"results/lattice/{name}/regions" in run.file]:
        yield layer_regions_plot(run, mapped)
    plot = Plot(
        "lattice_neurons",
        "Lattice neurons at work",
        f"Over the first {MOST_PRESENTATIONS} presentations at most: each dendrite's value in each"
        " sub-interval, each neuron's value, and the spike train that it fires where that is 0 or more.",
    )
    shown = first_of(layers, 2, plot, "populations")
    heard = all("arrivals" in run.file["lattice"][name] for name in shown)
    heights = [2] * heard + [3, 3, 1.2]
    width = 5.4 if len(shown) == 1 else WIDE
    grid = plot.grid(len(heights), len(shown), width, 4 + heard, sharex="col", height_ratios=heights)
    if heard:
        plot.caption += " Above them are the inputs' spikes, as they arrive."
    for panels, name in zip(grid.T, shown, strict=True):
        stop_ms, ms = _draw_layer(plot, list(panels[-3:]), run, name)
        if heard:
            _draw_arrivals(plot, panels[0], run, name, stop_ms, ms)
        panels[0].set_title(label(name))
    yield plot


def _head(run: Run, table: str) -> Columns:
    return {key: column[:MOST_READINGS] for key, column in run.file.get(table, {}).items()}


def _draw_arrivals(plot: Plot, axes: Axes, run: Run, name: str, stop_ms: float, ms: float) -> None:
    arrivals = _head(run, f"lattice/{name}/arrivals")
    if len(arrivals["time"]) == MOST_READINGS and arrivals["time"][-1] < stop_ms:
        plot.caption += f" Of {label(name)}, only the first {MOST_READINGS:,} arrivals are drawn."
    inputs = first_of(list(_input_names(run, name)), 8, plot, "inputs")
    for row, source in enumerate(inputs):
        times = arrivals["time"][(arrivals["input"] == row) & (arrivals["time"] < stop_ms)]
        axes.vlines(times / ms, row - 0.35, row + 0.35, color="black", linewidth=0.7)
        plot.add(population=name, part="arrival", input=source, time_ms=times)
    axes.set_yticks(range(len(inputs)), [label(source, 12) for source in inputs])
    axes.set(ylabel="Input", ylim=(len(inputs) - 0.5, -0.5))


def _draw_layer(plot: Plot, panels: list[Axes], run: Run, name: str) -> tuple[float, float]:
    """Gives the last time that is drawn, and the ms in the axis's unit."""
    dendrites, neurons = (_head(run, f"lattice/{name}/{part}") for part in ("dendrites", "neurons"))
    spikes = _head(run, f"spikes/{name}")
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
    panels[2].set(ylabel="Spikes", yticks=cells)
    return stop_ms, ms
