"""One module for each library, imported only when it takes part.

Each has a `contenders(case, buffers)` that gives the library's natural ways to compute
the case, if it has any. The fastest one counts. A peer also has a `VERSION`.

They are spelled as source text, which `timeit` puts straight into its loop, so that
no wrapper adds to a call of 200 ns. A spelling names the case's operands, and has
these fields:

    {operation}, {reducer}   as in `Case`
    {axis}                   None for all dims, else one dim or a tuple of them
    {dims}, {kept}           the reduced dims and the others, as tuples
    {dim}                    the reduced dim; the spelling needs there to be just one
    {dim_or_none}            as {axis}; the spelling needs one dim or all
"""

import timeit
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..cases import Case


@dataclass(frozen=True)
class Contender:
    spelling: str
    compute: Callable[[], Any]  # Gives an array or a tuple of them.
    time_calls: Callable[[int], float]  # Gives the seconds that so many calls take.


def spell(table: Mapping[str, list[str]], case: Case, **fields: object) -> list[str]:
    """Fills in those of the table's spellings that can express the case."""
    has_one_dim = len(case.dims) == 1
    axis = None if not case.kept_dims else case.dims[0] if has_one_dim else case.dims
    fields |= {"operation": case.operation, "reducer": case.reducer}
    fields |= {"axis": axis, "dim_or_none": axis, "dim": min(case.dims, default=None)}
    fields |= {"dims": case.dims, "kept": case.kept_dims}
    return [
        spelling.format(**fields)
        for spelling in table.get(case.operation, [])
        if has_one_dim or "{dim}" not in spelling
        if not isinstance(axis, tuple) or "{dim_or_none}" not in spelling
    ]


def eager(spelling: str, names: dict[str, Any]) -> Contender:
    timer = timeit.Timer(spelling, globals=names)
    return Contender(spelling, lambda: eval(spelling, names), timer.timeit)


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
