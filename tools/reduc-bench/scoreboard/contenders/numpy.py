"""NumPy, and numpy.ma for masked cases. Methods cost less a call than functions."""

import math
from typing import Any

import numpy as np

from ..arrays import Array, Buffers
from ..bins.cases import BinnedCase, Canvas
from ..dims.cases import IFELSE, MASKED, NAN_FORMS, PLAIN, Case
from ..dims.inputs import numpy_operands
from . import Contender, eager, spell, spell_reducers, spell_slices

VERSION = np.__version__

SPELLINGS = {
    **{name: ["x.{reducer}({axis})"] for name in PLAIN + MASKED},
    **{name: ["np.{operation}(x, {axis})"] for name in (*NAN_FORMS, "count_nonzero")},
    **{
        name: ["x.{reducer}({dim_or_none})"]
        for name in ("argmin", "argmax", "masked argmax")
    },
    "nanargmin": ["np.nanargmin(x, {dim_or_none})"],
    "nanargmax": ["np.nanargmax(x, {dim_or_none})"],
    **{name: ["np.where(c, x, y)"] for name in IFELSE},
    "sum(x*x)": [
        "np.einsum(x, {every_dim}, x, {every_dim}, {kept})",
        "np.vecdot(x, x, axis={dim})",
    ],
    "max(abs(x-y))": ["abs(x - y).max({axis})"],
    "sum(ifelse(y>0,x*w,0))": ["np.where(y > 0, x * w, 0).sum({axis})"],
    "min,max,mean,var": ["x.min({axis}), x.max({axis}), x.mean({axis}), x.var({axis})"],
    "logsumexp": [
        (
            "np.log(np.exp(x - (top := x.max({dims}, keepdims=True))).sum({dims}))"
            " + top.squeeze({dims})"
        )
    ],
    "mapreduce(abs,maximum)": [
        "abs(x).max({axis})",
        "np.maximum(x.max({axis}), -x.min({axis}))",
    ],
}
_BINNED_SUM = "np.bincount(keys, np.where(v == v, v, 0), size)"
_BINNED = {
    "count": "np.bincount(keys, None, size)",
    "sum": _BINNED_SUM,
    "mean": f"quotient({_BINNED_SUM}, np.bincount(keys, v == v, size))",
    "min": "scatter(np.fmin, keys, v, size)",
    "max": "scatter(np.fmax, keys, v, size)",
}


def over_dims(case: Case, buffers: Buffers) -> list[Contender]:
    names = {"np": np, **numpy_operands(case, buffers)}
    spellings = spell(SPELLINGS, case, every_dim=tuple(range(case.rank)))
    return [eager(spelling, names) for spelling in spellings + selections(case)]


def selections(case: Case, from_the_top: bool = True) -> list[str]:
    """An `_n` form by a partition, and by a whole sort, which suits short slices."""
    n = case.n
    least = [
        f"np.sort(np.partition({{}}, {n - 1})[..., :{n}])",
        f"np.sort({{}})[..., :{n}]",
    ]
    if case.operation == "min_n":
        ways = least
    elif from_the_top and case.data != "nans":  # NaN sorts last.
        ways = [
            f"np.sort(np.partition({{}}, -{n})[..., -{n}:])[..., ::-1]",
            f"np.sort({{}})[..., :-{n + 1}:-1]",
        ]
    else:
        flip = "-" if case.dtype.kind == "f" else "~"
        ways = [flip + way.format(flip + "{}") for way in least]
    slices = spell_slices(case, "np.moveaxis(x, {dim}, -1)", "x.ravel('K')")
    return [way.format(rows) for rows in slices for way in ways]


def into_bins(case: BinnedCase, buffers: Buffers) -> list[Contender]:
    calls = spell_reducers(_BINNED, case)
    if not calls or len(case.shape) > 1:
        return []
    size = math.prod(case.bins.shape)
    names = {"np": np, "scatter": _scatter, "quotient": _quotient, **buffers}
    names["size"] = size
    if isinstance(case.bins, Canvas):
        # One more bin takes the points that are out of range.
        names |= {"pixel_keys": _pixel_keys, "canvas": case.bins, "size": size + 1}
        calls = f"(keys := pixel_keys(x, y, canvas)), {calls}"

    def to_arrays(results: Any) -> tuple[Array, ...]:
        totals = results[-len(case.reducers) :]
        return tuple(total[:size].reshape(case.bins.shape) for total in totals)

    return [eager(calls, names, to_arrays)]


def _pixel_keys(x: Array, y: Array, canvas: Canvas) -> Array:
    lo, hi = map(np.float64, canvas.range)
    outside = ~((np.minimum(x, y) >= lo) & (np.maximum(x, y) <= hi))

    def pixels(coordinates: Array, count: int) -> Array:
        mapped = np.log10(coordinates) if canvas.scale == "log" else coordinates
        scaled = np.multiply(mapped, count / (2 * canvas.reach), dtype=np.float64)
        scaled += count / 2
        return np.asarray(np.minimum(scaled, count - 1, out=scaled), np.intp)

    keys = pixels(y, canvas.height) * canvas.width + pixels(x, canvas.width)
    keys[outside] = canvas.width * canvas.height
    return np.asarray(keys)


def _scatter(combine: np.ufunc, keys: Array, values: Array, size: int) -> Array:
    bins = np.full(size, np.nan, values.dtype)
    combine.at(bins, keys, values)
    return bins


_quotient = np.errstate(invalid="ignore")(np.divide)
