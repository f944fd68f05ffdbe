"""Figures of a calibration: the user's trials beside their held-out forecasts."""

import numpy as np

from ramulus import Run, measures
from ramulus.report import plot as kit
from ramulus.report.plot import Columns, Look, Plot, Plots, first_of, label, spread_of

MOST_ELECTRODES = 9
MOST_TRIALS = 5000


def calibration_plots(run: Run) -> Plots:
    if "results/held_out" not in run.file:
        yield "No trials were held out, so there are no forecasts to draw."
        return
    trials = run.columns("results/held_out")
    by_electrode = {
        name: {key: column[trials["electrode"] == name] for key, column in trials.items()}
        for name in dict.fromkeys(trials["electrode"])
    }
    yield response_plot(by_electrode)
    yield latency_plot(by_electrode)


def response_plot(by_electrode: dict[str, Columns]) -> Plot:
    plot = Plot(
        "response_fit",
        "Responses and their forecasts",
        "For each amplitude and duration, the share of trials with a spike (circles), and the mean chance"
        " that fits without those trials gave them (line). Failures in fast trains lower both.",
    )
    shown = first_of(list(by_electrode), MOST_ELECTRODES, plot, "electrodes")
    for axes, name in zip(plot.panels(len(shown), sharey=True), shown, strict=True):
        trials = by_electrode[name]
        durations, counts = np.unique(trials["duration"], return_counts=True)
        for index, duration in enumerate(
            first_of(list(durations[np.argsort(-counts)]), 4, plot, "durations")
        ):
            own = trials["duration"] == duration
            curve = measures.response_curve(trials["amplitude"][own], trials["latency"][own])
            # The curve's mean over the responses is here one of chances, over all trials.
            chance = measures.response_curve(trials["amplitude"][own], trials["chance"][own]).latency_ms
            ink = kit.colour(index)
            axes.plot(curve.amplitude, curve.probability, "o", mfc="none", mew=0.7, color=ink)
            axes.plot(curve.amplitude, chance, ".-", ms=2, color=ink, label=f"{duration:g} ms")
            numbers = {"pulses": curve.pulses, "probability": curve.probability, "forecast": chance}
            plot.add(electrode=name, duration_ms=duration, amplitude_mv=curve.amplitude, **numbers)
        axes.set(title=label(name), xlabel="Amplitude (mV)", ylabel="Probability of a spike")
        axes.xaxis.set_inverted(bool(trials["amplitude"][0] < 0))
        axes.legend()
    return plot


def latency_plot(by_electrode: dict[str, Columns]) -> Plot:
    plot = Plot(
        "latency_fit",
        "Latencies and their forecasts",
        "Each response (grey), and its forecast by a fit without it (blue).",
    )
    shown = first_of(list(by_electrode), MOST_ELECTRODES, plot, "electrodes")
    dots: Look = {"linestyle": "none", "marker": ".", "markeredgewidth": 0}
    for axes, name in zip(plot.panels(len(shown)), shown, strict=True):
        trials = by_electrode[name]
        rows = np.flatnonzero(~np.isnan(trials["latency"]))
        rows = rows[spread_of(len(rows), MOST_TRIALS, plot, "responses")]
        measured, forecast = trials["latency"][rows], trials["predicted_latency"][rows]
        axes.plot(rows + 1, measured, color="#AAAAAA", ms=5, **dots)
        axes.plot(rows + 1, forecast, color=kit.colour(0), ms=2.5, **dots)
        axes.set(title=label(name), xlabel="Trial on this electrode", ylabel="Latency (ms)")
        plot.add(
            electrode=name,
            trial=rows + 1,
            line=trials["line"][rows],
            latency_ms=measured,
            forecast_ms=forecast,
        )
    return plot
