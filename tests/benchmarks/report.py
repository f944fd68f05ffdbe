"""Prints figures, and judges them against their targets."""

from measure import Figures

# Key: heading, unit and format.
COLUMNS = {
    "run_seconds": ("run loop s", 1, ".3f"),
    "build_seconds": ("build s", 1, ".3f"),
    "process_seconds": ("process s", 1, ".3f"),
    "peak_bytes": ("peak MB", 1e6, ".0f"),
    "rate_hz": ("rate Hz", 1, ".3f"),
    "interval_cv": ("interval CV", 1, ".3f"),
    "synaptic_events": ("M events", 1e6, ".1f"),
}


def table(rows: dict[str, Figures]) -> None:
    columns = {key: column for key, column in COLUMNS.items() if any(key in row for row in rows.values())}
    print(f"  {'':26}" + "".join(f"{heading:>13}" for heading, _, _ in columns.values()))
    for name, row in rows.items():
        cells = [
            format(row[key] / unit, form) if key in row else "" for key, (_, unit, form) in columns.items()
        ]
        print(f"  {name:26}" + "".join(f"{cell:>13}" for cell in cells).rstrip())


def judge(claim: str, holds: bool) -> bool:
    print(f"  {'ok' if holds else 'MISSED':8}{claim}")
    return holds


def at_least(what: str, ratio: float, must: float, aim: float | None = None) -> bool:
    aim_text = "" if aim is None else f"; aim {aim:g}×, {'reached' if ratio >= aim else 'not reached'}"
    return judge(f"{what}: {ratio:.2f}× (must reach {must:g}×{aim_text})", ratio >= must)


def at_most(what: str, value: float, limit: float) -> bool:
    return judge(f"{what}: {value:.2f} (at most {limit:g})", value <= limit)


def agree(key: str, rows: dict[str, Figures], percent: float) -> bool:
    """Whether every peer's figure is within `percent` of ramulus's."""
    ours = rows["ramulus"][key]
    peers = [row[key] for name, row in rows.items() if name != "ramulus"]
    difference = max(100 * abs(ours - theirs) / theirs for theirs in peers)
    return at_most(f"difference in {key}, %", difference, percent)
