"""One module for each library, imported only when it takes part.

Each has an `over_dims(case, buffers)`, an `into_bins(case, buffers)` or both, which
give the library's natural ways to compute the case, if it has any. The fastest one
counts. A peer also has a `VERSION`.

They are spelled as source text, which `timeit` puts straight into its loop, so that
no wrapper adds to a call of 200 ns. A spelling names the case's operands. Over
dims, it has these fields:

    {operation}, {reducer}   as in `Case`, and so is {n}
    {axis}                   None for all dims, else one dim or a tuple of them
    {dims}, {kept}           the reduced dims and the others, as tuples
    {dim}                    the reduced dim; the spelling needs there to be just one
    {dim_or_none}            as {axis}; the spelling needs one dim or all
"""

import os
import re
import timeit
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from ..arrays import Array, Buffers
from ..bins.cases import BinnedCase
from ..dims.cases import N_FORMS, Case
from ..traversals import Traversal

CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Contender:
    spelling: str
    compute: Callable[[], Any]  # Gives an array or a tuple of them.
    time_calls: Callable[[int], float]  # Gives the seconds that so many calls take.

    def outputs(self) -> list[Any]:
        result = self.compute()
        return list(result) if isinstance(result, tuple) else [result]


def load_library(name: str, package: str = __name__) -> ModuleType:
    return import_module("." + re.sub(r"\W", "_", name), package)


def load_contenders(
    library: str,
    traversal: Traversal[Any],
    case: Any,
    buffers: Buffers,
    package: str = __name__,
) -> list[Contender]:
    module = load_library(library, package)
    return list(getattr(module, traversal.entry_point)(case, buffers))


def spell(table: Mapping[str, list[str]], case: Case, **fields: object) -> list[str]:
    """Fills in those of the table's spellings that can express the case."""
    has_one_dim = len(case.dims) == 1
    axis = None if not case.kept_dims else case.dims[0] if has_one_dim else case.dims
    fields |= {"operation": case.operation, "reducer": case.reducer, "n": case.n}
    fields |= {"axis": axis, "dim_or_none": axis, "dim": min(case.dims, default=None)}
    fields |= {"dims": case.dims, "kept": case.kept_dims}
    return [
        spelling.format(**fields)
        for spelling in table.get(case.operation, [])
        if has_one_dim or "{dim}" not in spelling
        if not isinstance(axis, tuple) or "{dim_or_none}" not in spelling
    ]


def spell_slices(case: Case, along_dim: str, along_all: str) -> list[str]:
    """For an `_n` form, what puts each slice along one dim, if either spelling can."""
    if not case.kept_dims:
        return [along_all] if case.n else []
    return spell({key: [along_dim] for key in N_FORMS}, case)


def spell_reducers(table: Mapping[str, str], case: BinnedCase) -> str:
    """The table's spelling of each reducer and a comma, or nothing if it lacks one."""
    if not all(reducer.text in table for reducer in case.reducers):
        return ""
    return " ".join(f"{table[reducer.text]}," for reducer in case.reducers)


def groups_first(results: Iterable[Array]) -> tuple[Array, ...]:
    """For a library that puts the groups along the last dim."""
    return tuple(np.moveaxis(result, -1, 0) for result in results)


def eager(
    spelling: str,
    names: dict[str, Any],
    to_arrays: Callable[[Any], Any] = lambda result: result,
) -> Contender:
    """`to_arrays` takes the library's own form of a result to reduc's, untimed."""
    timer = timeit.Timer(spelling, globals=names)
    return Contender(spelling, lambda: to_arrays(eval(spelling, names)), timer.timeit)


def compiled(
    spelling: str,
    names: dict[str, Any],
    operands: Iterable[str],
    compiler: Callable[[Any], Any],
    call: str = "{}",
) -> Contender:
    """Passes a function of the operands to `compiler`, and times `call` around it."""
    parameters = ", ".join(operands)
    function = compiler(eval(f"lambda {parameters}: {spelling}", dict(names)))
    timed = eager(
        call.format(f"function({parameters})"), names | {"function": function}
    )
    return Contender(spelling, timed.compute, timed.time_calls)
