"""The columns of a case: `x` and `y` or `keys`, and those that its reducers read.

The values `v` are normal and random, with a tenth NaN.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from ..arrays import Array, Buffers, aligned
from .cases import REACH, BinnedCase, Canvas, Groups

_DEVIATIONS = {"clustered": 0.7, "tight": 0.08}
_HOT_SHARES = {"hot": 1.0, "skewed": 0.9}
_HOT_COORDINATE = 0.01
# Libraries may differ within rounding of a pixel's edge on a log axis.
_LOG_MARGIN_PIXELS = 0.01

# Neighbours in a suite share most columns, which take longer to draw than to reduce.
_shared = lru_cache(maxsize=2)


def make_buffers(case: BinnedCase) -> Buffers:
    rows = case.shape[0]
    if isinstance(case.bins, Canvas):
        buffers = dict(_draw_points(rows, case.dtype, case.spread, case.bins))
    else:
        buffers = {"keys": _draw_keys(rows, case.spread, case.bins)}
    for reducer in case.reducers:
        for name in reducer.columns:
            if name == reducer.codes:
                buffers[name] = _draw_codes(rows, reducer.categories)
            else:
                buffers[name] = _draw_values(name, case.shape, case.dtype)
    return buffers


def bytes_read(case: BinnedCase, buffers: Buffers) -> int:
    """Every column but `other`, which is needed at the picked rows alone."""
    return sum(column.nbytes for name, column in buffers.items() if name != "other")


@_shared
def _draw_points(
    rows: int, dtype: np.dtype[Any], spread: str, canvas: Canvas
) -> Buffers:
    random = _generator("points")
    if spread in _DEVIATIONS:
        x, y = random.normal(0, _DEVIATIONS[spread], (2, rows))
    else:
        x, y = random.uniform(-REACH, REACH, (2, rows))
    if spread == "sorted":
        y.sort()
    elif spread in _HOT_SHARES:
        is_hot = random.random(rows) < _HOT_SHARES[spread]
        x[is_hot] = y[is_hot] = _HOT_COORDINATE
    if canvas.scale == "log":
        x = 10 ** _clear_of_edges(x, canvas.reach, canvas.width)
        y = 10 ** _clear_of_edges(y, canvas.reach, canvas.height)
    return {"x": aligned(x.astype(dtype)), "y": aligned(y.astype(dtype))}


def _clear_of_edges(coordinates: Array, reach: float, pixels: int) -> Array:
    pitch = 2 * reach / pixels
    pixel, offset = np.divmod((coordinates + reach) / pitch, 1)
    offset = offset.clip(_LOG_MARGIN_PIXELS, 1 - _LOG_MARGIN_PIXELS)
    return np.asarray((pixel + offset) * pitch - reach)


@_shared
def _draw_keys(rows: int, spread: str, groups: Groups) -> Array:
    random = _generator("keys")
    if spread == "cyclic":
        keys = np.arange(rows) % groups.size
    else:
        keys = random.integers(groups.size, size=rows)
    if spread == "sorted":
        keys.sort()
    elif spread in _HOT_SHARES:
        keys[random.random(rows) < _HOT_SHARES[spread]] = groups.size // 2
    return aligned(keys.astype(groups.key_dtype))


@_shared
def _draw_values(name: str, shape: tuple[int, ...], dtype: Any) -> Array:
    random = _generator(name)
    values = random.standard_normal(shape, dtype)
    if name == "v":
        values[random.integers(10, size=shape, dtype=np.uint8) == 0] = np.nan
    return aligned(values)


@_shared
def _draw_codes(rows: int, categories: int) -> Array:
    """In the narrowest signed type, as pandas keeps them."""
    dtype = np.min_scalar_type(-categories)
    return aligned(_generator("codes").integers(categories, size=rows, dtype=dtype))


def _generator(column: str) -> np.random.Generator:
    """Each column has its own, so that it is the same in every case."""
    return np.random.default_rng(list(column.encode()))
