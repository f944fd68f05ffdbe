"""Trains the trees, the dense network and its crosses in PyTorch, as ramulus does, and times the epochs.

The images are standardised before the clock starts, and a warm-up batch is not timed.
"""

import argparse
import gzip
import json
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

CLASSES, PIXELS, HIDDEN, LEAVES, CROSSES = 10, 784, 100, 49, 10_000


def weights(*shape: int, fan_in: int) -> nn.Parameter:
    return nn.Parameter(torch.randn(*shape) / fan_in**0.5)


class Trees(nn.Module):
    """One batched product serves the same leaf of all ten trees."""

    def __init__(self) -> None:
        super().__init__()
        self.synapses = weights(LEAVES, CLASSES, PIXELS // LEAVES, fan_in=PIXELS // LEAVES)
        self.leaf_biases = nn.Parameter(torch.zeros(LEAVES, CLASSES, 1))
        self.gains = weights(LEAVES, CLASSES, 1, fan_in=LEAVES)
        self.biases = nn.Parameter(torch.zeros(CLASSES))

    def forward(self, images: Tensor) -> Tensor:
        by_leaf = images.view(len(images), LEAVES, -1).permute(1, 2, 0)
        leaves = torch.baddbmm(self.leaf_biases, self.synapses, by_leaf).sigmoid_()
        return (leaves * self.gains).sum(0).T + self.biases


class Dense(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.hidden, self.output = nn.Linear(PIXELS, HIDDEN), nn.Linear(HIDDEN, CLASSES)

    def forward(self, images: Tensor) -> Tensor:
        return self.output.forward(self.hidden(images).sigmoid_())


class Crosses(Dense):
    """A unit's crosses are made at once, from whole rows of the batch, so they stay in the cache."""

    def __init__(self) -> None:
        super().__init__()
        self.factors = torch.randint(PIXELS, (HIDDEN, 3, CROSSES))
        self.crosses = nn.ParameterList(torch.zeros(CROSSES) for _ in range(HIDDEN))

    def forward(self, images: Tensor) -> Tensor:
        rows = images.T.contiguous()
        sums = [
            weight @ rows.index_select(0, i).mul_(rows.index_select(0, j)).mul_(rows.index_select(0, k))
            for weight, (i, j, k) in zip(self.crosses, self.factors, strict=True)
        ]
        return self.output.forward((self.hidden(images) + torch.stack(sums, 1)).sigmoid_())


def read(folder: Path, name: str, header: int) -> Tensor:
    plain = folder / name
    data = plain.read_bytes() if plain.exists() else gzip.decompress(plain.with_suffix(".gz").read_bytes())
    return torch.tensor(np.frombuffer(data, np.uint8, offset=header))


def main() -> None:
    networks: dict[str, type[nn.Module]] = {"trees": Trees, "dense": Dense, "crosses": Crosses}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=networks)
    parser.add_argument("folder", type=Path)
    for name in ("examples", "epochs", "batch", "threads"):
        parser.add_argument(name, type=int)
    parser.add_argument("step", type=float)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(1)

    images = read(options.folder, "train-images-idx3-ubyte", 16).view(-1, PIXELS)[: options.examples].float()
    images = (images - images.mean(1, keepdim=True)) / images.std(1, keepdim=True)
    labels = read(options.folder, "train-labels-idx1-ubyte", 8)[: options.examples]
    targets = nn.functional.one_hot(labels.long(), CLASSES).float()
    network = networks[options.network]()
    optimiser = torch.optim.Adam(network.parameters(), options.step, fused=True)

    def learn(rows: Tensor) -> float:
        optimiser.zero_grad()
        outputs = network(images.index_select(0, rows))
        loss = nn.functional.binary_cross_entropy_with_logits(outputs, targets[rows], reduction="sum")
        torch.autograd.backward(loss / len(rows))
        optimiser.step()
        return loss.item()

    learn(torch.arange(options.batch))
    start = time.perf_counter()
    for _ in range(options.epochs):
        loss = sum(learn(rows) for rows in torch.randperm(len(images)).split(options.batch)) / len(images)
    print(json.dumps({"run_seconds": time.perf_counter() - start, "loss": loss}))


if __name__ == "__main__":
    main()
