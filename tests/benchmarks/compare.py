"""Times ramulus and its peers in turn on the same models, and judges the ratios against their targets.

Run loops are on one thread unless said. Brian2's build time includes compiling, and its memory is that
of the compiled program alone. The exit status is 1 if a run fails or a target that must be reached is not.
"""

import argparse
import os
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from measure import BENCHMARKS, ROOT, Bench, RunError

MODULES = [import_module(path.stem) for path in sorted(BENCHMARKS.glob("*cases.py"))]
BY_NAME = {case.__name__: case for module in MODULES for case in module.CASES}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark",
        description=__doc__,
        epilog="benchmarks:\n" + "\n".join(f"  {name:18}{case.__doc__}" for name, case in BY_NAME.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    morphology = ROOT.parent / "shared/data/morphologies/l5pc_morphio.swc"
    parser.add_argument("names", nargs="*", metavar="NAME", help="the benchmarks to run (default: all)")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of (default: 3)")
    parser.add_argument("--morphology", type=Path, default=morphology, help="SWC file for named_electrodes")
    parser.add_argument("--ramulus", type=Path, default=ROOT / "build/ramulus", help="the program to time")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in BY_NAME]:
        parser.error(f"no benchmark is named {unknown[0]}; choose from {', '.join(BY_NAME)}")
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    return options


def passes(name: str, bench: Bench) -> bool:
    print(f"\n{name}: {BY_NAME[name].__doc__}", flush=True)
    try:
        verdicts = list(BY_NAME[name](bench))  # Go on past a miss, to print every figure.
    except RunError as error:
        print(f"  FAILED  {error}")
        return False
    return all(verdicts)


def main() -> int:
    options = parse_arguments()
    os.environ["PYNEST_QUIET"] = "1"
    bench = Bench(options.ramulus.resolve(), options.repeats, options.morphology.resolve())
    peers = ", ".join(f"{name} {version(name)}" for name in ["brian2", "nest-simulator", "neuron"])
    print(f"Medians of {bench.repeats}, against {peers}. Load average at the start: {os.getloadavg()[0]:.1f}")
    short = [name for name in options.names or BY_NAME if not passes(name, bench)]
    print(f"\nFell short: {', '.join(short)}" if short else "\nNothing that ran fell short.")
    return 1 if short else 0


if __name__ == "__main__":
    sys.exit(main())
