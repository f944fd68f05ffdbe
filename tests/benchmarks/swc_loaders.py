"""Times the loading of an SWC file within this process, and prints the time as JSON."""

import argparse
import json
import statistics
import timeit
from collections.abc import Callable

import morphio

import ramulus


def median_seconds(load: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(load, number=1, repeat=11))


def with_ramulus(path: str) -> dict[str, float]:
    """To fill in its defaults, a scenario reads its files and builds its cell."""
    scenario = ramulus.Scenario({"cell.morphology": path, "duration_ms": 0})
    return {"load_seconds": median_seconds(scenario.to_toml)}


def with_morphio(path: str) -> dict[str, float]:
    morphio.set_maximum_warnings(0)
    sections = morphio.Morphology(path).sections
    tips = sum(not section.children and section.type != morphio.SectionType.axon for section in sections)
    return {"load_seconds": median_seconds(lambda: morphio.Morphology(path)), "tips": tips}


if __name__ == "__main__":
    loaders = {"ramulus": with_ramulus, "MorphIO": with_morphio}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loader", choices=loaders)
    parser.add_argument("path")
    options = parser.parse_args()
    print(json.dumps(loaders[options.loader](options.path)))
