"""The HTML page. It has no script, and loads nothing."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from typing import Any

import ramulus
from ramulus.report.plot import Plot

FORMAT_VERSION = 1
MOST_ROWS = 200
OPEN_ROWS = 12
LONGEST_SCENARIO = 100_000

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff; max-width: 920px;
  margin: 2em auto; padding: 0 1em; overflow-wrap: break-word }
h1 { font-size: 1.6em; margin-bottom: 0 }
h2 { font-size: 1.15em; margin: 2em 0 .5em; border-bottom: 1px solid #ddd }
nav a { margin-right: 1em; white-space: nowrap; color: #0072b2 }
nav, figcaption, .about { font-size: .9em; color: #444 }
figure { margin: 0; break-inside: avoid }
img { max-width: 100%; height: auto }
.note { background: #fff6e0; border-left: 3px solid #e69f00; padding: .4em .8em }
details { overflow-x: auto; margin: .6em 0 }
summary { font-weight: 600; cursor: pointer }
table { border-collapse: collapse; font-size: .88em; font-variant-numeric: tabular-nums }
th, td { padding: .15em .8em; text-align: right; border-bottom: 1px solid #e6e6e6 }
th:first-child, td:first-child { text-align: left }
pre { background: #f6f6f6; padding: 1em; overflow-x: auto }
"""


@dataclass
class Page:
    title: str
    about: str
    summary: dict[str, Any]
    scenario: str
    notes: list[str] = field(default_factory=list)
    plots: list[tuple[Plot, bytes]] = field(default_factory=list)  # Each with its PNG.

    def html(self) -> str:
        links = (f'<a href="#{plot.name}">{escape(plot.title)}</a>' for plot, _ in self.plots)
        cut = "\n…" if len(self.scenario) > LONGEST_SCENARIO else ""
        return "\n".join(
            [
                '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
                '<meta name="viewport" content="width=device-width, initial-scale=1">',
                f'<meta name="generator" content="ramulus {ramulus.__version__}">',
                f'<meta name="report_format_version" content="{FORMAT_VERSION}">',
                f"<title>{escape(self.title)}</title>\n<style>{STYLE}</style>\n</head>\n<body>",
                f'<h1>{escape(self.title)}</h1>\n<p class="about">{escape(self.about)}</p>',
                f'<nav>{" ".join(links)} <a href="#results">Results</a></nav>',
                *(f'<p class="note">{escape(note)}</p>' for note in self.notes),
                *(_figure(plot, png) for plot, png in self.plots),
                '<h2 id="results">Results</h2>',
                *_tables("summary", self.summary),
                _folded("scenario", f"<pre>{escape(self.scenario[:LONGEST_SCENARIO])}{cut}</pre>", False),
                "</body>\n</html>\n",
            ]
        )


def _figure(plot: Plot, png: bytes) -> str:
    width, height = (round(125 * inches) for inches in plot.figure.get_size_inches())
    return (
        f'<h2 id="{plot.name}">{escape(plot.title)}</h2>\n<figure>'
        f'<img alt="{escape(plot.title)}" width="{width}" height="{height}" '
        f'src="data:image/png;base64,{base64.b64encode(png).decode()}">'
        f"<figcaption>{escape(plot.caption)} <code>{plot.name}.csv</code> has the"
        " numbers.</figcaption></figure>"
    )


def _tables(name: str, fields: dict[str, Any]) -> Iterator[str]:
    """One of the single values, and one for each list or group of them."""
    single = [{"name": key, "value": value} for key, value in fields.items() if not _is_nested(value)]
    yield _table(name, single, headed=False)
    for key, value in fields.items():
        if not _is_nested(value):
            continue
        if isinstance(value, list):
            yield _table(key, value)
        elif all(isinstance(row, dict) for row in value.values()):
            yield _table(key, [{"": own} | row for own, row in value.items()])
        else:
            yield from _tables(key, value)


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict) or (
        isinstance(value, list) and all(isinstance(row, dict) for row in value)
    )


def _table(name: str, rows: list[dict[str, Any]], headed: bool = True) -> str:
    if not rows:
        return ""
    shown = [dict(flatten(row)) for row in rows[:MOST_ROWS]]
    headings = list(dict.fromkeys(key for row in shown for key in row))
    lines = ["".join(f"<th>{escape(key)}</th>" for key in headings)] if headed else []
    lines += ["".join(f"<td>{escape(cell_text(row.get(key)))}</td>" for key in headings) for row in shown]
    if len(rows) > len(shown):
        name += f" (the first {len(shown)} of {len(rows):,} rows; `ramulus show --json` has all)"
    body = "\n".join(f"<tr>{line}</tr>" for line in lines)
    return _folded(name, f"<table>{body}</table>", not headed or len(rows) <= OPEN_ROWS)


def _folded(name: str, html: str, is_open: bool) -> str:
    return f"<details{' open' * is_open}><summary>{escape(name)}</summary>\n{html}</details>"


def flatten(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in fields.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def cell_text(value: Any) -> str:
    if value is None:
        return "\N{EN DASH}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(cell_text, value[:MOST_ROWS])) + (", …" if len(value) > MOST_ROWS else "")
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
    return str(value)
