"""Measures of responses, spike trains and weights, on simulated or recorded arrays.

They are computed in C++, and docs/measures.md defines them. Times are in ms, unless they carry a unit, as
Neo's and pandas's do. A failure's latency is NaN, and so is whatever the data leave undefined. Arrays that
cannot be used raise a ValueError.
"""

from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ramulus import _core

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]


class ResponseCurve(NamedTuple):
    """A row for each amplitude, from the weakest. The latency is the mean over the responses."""

    amplitude: Floats
    pulses: Counts
    responses: Counts
    probability: Floats
    latency_ms: Floats


class WaveformClasses(NamedTuple):
    """Each trace's class, or -1 without a whole spike, and its spike over the time from the crossing."""

    classes: Counts
    time_ms: Floats
    aligned_mv: Floats


class RouteGains(NamedTuple):
    """From the origin to the soma: each gain after over before, and the product of those so far."""

    segment: Counts
    ratio: Floats
    cumulative: Floats


class WeightDistribution(NamedTuple):
    """A histogram of sizes in logarithmic bins, and the moments of their natural logarithm."""

    edges: Floats
    counts: Counts
    zeros: int
    log_mean: float
    log_sd: float
    log_skew: float
    log_excess_kurtosis: float


class PowerLaw(NamedTuple):
    """`y = coefficient / x ** exponent`."""

    coefficient: float
    exponent: float


class FiringStatistics(NamedTuple):
    """A row for each cell."""

    spikes: Counts
    rate_hz: Floats
    mean_interval_ms: Floats
    interval_cv: Floats


class Histogram(NamedTuple):
    """A bin holds its first edge, and not its second."""

    edges_ms: Floats
    counts: Counts


class RateHistogram(NamedTuple):
    """A histogram of spikes, with its counts also as rates."""

    edges_ms: Floats
    counts: Counts
    rate_hz: Floats


class Bursts(NamedTuple):
    """A row for each burst, with the number of its spikes and of the cells that fired them."""

    start_ms: Floats
    stop_ms: Floats
    spikes: Counts
    cells: Counts


def latency_series(onsets_ms: ArrayLike, spikes_ms: ArrayLike, *, window_ms: float = 50) -> Floats:
    """For each pulse, the time to the first spike within the window and before the next pulse."""
    return _core.latency_series(_times(onsets_ms), _times(spikes_ms), _ms(window_ms))


def response_curve(amplitudes: ArrayLike, latencies_ms: ArrayLike) -> ResponseCurve:
    """The probability of a response against the amplitude of the pulse."""
    return ResponseCurve(*_core.response_curve(_floats(amplitudes), _times(latencies_ms)))


def effective_rate(latencies_ms: ArrayLike, frequency_hz: float, *, window: int = 100) -> Floats:
    """At each pulse of a regular train, the rate of responses in Hz over the last `window` pulses."""
    return _core.effective_rate(_times(latencies_ms), _in("Hz", frequency_hz), window)


def critical_frequency(latencies_ms: ArrayLike, frequency_hz: float, *, window: int = 100) -> float:
    """The effective rate at the end of the train; NaN if no pulse of the window failed."""
    return _core.critical_frequency(_times(latencies_ms), _in("Hz", frequency_hz), window)


def waveform_classes(
    traces_mv: ArrayLike,
    interval_ms: float,
    *,
    detection_mv: float = -20,
    before_ms: float = 0.1,
    after_ms: float = 3,
    tolerance_mv: float = 2,
) -> WaveformClasses:
    """Sorts the rows of `traces_mv` by the shape of their first spike."""
    traces = np.asarray(_in("mV", traces_mv), dtype=np.float64)
    if traces.ndim != 2:
        raise ValueError("traces_mv must have a row for each trace")
    classes, time_ms, aligned = _core.waveform_classes(
        traces.ravel(),
        traces.shape[1],
        _ms(interval_ms),
        _in("mV", detection_mv),
        _ms(before_ms),
        _ms(after_ms),
        _in("mV", tolerance_mv),
    )
    return WaveformClasses(classes, time_ms, aligned.reshape(len(classes), len(time_ms)))


def route_gains(parents: ArrayLike, before: ArrayLike, after: ArrayLike, origin: int) -> RouteGains:
    """The change of gain on the way from a segment to the soma. The arrays are by segment."""
    return RouteGains(*_core.route_gains(_integers(parents), _floats(before), _floats(after), origin))


def weight_distribution(weights: ArrayLike, *, bins: int = 50) -> WeightDistribution:
    """The spread of the weights' sizes. Zeros are only counted."""
    return WeightDistribution(*_core.weight_distribution(_floats(weights), bins))


