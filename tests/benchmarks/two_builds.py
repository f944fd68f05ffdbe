"""Runs the examples with two builds of the command, and compares their data and their speed.

It exits with 1 if any dataset differs. The longest examples are cut short, and those that need MNIST run only
if it has been fetched.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path
from typing import Any

import h5py
import numpy as np

EXAMPLES = Path(__file__).resolve().parents[2] / "scenarios" / "examples"


def contents(path: Path) -> dict[str, object]:
    found: dict[str, object] = {}

    def add(name: str, item: object) -> None:
        if isinstance(item, h5py.Dataset) and not name.startswith("provenance/"):
            values = np.asarray(item[()])
            found[name] = values.tolist() if values.dtype.hasobject else values.tobytes()

    with h5py.File(path) as file:
        file.visititems(add)
    return found


def keys_of(scenario: Path) -> dict[str, Any]:
    return tomllib.loads(scenario.read_text())


def seconds_of(program: Path, scenario: Path, output: Path) -> float:
    start = time.perf_counter()
    words: list[Path | str] = [program, "run", scenario, "-o", output, "--force", "--threads=1"]
    if keys_of(scenario).get("kind") == "trees":
        words += ["--set", "training.epochs=1"]
    if keys_of(scenario).get("duration_ms", 0) > 100_000:
        words += ["--set", "duration_ms=20000"]
    subprocess.run(words, check=True, capture_output=True, cwd=output.parent)
    return time.perf_counter() - start


def can_run(scenario: Path) -> bool:
    keys = keys_of(scenario)
    needs = keys.get("data", {}).get("path")
    return "scenario" not in keys and (needs is None or (EXAMPLES / needs).exists())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs=2, type=lambda text: Path(text).resolve())
    parser.add_argument("--seconds", type=float, default=0, help="repeat each example for this long")
    parser.add_argument("--only", default="*", help="a pattern of names")
    arguments = parser.parse_args()

    differing = 0
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("first.h5", "second.h5")]
        for scenario in filter(can_run, sorted(EXAMPLES.glob(f"{arguments.only}.toml"))):
            times: list[list[float]] = []
            while not times or np.sum(times) < arguments.seconds:
                pairs = zip(arguments.programs, outputs, strict=True)
                times.append([seconds_of(program, scenario, output) for program, output in pairs])
            first, second = map(contents, outputs)
            unlike = sorted(name for name in first | second if first.get(name) != second.get(name))
            differing += bool(unlike)
            best = np.min(times, axis=0)
            verdict = f"DIFFERS in {', '.join(unlike[:4])}" if unlike else f"same in {len(first)} datasets"
            print(f"{scenario.stem:22} {best[0]:8.4f} s {best[1]:8.4f} s {best[1] / best[0]:5.2f}  {verdict}")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
