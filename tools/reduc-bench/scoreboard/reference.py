"""What each output must be: exact, or within reduc's error bound of a wider result."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .cases import IFELSE, NAN_FORMS, Array, Case
from .inputs import Buffers

_SUM_EPSILONS = 64
_FLOAT32_VARIANCE_ERROR = 1e-5


@dataclass(frozen=True)
class Expected:
    values: Array
    dtype: np.dtype[Any]
    tolerance: Array | None = None


def expect(case: Case, buffers: Buffers) -> list[Expected]:
    views = {name: case.view(buffer) for name, buffer in buffers.items()}
    x, dims = views["x"], case.dims
    if case.operation in IFELSE:
        return [_exactly(np.where(views["c"], x, views["y"]))]
    match case.operation:
        case "sum(x*x)":
            return [_reduce("sum", x * x, dims)]
        case "max(abs(x-y))":
            return [_reduce("max", abs(x - views["y"]), dims)]
        case "sum(ifelse(y>0,x*w,0))":
            return [_reduce("sum", np.where(views["y"] > 0, x * views["w"], 0), dims)]
        case "min,max,mean,var":
            return [_reduce(name, x, dims) for name in case.operation.split(",")]
        case "max_n(3)":
            top = np.partition(_slices(x, dims), -3)[..., -3:]
            return [_exactly(np.sort(top)[..., ::-1])]
    valid = ~np.isnan(x) if case.operation in NAN_FORMS else views.get("valid")
    return [_reduce(case.reducer, x, dims, valid)]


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
        if want.tolerance is None:
            right = got == want.values
        else:
            right = abs(got - want.values) <= want.tolerance
        if not right.all():
            i = np.argmin(right)
            return f"element {i} is {got.flat[i]}, expected {want.values.flat[i]}"
    return None


def _reduce(
    reducer: str, x: Array, dims: tuple[int, ...], valid: Array | None = None
) -> Expected:
    def filled(values: Array, fill: float) -> Array:
        skips = valid is not None and x.dtype.kind == "f"
        return np.where(np.asarray(valid), values, fill) if skips else values

    if reducer in ("min", "max", "argmin", "argmax"):
        x = filled(x, np.inf if reducer.endswith("min") else -np.inf)
        if reducer.startswith("arg"):
            return _exactly(getattr(np, reducer)(_slices(x, dims), -1))
        return _exactly(getattr(np, reducer)(x, dims))
    is_float = x.dtype.kind == "f"
    if reducer in ("any", "all", "count_nonzero") or (
        reducer in ("sum", "prod") and not is_float
    ):
        return _exactly(getattr(np, reducer)(x, dims))

    dtype = x.dtype if is_float else np.dtype(np.float64)
    wide = np.longdouble if dtype == np.float64 else np.float64
    eps = float(np.finfo(np.promote_types(dtype, np.float32)).eps)
    sum_error = _SUM_EPSILONS * eps

    def total(values: Array) -> Array:
        return np.asarray(filled(values, 0).sum(dims, wide, keepdims=True))

    def within(values: Array, tolerance: Array) -> Expected:
        # The result is then rounded to its type, which matters for float16.
        tolerance = tolerance + np.spacing(abs(values).astype(dtype))
        return Expected(values.squeeze(dims), dtype, tolerance.squeeze(dims))

    count: Any = math.prod(x.shape[dim] for dim in dims)
    if valid is not None:
        count = valid.sum(dims, keepdims=True)
    if reducer == "prod":
        product = filled(x, 1).prod(dims, wide, keepdims=True)
        return within(product, count * eps * abs(product))
    if reducer == "logsumexp":
        logarithm = np.log(total(np.exp(x, dtype=wide)))
        return within(logarithm, sum_error * (1 + abs(logarithm)))
    if reducer in ("sum", "mean"):
        divisor = count if reducer == "mean" else 1
        magnitude = total(abs(x) if is_float else np.abs(x, dtype=np.float32))
        return within(total(x) / divisor, sum_error * magnitude / divisor)

    mean = total(x) / count
    deviation = np.sqrt(total((x - mean) ** 2) / count)
    if dtype == np.float64:
        error = sum_error * (deviation + abs(mean))
    else:
        error = _FLOAT32_VARIANCE_ERROR * deviation
    if reducer == "std":
        return within(deviation, error)
    return within(deviation**2, error * deviation)


def _exactly(values: Any) -> Expected:
    return Expected(np.asarray(values), np.asarray(values).dtype)


def _slices(x: Array, dims: tuple[int, ...]) -> Array:
    """Gathers the reduced dims into a last one, in row-major order."""
    moved = np.moveaxis(x, dims, range(-len(dims), 0))
    return moved.reshape(*moved.shape[: -len(dims)], -1)
