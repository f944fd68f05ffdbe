"""Training on MNIST: epochs against PyTorch, and the time to the published errors."""

from collections.abc import Iterator

from measure import ROOT, Bench, measure, peer
from report import at_least, at_most, judge, table

EXAMPLES = ROOT / "scenarios/examples"
FOLDERS = [EXAMPLES / "mnist", ROOT.parent / "shared/data/mnist"]
MNIST = next((folder for folder in FOLDERS if folder.exists()), FOLDERS[0])
CORES = 2

# Ramulus's network, examples, epochs, batch, Adam's step, and the ratio that must be reached.
RACES = {
    "trees": ("fan_in = [16, 49]", 60_000, 20, 200, 0.02, 5),
    "dense": ("dense_units = 100", 60_000, 6, 200, 0.003, 1),
    "crosses": ("dense_units = 100, crosses = 10_000", 1280, 5, 64, 0.0003, 3),
}


def tree_epochs(bench: Bench) -> Iterator[bool]:
    """Epochs of Fig. 2b's trees, the dense network and its crosses against PyTorch, on two threads."""
    for name, (network, examples, epochs, batch, step, must) in RACES.items():
        settings = [
            f"data.path={MNIST}",
            f"network={{ {network} }}",
            f'training={{ epochs = {epochs}, batch = {batch}, step = {step}, schedule = "constant" }}',
            f"data.examples_per_class={[] if examples == 60_000 else [examples // 10]}",
            "validation.examples=0",
            "test.examples=0",
        ]
        numbers = map(str, (examples, epochs, batch, CORES, step))
        rows = bench.in_turn(
            {
                "ramulus": bench.ramulus(EXAMPLES / "fftn.toml", *settings, threads=CORES),
                "PyTorch": peer("torch_trees.py", name, str(MNIST), *numbers),
            }
        )
        print(f"  {name}: {epochs} epochs of {examples} examples, in batches of {batch}")
        table(rows)
        ours, theirs = rows["ramulus"], rows["PyTorch"]
        claim = f"both learn alike: last losses {ours['loss']:.3f} and {theirs['loss']:.3f}"
        yield judge(claim, ours["loss"] < 1.25 * theirs["loss"])
        yield at_least("speed against PyTorch", theirs["run_seconds"] / ours["run_seconds"], must)
        yield at_most("memory, GB", ours["peak_bytes"] / 1e9, 1)


def published_errors(bench: Bench) -> Iterator[bool]:
    """fftn.toml and hebbian.toml, whole, on two threads."""
    for name, published in (("fftn", 4.7), ("hebbian", 2.9)):
        run = measure(bench.ramulus(EXAMPLES / f"{name}.toml", f"data.path={MNIST}", threads=CORES))
        yield at_most(f"{name}: test error, %", 100 * run["test_error"], published)
        yield at_most(f"{name}: seconds", run["process_seconds"], 60)


CASES = [tree_epochs, published_errors]
