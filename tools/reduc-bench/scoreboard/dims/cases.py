"""A case is an operation and the layout of its operands. Its text says it all.

    sum f32 8192x8192 dim 0
    nanvar f64 64x9x5[::2,::1,::-1].transpose(2,0,1) dim (0, 2)
    masked argmax f32 100x30.T all
    max(abs(x-y)) dim 0 f32 8192x8192
    ifelse column condition f64 2111x300
    min_n(10) i32 1000x300 dim 1 sorted
    mean f32 1x300.broadcast_to(1000,300) dim 0

The shape is that of a row-major buffer, and the dims are those of the view of it.
A last word may name the kind of data.
"""

import math
import re
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ..arrays import DTYPES, Array

_SKIPPING = ("sum", "prod", "min", "max", "mean", "var", "std", "argmin", "argmax")
PLAIN = (*_SKIPPING, "any", "all", "count_nonzero")
NAN_FORMS = tuple(f"nan{reducer}" for reducer in _SKIPPING)
MASKED = tuple(f"masked {name}" for name in ("sum", "mean", "var", "max", "argmax"))
IFELSE = tuple(f"ifelse {form} condition" for form in ("row", "column", "matrix"))
FUSED = {
    "sum(x*x)": ("x",),
    "max(abs(x-y))": ("x", "y"),
    "sum(ifelse(y>0,x*w,0))": ("x", "y", "w"),
    "min,max,mean,var": ("x",),
    "logsumexp": ("x",),
    "mapreduce(abs,maximum)": ("x",),
}
# A case's text gives their n too, as in max_n(3).
N_FORMS = ("max_n", "min_n")
DATA_KINDS = ("sorted", "constant", "nans")

# Every operation, with the names of its operands.
OPERANDS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(PLAIN + NAN_FORMS + N_FORMS, ("x",)),
    **dict.fromkeys(MASKED, ("x", "valid")),
    **dict.fromkeys(IFELSE, ("c", "x", "y")),
    **FUSED,
}

_DIMS = r"all|dim -?\d+|dim \(-?\d+(?:, ?-?\d+)*\)"
_GRAMMAR = re.compile(
    r"(?P<operation>.+?)(?:(?<=_n)\((?P<n>\d+)\))?"
    rf"(?: (?P<early_dims>{_DIMS}))?"
    r" (?P<dtype>\w+) (?P<shape>[1-9]\d*(?:x[1-9]\d*)*)"
    r"(?P<steps>\[::-?[1-9]\d*(?:, ?::-?[1-9]\d*)*\])?"
    r"(?P<order>\.T|\.transpose\(\d+(?:, ?\d+)*\))?"
    r"(?P<broadcast>\.broadcast_to\([1-9]\d*(?:, ?[1-9]\d*)*\))?"
    rf"(?: (?P<late_dims>{_DIMS}))?"
    r"(?: (?P<data>[a-z]+))?"
)


@dataclass(frozen=True)
class Case:
    text: str
    operation: str
    dtype: np.dtype[Any]
    buffer_shape: tuple[int, ...]
    steps: tuple[int, ...]
    order: tuple[int, ...]  # The buffer's dim for each dim of the view.
    dims: tuple[int, ...]  # The view's reduced dims, ascending.
    repeats: tuple[int, ...]  # For each dim of the view. Above 1, its stride is 0.
    n: int  # Of an `_n` form, and else 0.
    data: str  # One of DATA_KINDS, or "random".

    @property
    def rank(self) -> int:
        return len(self.buffer_shape)

    @property
    def reducer(self) -> str:
        """The operation's name without its way of skipping elements."""
        return self.operation.removeprefix("nan").removeprefix("masked ")

    @property
    def kept_dims(self) -> tuple[int, ...]:
        return tuple(dim for dim in range(self.rank) if dim not in self.dims)

    @property
    def is_broadcast(self) -> bool:
        return max(self.repeats) > 1

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.view(np.broadcast_to(0, self.buffer_shape)).shape)

    @property
    def slice_size(self) -> int:
        """How many elements go into each output."""
        return math.prod(self.shape[dim] for dim in self.dims)

    def view(self, buffer: Array, library: ModuleType = np) -> Any:
        return self.broadcast(self.stored_view(buffer), library)

    def stored_view(self, buffer: Array) -> Array:
        """The view before it is broadcast, which has each element once."""
        slices = tuple(slice(None, None, step) for step in self.steps)
        return buffer[slices].transpose(self.order)

    def broadcast(self, stored: Any, library: ModuleType) -> Any:
        if not self.is_broadcast:
            return stored
        return library.broadcast_to(stored, tuple(map(max, stored.shape, self.repeats)))


