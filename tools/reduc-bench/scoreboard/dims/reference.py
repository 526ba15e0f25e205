"""Each operation over dims in plain NumPy, in a wider type where it rounds."""

import math
from typing import Any

import numpy as np

from ..arrays import Array, Buffers
from ..checking import SUM_EPSILONS, Expected, exactly, expect_spread, within
from .cases import IFELSE, NAN_FORMS, Case

_BLOCK_ELEMENTS = 1 << 14


def expect(case: Case, buffers: Buffers) -> list[Expected]:
    views = {name: case.view(buffer) for name, buffer in buffers.items()}
    x, dims = views["x"], case.dims
    if case.operation in IFELSE:
        return [exactly(np.where(views["c"], x, views["y"]))]
    match case.operation:
        case "sum(x*x)":
            return [_reduce("sum", x * x, dims)]
        case "max(abs(x-y))":
            return [_reduce("max", abs(x - views["y"]), dims)]
        case "sum(ifelse(y>0,x*w,0))":
            return [_reduce("sum", np.where(views["y"] > 0, x * views["w"], 0), dims)]
        case "min,max,mean,var":
            return [_reduce(name, x, dims) for name in case.operation.split(",")]
        case "mapreduce(abs,maximum)":
            return [_reduce("max", abs(x), dims)]
        case "min_n":
            return [exactly(_least(_slices(x, dims), case.n))]
        case "max_n":
            flip = np.negative if x.dtype.kind == "f" else np.invert
            return [exactly(flip(_least(flip(_slices(x, dims)), case.n)))]
    valid = ~np.isnan(x) if case.operation in NAN_FORMS else views.get("valid")
    return [_reduce(case.reducer, x, dims, valid)]


def _reduce(
    reducer: str, x: Array, dims: tuple[int, ...], valid: Array | None = None
) -> Expected:
    def filled(values: Array, fill: float) -> Array:
        skips = valid is not None and x.dtype.kind == "f"
        return np.where(np.asarray(valid), values, fill) if skips else values

    if reducer in ("min", "max", "argmin", "argmax"):
        x = filled(x, np.inf if reducer.endswith("min") else -np.inf)
        if reducer.startswith("arg"):
            return exactly(getattr(np, reducer)(_slices(x, dims), -1))
        return exactly(getattr(np, reducer)(x, dims))
    is_float = x.dtype.kind == "f"
    if reducer in ("any", "all", "count_nonzero") or (
        reducer in ("sum", "prod") and not is_float
    ):
        return exactly(getattr(np, reducer)(x, dims))

    dtype = x.dtype if is_float else np.dtype(np.float64)
    wide = np.longdouble if dtype == np.float64 else np.float64
    eps = float(np.finfo(np.promote_types(dtype, np.float32)).eps)
    sum_error = SUM_EPSILONS * eps

    def total(values: Array) -> Array:
        return _sum_in_blocks(filled(values, 0), dims, wide)

    count: Any = math.prod(x.shape[dim] for dim in dims)
    if valid is not None:
        count = valid.sum(dims)
    if reducer == "prod":
        product = np.asarray(filled(x, 1).prod(dims, wide))
        return within(product, count * eps * abs(product), dtype)
    if reducer == "logsumexp":
        logarithm = np.log(total(np.exp(x, dtype=wide)))
        return within(logarithm, sum_error * (1 + abs(logarithm)), dtype)
    if reducer in ("sum", "mean"):
        divisor = count if reducer == "mean" else 1
        magnitude = total(abs(x) if is_float else np.abs(x, dtype=np.float32))
        return within(total(x) / divisor, sum_error * magnitude / divisor, dtype)

    mean = total(x) / count
    variance = total((x - np.expand_dims(mean, dims)) ** 2) / count
    return expect_spread(reducer, variance, mean, sum_error, dtype)


def _sum_in_blocks(x: Array, dims: tuple[int, ...], dtype: Any) -> Array:
    """Equal terms all round the same way, which in one long run spoils any type."""
    longest = max(dims, key=lambda dim: x.shape[dim])
    count = math.ceil(math.prod(x.shape[dim] for dim in dims) / _BLOCK_ELEMENTS)
    blocks = np.array_split(x, min(count, x.shape[longest]), longest)
    return np.asarray(sum(block.sum(dims, dtype) for block in blocks))


def _least(rows: Array, n: int) -> Array:
    """NaN sorts last, so it fills only the places that no number takes."""
    return np.sort(np.partition(rows, n - 1)[..., :n])


def _slices(x: Array, dims: tuple[int, ...]) -> Array:
    """Gathers the reduced dims into a last one, in row-major order."""
    moved = np.moveaxis(x, dims, range(-len(dims), 0))
    return moved.reshape(*moved.shape[: -len(dims)], -1)
