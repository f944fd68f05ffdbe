"""A figure with its numbers, and the look that all figures share."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from numpy.typing import NDArray

T = TypeVar("T")
Array = NDArray[Any]
Columns = dict[str, Array]
Look = dict[str, Any]  # Of a line, as matplotlib's keywords.

# Okabe and Ito's colours, which the colour-blind can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#B8A900"]
GREY = "#8C8C8C"
# A journal's column and page, in inches.
NARROW, WIDE = 3.5, 7.2

STYLE = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.linewidth": 0.6,
    "axes.titlesize": 8,
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "font.size": 8,
    "figure.labelsize": 8,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "savefig.dpi": 250,
    "svg.fonttype": "none",  # Text can then be edited.
    "svg.hashsalt": "ramulus",  # The same run gives the same file.
    "text.parse_math": False,  # A name may hold dollar signs.
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
}


@dataclass
class Plot:
    """`name` is that of its files, and so never comes from a user's."""

    name: str
    title: str
    caption: str
    figure: Figure = field(default_factory=lambda: Figure(layout="constrained"))
    blocks: list[dict[str, Any]] = field(default_factory=list)

    def grid(self, rows: int, columns: int, width: float, height: float, **options: Any) -> Array:
        self.figure.set_size_inches(width, height)
        return np.asarray(self.figure.subplots(rows, columns, squeeze=False, **options))

    def panel(self, width: float = NARROW, height: float = 2.6) -> Axes:
        axes: Axes = self.grid(1, 1, width, height)[0, 0]
        return axes

    def panels(self, count: int, across: int = 3, height: float = 2.3, **options: Any) -> list[Axes]:
        """In rows of up to `across`."""
        rows = -(-count // across)
        columns = -(-count // rows)
        cells = self.grid(rows, columns, NARROW if count == 1 else WIDE, rows * height, **options).ravel()
        for spare in cells[count:]:
            spare.remove()
        return list(cells[:count])

    def add(self, **columns: Any) -> None:
        """Rows of the figure's table. A single value stands for a whole column."""
        self.blocks.append(columns)

    def rows(self) -> Iterator[Sequence[Any]]:
        """The headings, and then the numbers."""
        headings = list(dict.fromkeys(key for block in self.blocks for key in block))
        yield headings
        for block in self.blocks:
            columns = np.broadcast_arrays(*(np.atleast_1d(block.get(key, np.nan)) for key in headings))
            yield from zip(*(_cells(column) for column in columns), strict=True)


# A figure, or a note on one that could not be drawn.
Plots = Iterator[Plot | str]


def _cells(column: Array) -> list[Any]:
    if column.dtype.kind in "OU":
        return [np.nan if cell is None else cell for cell in column.tolist()]
    # By way of text, so that single precision gains no digits.
    return list((column.astype(str) if column.dtype == np.float32 else column).astype(np.float64).tolist())


@contextmanager
def paper_style() -> Iterator[None]:
    """Whatever the user's own settings are."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def label(name: object, longest: int = 24) -> str:
    """A user's name, as one short line that a legend does not hide."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    text = text if len(text) <= longest else f"{text[: longest - 7]}…{text[-6:]}"
    return "\N{HAIR SPACE}" + text if text.startswith("_") else text


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def legend(axes: Axes) -> None:
    """Beside the panel, where it covers no data."""
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), borderaxespad=0.3)


def log_scale(axes: Axes, which: str) -> None:
    """Call it once the data are drawn. The default ticks would need mathematical text."""
    axes.set(**{f"{which}scale": "log"})
    axis: Axis = getattr(axes, f"{which}axis")
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > 200 * low else (1, 2, 5)))
    if high < 5 * low:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_ticks([], minor=True)
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def whole_ticks(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


def time_axis(axes: Axes, stop_ms: float) -> float:
    """Names the horizontal axis, and gives the ms in its unit."""
    unit, ms = ("s", 1000) if stop_ms > 3000 else ("ms", 1)
    axes.set_xlabel(f"Time ({unit})")
    return ms


def evenly(count: int, most: int) -> Array:
    """Up to `most` indices, spread over `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def first_of(items: Sequence[T], most: int, plot: Plot, what: str) -> Sequence[T]:
    """The caption tells if some are left out."""
    remark = f" It shows {most:,} of {len(items):,} {what}."
    if len(items) > most and remark not in plot.caption:
        plot.caption += remark
    return items[:most]


def spread_of(count: int, most: int, plot: Plot, what: str) -> Array:
    """The same for indices that are evenly chosen."""
    first_of(range(count), most, plot, f"{what}, evenly chosen")
    return evenly(count, most)


def confusion(names: Sequence[str], labels: Array, predictions: Array, counts: Array, rows: str) -> Plot:
    """A pair of a label and a prediction may come more than once."""
    plot = Plot(
        "confusion", "Confusion matrix", f"Counts of {rows}, shaded by their share of the true class."
    )
    size = len(names)
    matrix = np.zeros((size, size), dtype=int)
    np.add.at(matrix, (labels, predictions), counts)
    shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1)
    axes = plot.panel(*((NARROW, 2.8) if size < 7 else (4.8, 4)))
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    plot.figure.colorbar(image, label="Share of the true class", shrink=0.8)
    ticks = range(0, size, -(-size // 25))
    texts = [label(names[tick], 14) for tick in ticks]
    axes.set_xticks(ticks, texts, rotation=90 if size * max(map(len, texts)) > 30 else 0)
    axes.set_yticks(ticks, texts)
    axes.set(xlabel="Predicted class", ylabel="True class")
    axes.spines[:].set_visible(True)
    for row, column in np.argwhere(matrix) if size <= 15 else ():
        ink = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, str(matrix[row, column]), ha="center", va="center", size=6.5, color=ink)
    for name, row in zip(names, matrix, strict=True):
        plot.add(label=name, prediction=names, count=row)
    return plot
