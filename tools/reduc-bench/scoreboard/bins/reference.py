"""Each binned reducer from its definition, in plain NumPy."""

import math
from typing import Any

import numpy as np

from ..arrays import Array, Buffers
from ..checking import SUM_EPSILONS, Expected, exactly, expect_spread, within
from .cases import BinnedCase, Canvas
from .reducers import SELECTORS, Reducer


def expect(case: BinnedCase, buffers: Buffers) -> list[Expected]:
    if isinstance(case.bins, Canvas):
        column = _pixels(buffers["x"], case.bins.width, case.bins)
        row = _pixels(buffers["y"], case.bins.height, case.bins)
        keys = np.where((row < 0) | (column < 0), -1, row * case.bins.width + column)
    else:
        keys = buffers["keys"].astype(np.int64)
    return [_expect(reducer, case, keys, buffers) for reducer in case.reducers]


def _pixels(coordinates: Array, pixels: int, canvas: Canvas) -> Array:
    """Gives -1 outside the range."""
    mapped: Any = np.log10 if canvas.scale == "log" else np.asarray
    lo, hi = canvas.range
    scale = pixels / (mapped(hi) - mapped(lo))
    wide = coordinates.astype(np.float64)
    indices = (mapped(wide) * scale - mapped(lo) * scale).astype(np.int64)
    return np.where((lo <= wide) & (wide <= hi), indices.clip(0, pixels - 1), -1)


def _expect(
    reducer: Reducer, case: BinnedCase, keys: Array, buffers: Buffers
) -> Expected:
    # Each further dim of the result refines the keys, and a negative key stays so.
    shape = case.bins.shape
    if reducer.categories:
        keys = keys * reducer.categories + buffers[reducer.codes]
        shape += (reducer.categories,)
    if (row_size := math.prod(case.shape[1:])) > 1:
        keys = (keys[:, None] * row_size + np.arange(row_size)).ravel()
    shape += case.shape[1:]

    if reducer.name == "count":
        return exactly(_totals(keys[keys >= 0], None, shape))
    values = buffers["v"].ravel()
    kept = np.flatnonzero((keys >= 0) & ~np.isnan(values))
    keys, values = keys[kept], values[kept]
    if reducer.name not in SELECTORS:
        return _arithmetic(reducer.name, keys, values, shape)

    ranks = kept if reducer.name in ("first", "last") else values
    ranks = ranks if reducer.name in ("first", "min") else -ranks
    picks = _pick_least(keys, ranks, kept, math.prod(shape), reducer.n or 1)
    picks = picks.reshape(shape + ((reducer.n,) if reducer.n else ()))
    if reducer.gives == "position":
        return exactly(picks // row_size)
    source = buffers["other" if reducer.gives == "other" else "v"].ravel()
    return exactly(np.where(picks < 0, np.nan, source[picks]))


def _totals(keys: Array, terms: Array | None, shape: tuple[int, ...]) -> Array:
    return np.bincount(keys, terms, math.prod(shape)).reshape(shape)


@np.errstate(invalid="ignore")  # An empty bin's mean is 0 / 0.
def _arithmetic(
    name: str, keys: Array, values: Array, shape: tuple[int, ...]
) -> Expected:
    dtype, wide = values.dtype, values.astype(np.float64)
    count, total = _totals(keys, None, shape), _totals(keys, wide, shape)
    # Bins add up in float64 without compensation, here as in reduc.
    sum_error = (count + SUM_EPSILONS) * np.finfo(np.float64).eps
    if name in ("sum", "mean"):
        divisor = count if name == "mean" else 1
        magnitude = _totals(keys, abs(wide), shape)
        return within(total / divisor, sum_error * magnitude / divisor, dtype)
    mean = total / count
    variance = _totals(keys, (wide - mean.ravel()[keys]) ** 2, shape) / count
    return expect_spread(name, variance, mean, sum_error, dtype)


def _pick_least(keys: Array, ranks: Array, elements: Array, bins: int, n: int) -> Array:
    """Each bin's `n` elements of least rank, ties to the earliest, padded with -1."""
    picks = np.full((bins, n), -1)
    ranks = ranks.astype(np.float64)
    for place in range(n):
        least = np.full(bins, np.inf)
        np.fmin.at(least, keys, ranks)
        tied = np.flatnonzero(ranks == least[keys])
        filled, earliest = np.unique(keys[tied], return_index=True)
        picks[filled, place] = elements[tied[earliest]]
        ranks[tied[earliest]] = np.nan  # Out of the running.
    return picks