def parse_case(text: str) -> Case:
    """Raises a ValueError that says what is wrong with the text."""
    parts = _GRAMMAR.fullmatch(text)
    if not parts:
        raise ValueError(
            "expected a case such as 'sum f32 100x3 all', "
            "'max u8 4x5x6.T dim (0, 2)' or 'var f64 8x8[::2,::-1] dim 1'"
        )
    operation, dtype = parts["operation"], parts["dtype"]
    if operation not in OPERANDS:
        raise ValueError(f"'{operation}' is not one of {'; '.join(OPERANDS)}")
    if dtype not in DTYPES:
        raise ValueError(f"'{dtype}' is not one of NumPy's types: {', '.join(DTYPES)}")
    n, data = int(parts["n"] or 0), parts["data"] or "random"
    if operation in N_FORMS and not n:
        raise ValueError(f"{operation} takes a positive n, as in {operation}(3)")
    if parts["data"] and data not in DATA_KINDS:
        raise ValueError(f"'{data}' is not one of {', '.join(DATA_KINDS)}")
    if operation in N_FORMS and dtype == "bool":
        raise ValueError(f"{operation} takes floats or integers, got {dtype}")
    for word in (operation, data):
        if word in (*FUSED, *MASKED, "nans") and DTYPES[dtype].kind != "f":
            raise ValueError(f"{word} takes floats, got {dtype}")

    shape = _integers(parts["shape"])
    every_dim = tuple(range(len(shape)))
    steps = _integers(parts["steps"]) or (1,) * len(shape)
    if len(steps) != len(shape):
        raise ValueError(f"expected {len(shape)} steps, got {len(steps)}")
    order = every_dim[::-1] if parts["order"] == ".T" else _integers(parts["order"])
    if order and tuple(sorted(order)) != every_dim:
        raise ValueError(f"{order} is not a permutation of {every_dim}")

    dims_texts = [dims for dims in parts.group("early_dims", "late_dims") if dims]
    if len(dims_texts) != (operation not in IFELSE):
        raise ValueError("a reduction takes one 'all' or 'dim ...', and ifelse none")
    dims = every_dim if dims_texts == ["all"] else _integers("".join(dims_texts))
    dims = tuple(sorted(normalize_axis_tuple(dims, len(shape))))
    order, once = order or every_dim, (1,) * len(shape)
    case = Case(
        text, operation, DTYPES[dtype], shape, steps, order, dims, once, n, data
    )
    if target := _integers(parts["broadcast"]):
        case = replace(case, repeats=_repeats(case.shape, target))
    if case.slice_size < n:
        raise ValueError(f"{operation}({n}) takes slices of at least {n} elements")
    return case


def _repeats(stored: tuple[int, ...], target: tuple[int, ...]) -> tuple[int, ...]:
    if len(target) != len(stored):
        raise ValueError(f"expected {len(stored)} extents, got {len(target)}")
    if any(old not in (1, new) for old, new in zip(stored, target)):
        raise ValueError(f"cannot broadcast {stored} to {target}")
    return tuple(new // old for old, new in zip(stored, target))


def _integers(text: str | None) -> tuple[int, ...]:
    return tuple(int(digits) for digits in re.findall(r"-?\d+", text or ""))
