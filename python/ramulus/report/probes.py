"""Figures of what the probes recorded."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ramulus import Run
from ramulus.report.plot import WIDE, Array, Plot, Plots, evenly, first_of, label, legend, time_axis

MOST_LINES = 8
MOST_POINTS = 2000
MOST_EVENTS = 2_000_000
VALUES_AT_ONCE = 10_000_000
QUANTITIES = {"patch": "Patch trace (mV)", "level": "Level (mV)", "gain": "Gain"}


class Line(NamedTuple):
    cell: int
    element: int
    times_ms: Array
    values: Array
    look: dict[str, Any]


def probe_plots(run: Run) -> Plots:
    """A panel for each quantity, so that probes can be compared."""
    probes = run.settings["probes"] if "probes" in run.summary else {}
    by_quantity: dict[str, list[str]] = {}
    for name, probe in probes.items():
        if len(run.file.get(f"report/{name}/data", ())) or len(run.file.get(f"events/{name}/value", ())):
            by_quantity.setdefault(probe["quantity"], []).append(name)
    if not by_quantity:
        return
    plot = Plot("probes", "Probes", f"Up to {MOST_LINES} places for each quantity: those that changed most.")
    panels = plot.grid(len(by_quantity), 1, WIDE, 0.4 + 1.9 * len(by_quantity)).ravel()
    for axes, (quantity, names) in zip(panels, by_quantity.items(), strict=True):
        shown = first_of(names, MOST_LINES, plot, "probes")
        lines = {name: list(_lines(plot, run, name, quantity, MOST_LINES // len(shown))) for name in shown}
        ms = time_axis(axes, max(line.times_ms[-1] for own in lines.values() for line in own))
        for name, own in lines.items():
            for cell, element, times_ms, values, look in own:
                place = f": cell {cell}, element {element}" if quantity != "patch" else ""
                axes.plot(times_ms / ms, values, label=label(name, 18) + place, linewidth=0.9, **look)
                plot.add(
                    probe=name, quantity=quantity, cell=cell, element=element, time_ms=times_ms, value=values
                )
        axes.set_ylabel(QUANTITIES[quantity])
        legend(axes)
    yield plot


def _lines(plot: Plot, run: Run, name: str, quantity: str, most: int) -> Iterator[Line]:
    if name in run.file.get("report", ()):
        return _samples(run.file["report"][name], most)
    events = run.file["events"][name]
    if len(events["time"]) > MOST_EVENTS:
        plot.caption += f" Of {label(name)}, only the first {MOST_EVENTS:,} changes are read."
    return _changes(events, most, holds=quantity == "gain")


def _extremes(values: Array) -> Array:
    """The places of the least and the greatest value of each stretch, so that thinning loses no peak."""
    stretch = -(-2 * len(values) // MOST_POINTS)
    if stretch <= 2:
        return np.arange(len(values))
    padded = np.pad(values, (0, -len(values) % stretch), mode="edge").reshape(-1, stretch)
    starts = np.arange(len(padded)) * stretch
    return np.union1d([starts + padded.argmin(axis=1), starts + padded.argmax(axis=1)], [0, len(values) - 1])


def _greatest(values: Array, most: int) -> Array:
    return np.sort(np.argsort(-values, kind="stable")[:most])


def _samples(report: Any, most: int) -> Iterator[Line]:
    data, mapping = report["data"], {key: item[()] for key, item in report["mapping"].items()}
    frames, width = data.shape
    block = max(2, VALUES_AT_ONCE // width)
    columns = _greatest(np.ptp([data[frame] for frame in evenly(frames, min(200, block))], axis=0), most)
    values = np.concatenate([data[start : start + block][:, columns] for start in range(0, frames, block)])
    start_ms, _, interval_ms = mapping["time"]
    cells = mapping["node_ids"][np.searchsorted(mapping["index_pointers"], columns, side="right") - 1]
    for cell, element, trace in zip(cells, mapping["element_ids"][columns], values.T, strict=True):
        kept = _extremes(trace)
        look = {"marker": "o"} if frames == 1 else {}
        yield Line(cell, element, (start_ms + interval_ms * kept).round(6), trace[kept], look)


def _changes(events: Any, most: int, holds: bool) -> Iterator[Line]:
    """A gain holds until its next change. A level leaks away, so its changes are not joined."""
    times, cells, elements, values = (
        events[key][:MOST_EVENTS] for key in ("time", "node_ids", "element_ids", "value")
    )
    _, first, place_of = np.unique(cells << np.uint64(32) | elements, return_index=True, return_inverse=True)
    change = np.zeros(len(first))
    np.maximum.at(change, place_of, np.abs(values - (values[first][place_of] if holds else 0)))
    for place in _greatest(change, most):
        own = np.flatnonzero(place_of == place)
        own = own[_extremes(values[own])]
        where = cells[own[0]], elements[own[0]]
        if holds:
            look = {"drawstyle": "steps-post", "marker": ".", "markevery": [0]}
            yield Line(*where, np.append(times[own], times[-1]), values[[*own, own[-1]]], look)
        else:
            yield Line(*where, times[own], values[own], {"linestyle": "none", "marker": "o"})