def power_law(x: ArrayLike, y: ArrayLike) -> PowerLaw | None:
    """By least squares on the logarithms. None unless all are positive, and `x` has two that differ."""
    fit = _core.power_law(_floats(x), _floats(y))
    return None if fit is None else PowerLaw(*fit)


def firing_statistics(
    times_ms: ArrayLike, ids: ArrayLike, *, cells: int, stop_ms: float, start_ms: float = 0
) -> FiringStatistics:
    """Each cell's rate and interval statistics. `ids` count from 0, and `cells` includes the silent."""
    return FiringStatistics(
        *_core.firing_statistics(_times(times_ms), _ids(ids), cells, _ms(start_ms), _ms(stop_ms))
    )


def interval_histogram(
    times_ms: ArrayLike, ids: ArrayLike, *, cells: int, longest_ms: float, bin_ms: float
) -> Histogram:
    """The intervals between successive spikes of one cell, over all cells."""
    return Histogram(
        *_core.interval_histogram(_times(times_ms), _ids(ids), cells, _ms(longest_ms), _ms(bin_ms))
    )


def population_rate(
    times_ms: ArrayLike, *, cells: int, stop_ms: float, bin_ms: float, start_ms: float = 0
) -> RateHistogram:
    """The mean rate of a cell, over time."""
    return RateHistogram(
        *_core.population_rate(_times(times_ms), cells, _ms(start_ms), _ms(stop_ms), _ms(bin_ms))
    )


def peri_stimulus_histogram(
    onsets_ms: ArrayLike,
    times_ms: ArrayLike,
    *,
    cells: int = 1,
    start_ms: float = -20,
    stop_ms: float = 50,
    bin_ms: float = 1,
) -> RateHistogram:
    """The mean rate of a cell, over the time from a pulse's onset."""
    return RateHistogram(
        *_core.peri_stimulus_histogram(
            _times(onsets_ms), _times(times_ms), cells, _ms(start_ms), _ms(stop_ms), _ms(bin_ms)
        )
    )


def cross_correlogram(
    reference_ms: ArrayLike, times_ms: ArrayLike, *, max_lag_ms: float = 50, bin_ms: float = 1
) -> RateHistogram:
    """The second train's rate, over the time from a spike of the first. A bin is centred on 0."""
    return RateHistogram(
        *_core.cross_correlogram(_times(reference_ms), _times(times_ms), _ms(max_lag_ms), _ms(bin_ms))
    )


def network_bursts(
    times_ms: ArrayLike,
    ids: ArrayLike,
    *,
    cells: int,
    stop_ms: float,
    start_ms: float = 0,
    bin_ms: float = 25,
    rate_factor: float = 4,
    least_share: float = 0.2,
    least_spikes: int = 10,
) -> Bursts:
    """Runs of bins at `rate_factor` times the mean rate or more, with enough spikes and enough cells."""
    criteria = rate_factor, least_share, least_spikes
    return Bursts(
        *_core.network_bursts(
            _times(times_ms), _ids(ids), cells, _ms(start_ms), _ms(stop_ms), _ms(bin_ms), *criteria
        )
    )


def _vector(values: ArrayLike) -> NDArray[Any]:
    array = np.asarray(values)
    if array.ndim != 1:
        raise ValueError(f"expected an array of one dimension, not of shape {array.shape}")
    return array


def _floats(values: ArrayLike) -> Floats:
    return np.ascontiguousarray(_vector(values), dtype=np.float64)


def _in(unit: str, values: Any) -> Any:
    """Converts Neo's quantities, also those in a list. NumPy and float() would drop their units."""
    if isinstance(values, list | tuple):
        return [_in(unit, value) for value in values]
    return values.rescale(unit).magnitude[()] if hasattr(values, "rescale") else values


def _in_ms(values: Any) -> NDArray[Any]:
    array = np.asarray(_in("ms", values))
    if array.dtype.kind == "M":
        raise ValueError("times must be numbers or durations, not dates; subtract the start from them")
    if array.dtype.kind == "O" and array.size and isinstance(array.flat[0], timedelta):
        array = array.astype("timedelta64[ns]")
    return np.asarray(array / np.timedelta64(1, "ms")) if array.dtype.kind == "m" else array


def _ms(value: Any) -> float:
    return float(_in_ms(value))


def _times(values: Any) -> Floats:
    return _floats(_in_ms(values))


def _integers(values: ArrayLike) -> Counts:
    array = _vector(values)
    if array.dtype.kind not in "iu" and not np.array_equal(array, np.floor(_floats(array))):
        raise ValueError("ids and parents must be whole numbers")
    return np.ascontiguousarray(array, dtype=np.int64)


def _ids(values: ArrayLike) -> NDArray[np.uint64]:
    return _integers(values).view(np.uint64)  # A negative id becomes too large, and so is refused.
