"""The data of a case: normal and random, with a tenth NaN or masked if it skips."""

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from .cases import IFELSE, MASKED, NAN_FORMS, OPERANDS, Array, Case

# Row-major buffers by operand name. All have the case's rank and take its view.
Buffers: TypeAlias = dict[str, Array]

LINE_BYTES = 64


def make_buffers(case: Case) -> Buffers:
    random = np.random.default_rng(0)
    names = [name for name in OPERANDS[case.operation] if name not in ("c", "valid")]
    buffers = {name: _draw_values(case, random) for name in names}
    if case.operation in IFELSE:
        buffers["c"] = random.integers(2, size=_condition_shape(case), dtype=bool)
    elif case.operation in MASKED:
        buffers["valid"] = _draw_validity(case, random)
    elif case.operation in NAN_FORMS and case.dtype.kind == "f":
        buffers["x"][~_draw_validity(case, random)] = np.nan
    return {name: _aligned(buffers[name]) for name in OPERANDS[case.operation]}


def numpy_operands(case: Case, buffers: Buffers) -> dict[str, Array]:
    if case.operation in MASKED:
        mask = case.view(_aligned(~buffers["valid"]))
        return {"x": np.ma.MaskedArray(case.view(buffers["x"]), mask)}
    return {name: case.view(buffer) for name, buffer in buffers.items()}


def with_forward_steps(case: Case, buffers: Buffers) -> tuple[Case, Buffers]:
    """The same views for a peer that would have to copy a reversed one in its call."""
    reversed_dims = tuple(dim for dim, step in enumerate(case.steps) if step < 0)
    if not reversed_dims:
        return case, buffers
    flipped = {name: _aligned(np.flip(b, reversed_dims)) for name, b in buffers.items()}
    return replace(case, steps=tuple(map(abs, case.steps))), flipped


def _draw_values(case: Case, random: np.random.Generator) -> Array:
    shape, dtype = case.buffer_shape, case.dtype
    if case.reducer in ("any", "all"):
        # Most slices hold no deciding element, so that stopping early gains little.
        deciding = random.random(shape, np.float32) < 0.25 / case.slice_size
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
        values = 1 + values / 4096  # Long products stay clear of underflow.
    return values.astype(dtype, copy=False)


def _draw_validity(case: Case, random: np.random.Generator) -> Array:
    valid = random.integers(10, size=case.buffer_shape, dtype=np.uint8) > 0
    # The peers disagree on an empty slice, so each keeps its first element.
    firsts = tuple(0 if dim in case.dims else slice(None) for dim in range(case.rank))
    case.view(valid)[firsts] = True
    return valid


def _condition_shape(case: Case) -> list[int]:
    form = case.operation.split()[1]
    varying = {"row": case.order[-1:], "column": case.order[:-1]}.get(form, case.order)
    return [n if dim in varying else 1 for dim, n in enumerate(case.buffer_shape)]


def _aligned(values: Array) -> Array:
    """A copy that starts on a cache line, as PyTorch's and JAX's own arrays do."""
    memory = np.empty(values.nbytes + LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % LINE_BYTES
    copy = memory[start : start + values.nbytes].view(values.dtype)
    copy = copy.reshape(values.shape)
    copy[...] = values
    return copy
