"""The data of a case: normal and random, with a tenth NaN or masked if it skips.

A case may ask for values that are `sorted`, ascending in the buffer, or `constant`,
or for `nans`, where nine tenths of x are NaN.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import LINE_BYTES, Array, Buffers, aligned
from .cases import IFELSE, MASKED, NAN_FORMS, OPERANDS, Case


def make_buffers(case: Case) -> Buffers:
    """All have the case's rank and take its view."""
    random = np.random.default_rng(0)
    names = [name for name in OPERANDS[case.operation] if name not in ("c", "valid")]
    buffers = {name: _arranged(case, _draw_values(case, random)) for name in names}
    if case.operation in IFELSE:
        buffers["c"] = random.integers(2, size=_condition_shape(case), dtype=bool)
    elif case.operation in MASKED:
        buffers["valid"] = _draw_validity(case, random, 1)
    if case.data == "nans":
        buffers["x"][~_draw_validity(case, random, 9)] = np.nan
    elif case.operation in NAN_FORMS and case.dtype.kind == "f":
        buffers["x"][~_draw_validity(case, random, 1)] = np.nan
    return {name: aligned(buffers[name]) for name in OPERANDS[case.operation]}


def bytes_read(case: Case, buffers: Buffers) -> int:
    operands = dict(buffers)
    if case.operation == "ifelse column condition" and _has_contiguous_rows(case):
        del operands["y"]  # Each row is read from one branch only.
    return sum(_touched_bytes(case, buffer) for buffer in operands.values())


def numpy_operands(case: Case, buffers: Buffers) -> dict[str, Array]:
    if case.operation in MASKED:
        mask = case.view(aligned(~buffers["valid"]))
        return {"x": np.ma.MaskedArray(case.view(buffers["x"]), mask)}
    return {name: case.view(buffer) for name, buffer in buffers.items()}


def with_forward_steps(
    case: Case, buffers: Buffers, copy: Callable[[Array], Array] = aligned
) -> tuple[Case, Buffers]:
    """The same views for a peer that would have to copy a reversed one in its call."""
    if min(case.steps) > 0:
        return case, buffers
    flips = tuple(slice(None, None, step // abs(step)) for step in case.steps)
    flipped = {name: copy(buffer[flips]) for name, buffer in buffers.items()}
    return replace(case, steps=tuple(map(abs, case.steps))), flipped


def _draw_values(case: Case, random: np.random.Generator) -> Array:
    shape, dtype = case.buffer_shape, case.dtype
    if case.reducer in ("any", "all"):
        # Most slices hold no deciding element, so that stopping early gains little.
        repeats = math.prod(case.repeats[dim] for dim in case.dims)
        deciding = random.random(shape, np.float32) < 0.25 * repeats / case.slice_size
        return (deciding if case.reducer == "any" else ~deciding).astype(dtype)
    if dtype.kind == "b":
        return random.integers(2, size=shape, dtype=bool)
    if dtype.kind != "f":
        # At most 16 bits, so that float64 holds each value and each sum exactly.
        limits = np.iinfo(f"{dtype.kind}{min(dtype.itemsize, 2)}")
        return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    drawn_type: Any = np.promote_types(dtype, np.float32)
    values: Array = random.standard_normal(shape, drawn_type)
    if case.reducer == "prod":
        # Long products stay in range, even where their factors do not cancel.
        cancels = case.data not in ("sorted", "constant") and not case.is_broadcast
        values = 1 + values / (4096 if cancels else max(4096, case.slice_size))
    return values.astype(dtype, copy=False)


def _arranged(case: Case, values: Array) -> Array:
    if case.data == "sorted":
        values.reshape(-1).sort()
    elif case.data == "constant":
        values.fill(values.flat[0])
    return values


def _draw_validity(case: Case, random: np.random.Generator, lost_tenths: int) -> Array:
    valid = random.integers(10, size=case.buffer_shape, dtype=np.uint8) >= lost_tenths
    if case.operation in NAN_FORMS + MASKED:
        # The peers disagree on an empty slice, so each keeps its first element.
        firsts = (0 if dim in case.dims else slice(None) for dim in range(case.rank))
        case.stored_view(valid)[tuple(firsts)] = True
    return valid


def _condition_shape(case: Case) -> list[int]:
    form = case.operation.split()[1]
    varying = {"row": case.order[-1:], "column": case.order[:-1]}.get(form, case.order)
    return [n if dim in varying else 1 for dim, n in enumerate(case.buffer_shape)]


def _has_contiguous_rows(case: Case) -> bool:
    return case.order[-1] == case.rank - 1


def _touched_bytes(case: Case, buffer: Array) -> int:
    if case.stored_view(buffer).size == buffer.size:
        return buffer.nbytes
    touched = np.zeros(buffer.shape, bool)
    case.stored_view(touched)[...] = True
    line_starts = np.arange(0, buffer.size, LINE_BYTES // buffer.itemsize)
    return int(np.logical_or.reduceat(touched.ravel(), line_starts).sum()) * LINE_BYTES
