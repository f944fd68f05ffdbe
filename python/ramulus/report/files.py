"""Draws everything first, and then writes the page and the folder of figures."""

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

import ramulus
from ramulus import InputError, Run, _core
from ramulus.report.batch import Batch, batch_page, batch_plots, is_batch
from ramulus.report.page import FORMAT_VERSION, Page
from ramulus.report.plot import Plot, Plots, paper_style
from ramulus.report.runs import run_page, run_plots
from ramulus.run_file import PathLike, opened

INDEX = "figures.json"


class Report(NamedTuple):
    """Each of `figures` is in `folder`, as an image and as CSV. `notes` are those at the top of the page."""

    page: Path
    folder: Path
    figures: list[str]
    notes: list[str]


def write_report(
    source: PathLike | Run | ramulus.Batch,
    page: PathLike | None = None,
    *,
    format: Literal["png", "svg"] = "png",
    force: bool = False,
    by: Sequence[str] = (),
    measures: Sequence[str] = (),
) -> Report:
    """Of a run or a batch, or its path. The page is by default NAME_report.html in the working folder.

    The figures go in a folder of the page's name, less its ending. Without `force`, neither may exist.
    `by` and `measures` choose what is drawn of a batch, as for its statistics.
    """
    if format not in ("png", "svg"):
        raise InputError(f"format: must be png or svg, not {format!r}")
    if isinstance(source, ramulus.Batch):
        source = source.folder
    origin = source.path if isinstance(source, Run) else Path(source)
    name = origin.resolve().name if origin.is_dir() else origin.stem
    path = Path(f"{name}_report.html" if page is None else page)
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: the page's name must end in .html")
    folder = path.with_suffix("")
    with (
        _opened(source, by, measures) as (blank, plots),
        _core.StagedFile(path, force) as staged,
        paper_style(),
    ):
        _check_folder(folder, force)
        drawn = _drawn(blank, plots)
        _write_figures(drawn, folder, format, force)
        staged.write_text(drawn.html(), "utf-8", errors="replace")
    return Report(path, folder, [plot.name for plot, _ in drawn.plots], drawn.notes)


@contextmanager
def _opened(
    source: PathLike | Run, by: Sequence[str], measures: Sequence[str]
) -> Iterator[tuple[Page, Plots]]:
    if not isinstance(source, Run) and is_batch(Path(source)):
        batch = Batch(Path(source), by, measures)
        yield batch_page(batch), batch_plots(batch)
        return
    with opened(source) as run:
        if by or measures:
            raise InputError(f"{run.path}: --by and --measure are for a batch's folder, and this is a run")
        yield run_page(run), run_plots(run)


def _check_folder(folder: Path, force: bool) -> None:
    if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
        raise InputError(f"{folder}: is in the way of the figures' folder; name another page with -o")
    if folder.exists() and any(folder.iterdir()) and not force:
        raise InputError(f"{folder}: holds files already; use --force to write the figures there")


def _drawn(page: Page, plots: Plots) -> Page:
    for plot in plots:
        if isinstance(plot, str):
            page.notes.append(plot)
        else:
            page.plots.append((plot, _image(plot, "png")))
    return page


def _image(plot: Plot, format: str) -> bytes:
    image = io.BytesIO()
    plot.figure.savefig(image, format=format, metadata={"Title": plot.title, "Date": None})
    return image.getvalue()


def _write_figures(page: Page, folder: Path, format: str, force: bool) -> None:
    def write(name: str, content: bytes) -> None:
        with _core.StagedFile(folder / name, force) as staged:
            staged.write_bytes(content)

    folder.mkdir(exist_ok=True)
    for plot, png in page.plots:
        write(f"{plot.name}.{format}", png if format == "png" else _image(plot, format))
        _core.write_csv(folder / f"{plot.name}.csv", force, list(plot.rows()))
    figures = [{"name": plot.name, "title": plot.title, "caption": plot.caption} for plot, _ in page.plots]
    index = {"report_format_version": FORMAT_VERSION, "format": format, "figures": figures}
    write(INDEX, json.dumps(index, indent=1).encode())
