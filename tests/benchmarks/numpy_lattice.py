"""Classifies a table with a saved lattice classifier in vectorised NumPy, and prints the time as JSON."""

import json
import sys
import time
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

SIGNS = {"excitatory": 1.0, "inhibitory": -1.0}
Array = NDArray[np.float64]


class Classifier:
    """Each spine is a row of one matrix, so that BLAS does nearly all the arithmetic."""

    def __init__(self, saved: dict[str, Any]) -> None:
        self.centre, self.factor, self.counts = (
            np.array([column[key] for column in saved["inputs"]], float)
            for key in ("centre", "factor", "counts")
        )
        rows: list[Array] = []
        self.neurons = []
        for neuron in saved["neurons"]:
            dendrites = []
            for dendrite in neuron["dendrites"]:
                first = len(rows)
                rows += [self.row_of(spine) for spine in dendrite["spines"]]
                dendrites.append((SIGNS[dendrite["sign"]], slice(first, len(rows))))
            self.neurons.append((SIGNS[neuron["sign"]], dendrites))
        self.matrix = np.array(rows)

    def row_of(self, spine: dict[str, Any]) -> Array:
        """The signed counts, and then the sum of the weights."""
        row = np.zeros(len(self.centre) + 1)
        (subinterval,) = spine["subintervals"]
        for kind, sign in SIGNS.items():
            for name, weight in spine.get(kind, {}).items():
                index = int(name[1:]) - 1
                row[index] = sign * self.counts[index, subinterval]
                row[-1] += row[index] * weight
        return row

    def classify(self, points: Array) -> NDArray[np.intp]:
        held = np.ones((len(self.centre) + 1, len(points)))
        held[:-1] = ((points - self.centre) * self.factor).T
        sums = self.matrix @ held
        values = [
            sign * np.min([inner * sums[spines].min(axis=0) for inner, spines in dendrites], axis=0)
            for sign, dendrites in self.neurons
        ]
        return np.asarray(np.argmax(values, axis=0))


def main() -> None:
    saved, table, predictions = sys.argv[1:]
    classifier = Classifier(tomllib.loads(Path(saved).read_text()))
    points = np.loadtxt(table, delimiter=",")
    seconds = []
    for batch in (256, 1024, 4096):  # NumPy gets the size that suits its caches best.
        start = time.perf_counter()
        labels = [classifier.classify(points[row : row + batch]) for row in range(0, len(points), batch)]
        seconds.append(time.perf_counter() - start)
    np.save(predictions, np.concatenate(labels))
    print(json.dumps({"run_seconds": min(seconds)}))


if __name__ == "__main__":
    main()
