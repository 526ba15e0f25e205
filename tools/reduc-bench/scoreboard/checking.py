"""What an output must be: exact, or within reduc's error bound of a wider result."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Array

SUM_EPSILONS = 64
_FLOAT32_VARIANCE_ERROR = 1e-5


@dataclass(frozen=True)
class Expected:
    values: Array
    dtype: np.dtype[Any]
    tolerance: Array | None = None


def exactly(values: Any) -> Expected:
    return Expected(np.asarray(values), np.asarray(values).dtype)


def within(values: Array, tolerance: Array, dtype: np.dtype[Any]) -> Expected:
    # The result is then rounded to its type, where it may overflow.
    with np.errstate(over="ignore", invalid="ignore"):
        rounded = values.astype(dtype)
        tolerance = tolerance + np.spacing(abs(rounded))
    return Expected(np.where(np.isinf(rounded), rounded, values), dtype, tolerance)


def expect_spread(
    reducer: str, variance: Array, mean: Array, sum_error: Any, dtype: np.dtype[Any]
) -> Expected:
    """For `var` or `std`, where sums may have a relative error of `sum_error`."""
    deviation = np.sqrt(variance)
    if dtype == np.float64:
        error = sum_error * (deviation + abs(mean))
    else:
        error = _FLOAT32_VARIANCE_ERROR * deviation
    if reducer == "std":
        return within(deviation, error, dtype)
    return within(variance, error * deviation, dtype)


def find_mismatch(outputs: list[Any], expected: list[Expected]) -> str | None:
    """Describes the first wrong value, if there is one."""
    if len(outputs) != len(expected):
        return f"{len(outputs)} outputs, expected {len(expected)}"
    for output, want in zip(outputs, expected, strict=True):
        got = np.asarray(output)
        if got.shape != want.values.shape:
            return f"the shape is {got.shape}, expected {want.values.shape}"
        if np.ma.is_masked(output):
            return "a slice with valid elements is masked"
        right = got == want.values
        if want.tolerance is not None:
            with np.errstate(invalid="ignore"):  # Of two infinities.
                right |= abs(got - want.values) <= want.tolerance
        if not right.all():
            right |= np.isnan(got) & np.isnan(want.values)
        if not right.all():
            i = np.argmin(right)
            return f"element {i} is {got.flat[i]}, expected {want.values.flat[i]}"
    return None
