"""The networks of scenarios/examples as the peers build them. Levels are in mV above rest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

TAU_MS = 20.0


@dataclass(frozen=True)
class Brunel:
    """Brunel 2000, model A. Every cell starts at rest."""

    inhibitory_mv: float = -0.5
    drive_hz: float = 20_000
    excitatory_mv: float = 0.1
    cells: int = 12_500
    excitatory_cells: int = 10_000
    excitatory_in_degree: int = 1000
    inhibitory_in_degree: int = 250
    threshold_mv: float = 20
    reset_mv: float = 10
    refractory_ms: float = 2
    delay_ms: float = 1.5

    def projections(self) -> list[tuple[slice, int, float]]:
        """The source cells, in-degree and weight of each kind of synapse."""
        return [
            (slice(0, self.excitatory_cells), self.excitatory_in_degree, self.excitatory_mv),
            (slice(self.excitatory_cells, self.cells), self.inhibitory_in_degree, self.inhibitory_mv),
        ]


@dataclass(frozen=True)
class Brette:
    """Brette et al. 2007, with voltage jumps. Cells rest above threshold and start anywhere below it."""

    cells: int = 4000
    excitatory_cells: int = 3200
    excitatory_mv: float = 0.25
    inhibitory_mv: float = -2.25
    threshold_mv: float = -1
    reset_mv: float = -11
    refractory_ms: float = 5
    delay_ms: float = 1


@dataclass(frozen=True)
class Culture:
    """Cells of three terminals that share a refractory period. Only the one that fires resets."""

    cells: int = 1000
    in_degree: int = 60
    weights_mv: tuple[float, float] = (0.01, 0.03)
    delays_ms: tuple[float, float] = (1, 10)
    threshold_mv: float = 1
    refractory_ms: float = 2
    drive_hz: float = 13.5
    drive_mv: float = 0.45


def firing(
    times_ms: NDArray[np.float64], senders: NDArray[np.int64], cells: int, duration_ms: float
) -> dict[str, float]:
    """The mean rate, and the mean interval CV of the cells that fired three times or more."""
    order = np.lexsort((times_ms, senders))
    trains = np.split(times_ms[order], np.flatnonzero(np.diff(senders[order])) + 1)
    intervals = [np.diff(train) for train in trains if len(train) >= 3]
    return {
        "rate_hz": len(times_ms) / cells / (duration_ms / 1000),
        "interval_cv": float(np.mean([gaps.std() / gaps.mean() for gaps in intervals])),
    }
