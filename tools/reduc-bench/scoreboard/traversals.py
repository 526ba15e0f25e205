"""The kinds of case. All that differs between them is in this table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Generic, TypeVar

from .arrays import Buffers
from .bins import cases as bins_cases
from .bins import inputs as bins_inputs
from .bins import random_cases as bins_random
from .bins import reference as bins_reference
from .checking import Expected
from .dims import cases as dims_cases
from .dims import inputs as dims_inputs
from .dims import random_cases as dims_random
from .dims import reference as dims_reference

SIZES = ("tiny", "cached", "large")

_Case = TypeVar("_Case")


@dataclass(frozen=True)
class Traversal(Generic[_Case]):
    entry_point: str  # The function of a library's module that gives its contenders.
    libraries: tuple[str, ...]  # Those that are timed beside reduc on the CPU.
    draw_case: Callable[[Random, Sequence[str], bool], str]
    parse_case: Callable[[str], _Case]
    make_buffers: Callable[[_Case], Buffers]
    expect: Callable[[_Case, Buffers], list[Expected]]
    bytes_read: Callable[[_Case, Buffers], int]


TRAVERSALS: dict[str, Traversal[Any]] = {
    "dims": Traversal(
        "over_dims",
        ("numpy", "torch", "torch.compile", "jax", "bottleneck", "numbagg", "julia"),
        dims_random.draw_case,
        dims_cases.parse_case,
        dims_inputs.make_buffers,
        dims_reference.expect,
        dims_inputs.bytes_read,
    ),
    "bins": Traversal(
        "into_bins",
        (
            *("datashader", "datashader+dask", "numpy", "numbagg", "flox"),
            *("pandas", "polars", "reduc.datashader"),
        ),
        bins_random.draw_case,
        bins_cases.parse_case,
        bins_inputs.make_buffers,
        bins_reference.expect,
        bins_inputs.bytes_read,
    ),
}


def traversal_of(text: str) -> Traversal[Any]:
    return TRAVERSALS["bins" if text.startswith(("points", "groupby")) else "dims"]


def draw_cases(
    traversal: str,
    count: int,
    seed: int,
    for_gpu: bool = False,
    size: str | None = None,
) -> list[str]:
    sizes = (size,) if size else ("large",) if for_gpu else SIZES
    random, draw_case = Random(seed), TRAVERSALS[traversal].draw_case
    return [draw_case(random, sizes, for_gpu) for _ in range(count)]
