"""The benchmarks of the lattice classifier."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine, make_classification
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from measure import ROOT, Bench, Figures, measure, peer
from report import at_least, at_most, judge, table

CLASSIFY, PREDICT, TRIANGLE = (
    ROOT / f"scenarios/examples/lattice_{name}.toml" for name in ("classify", "predict", "triangle")
)
PEERS = {
    "5 neighbours": make_pipeline(StandardScaler(), KNeighborsClassifier()),
    "tree": DecisionTreeClassifier(random_state=0),
    "RBF SVM": make_pipeline(StandardScaler(), SVC()),
}


def accuracies(bench: Bench, path: Path | None, seed: int) -> Figures:
    """Of ramulus, and of each peer on the folds in its run file. Without a path, on the spirals."""
    settings = [f"seed={seed}", *([f"data.path={path}"] if path else [])]
    with bench.run_file(CLASSIFY, *settings) as run_file, h5py.File(run_file) as run:
        folds, labels, ours = (run["results/validation"][key][:] for key in ("fold", "label", "prediction"))
        if path:
            points = np.loadtxt(path, delimiter=",")[:, :-1]
        else:
            points = np.column_stack([run["results/generated/x1"], run["results/generated/x2"]])
    split = PredefinedSplit(folds)
    predictions = {"ramulus": ours} | {
        name: cross_val_predict(model, points, labels, cv=split) for name, model in PEERS.items()
    }
    return {name: float(np.mean(predicted == labels)) for name, predicted in predictions.items()}


def lattice_accuracy(bench: Bench) -> Iterator[bool]:
    """The lattice classifier's 5-fold accuracy, against scikit-learn's defaults on the same folds."""
    tables = [
        ("iris", load_iris, 0.95),
        ("wine", load_wine, 0.96),
        ("spirals", None, 0.98),
        ("breast cancer", load_breast_cancer, None),
        ("digits", load_digits, None),
    ]
    for name, load, must in tables:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "table.csv"
            if load:
                np.savetxt(path, np.column_stack(load(return_X_y=True)), delimiter=",", fmt="%.9g")
            runs = [accuracies(bench, path if load else None, seed + 1) for seed in range(bench.repeats)]
        means = {key: np.mean([run[key] for run in runs]) for key in runs[0]}
        behind = 100 * (max(means[key] for key in PEERS) - means["ramulus"])
        print(f"  {name}, mean over seeds: " + ", ".join(f"{key} {mean:.4f}" for key, mean in means.items()))
        print(
            f"  {-behind:+.2f} points on the best peer; aim -1, {'reached' if behind <= 1 else 'not reached'}"
        )
        if must:
            yield judge(f"{name}: {means['ramulus']:.4f} (must reach {must})", bool(means["ramulus"] >= must))


def lattice_triangle(bench: Bench) -> Iterator[bool]:
    """Dendrites and accuracy on fresh points of the triangle, by method and size of the sample."""
    for rows in (500, 2000, 8000, 32000):
        runs = {
            method: measure(bench.ramulus(TRIANGLE, f"data.rows={rows}", f"training.method={method}"))
            for method in ("spike_train", "turned_boxes", "elimination", "merging")
        }
        print(
            f"  {rows} rows: "
            + ", ".join(
                f"{name} {run['dendrites']} ({run['fresh_accuracy']:.4f})" for name, run in runs.items()
            )
        )
        if rows >= 2000:
            ours = runs["spike_train"]
            yield judge(
                "at most 3 dendrites, and 99.5%", ours["dendrites"] <= 3 and ours["fresh_accuracy"] >= 0.995
            )


def race_numpy(bench: Bench, saved: Path, new: Path) -> Iterator[bool]:
    ask, theirs = [f"classifier.load={saved}", f"predict.path={new}"], new.with_name("labels.npy")
    rows = bench.in_turn(
        {
            "ramulus": bench.ramulus(PREDICT, *ask),
            "NumPy": peer("numpy_lattice.py", str(saved), str(new), str(theirs)),
        }
    )
    table(rows)
    with bench.run_file(PREDICT, *ask) as run_file, h5py.File(run_file) as run:
        yield judge(
            "the predictions are the same",
            np.array_equal(run["results/predictions/prediction"], np.load(theirs)),
        )
    yield at_least(
        "speed against NumPy", rows["NumPy"]["run_seconds"] / rows["ramulus"]["run_seconds"], must=2
    )


def lattice_speed(bench: Bench) -> Iterator[bool]:
    """Training on 10,000 rows of 20 features, and predicting 200,000 against NumPy."""
    for clusters in (1, 4):
        print(f"  Three classes, of {clusters} clusters each:")
        points, labels = make_classification(
            210_000, 20, n_informative=10, n_classes=3, n_clusters_per_class=clusters, random_state=0
        )
        with tempfile.TemporaryDirectory() as name:
            data, new, saved = (Path(name) / file for file in ("data.csv", "new.csv", "saved.toml"))
            np.savetxt(data, np.column_stack([points, labels])[:10_000], delimiter=",", fmt="%.6f")
            np.savetxt(new, points[10_000:], delimiter=",", fmt="%.6f")
            for method in ("turned_boxes", "elimination", "merging", "spike_train"):  # The last stays saved.
                settings = [f"data.path={data}", f"training.method={method}", "validation.folds=0"]
                train = [*bench.ramulus(CLASSIFY, *settings, f"classifier.save={saved}"), "--force"]
                trained = bench.in_turn({method: train})[method]
                yield at_most(
                    f"{method}: seconds to train {trained['spines']:g} spines", trained["process_seconds"], 10
                )
            yield from race_numpy(bench, saved, new)


CASES = [lattice_accuracy, lattice_triangle, lattice_speed]
