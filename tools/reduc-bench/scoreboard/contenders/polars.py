"""Polars, with nulls for NaN, and knowing when the keys are sorted.

It gives only the groups that occur, in any order. Putting them in place is not timed.
"""

from typing import Any

import numpy as np
import polars as pl

from ..arrays import Array, Buffers
from ..bins.cases import BinnedCase, Groups
from . import Contender, eager, spell_reducers

VERSION: str = pl.__version__

_EXPRESSIONS = {
    **{name: f"v.{name}()" for name in ("sum", "mean", "min", "max")},
    **{name: f"v.{name}(ddof=0)" for name in ("var", "std")},
    **{name: f"v.{name}(ignore_nulls=True)" for name in ("first", "last")},
    "count": "pl.len()",
}


def into_bins(case: BinnedCase, buffers: Buffers) -> list[Contender]:
    calls = spell_reducers(
        {r: f"{e}.alias('{r}')" for r, e in _EXPRESSIONS.items()}, case
    )
    if not isinstance(case.bins, Groups) or len(case.shape) > 1 or not calls:
        return []
    frame = pl.DataFrame(buffers, nan_to_null=True)
    if case.spread == "sorted":
        frame = frame.set_sorted("keys")

    def to_arrays(result: Any) -> tuple[Array, ...]:
        arrays = []
        for reducer in case.reducers:
            empty = 0.0 if reducer.name in ("count", "sum") else np.nan
            arrays.append(np.full(case.bins.shape, empty))
            arrays[-1][result["keys"].to_numpy()] = result[reducer.text].to_numpy()
        return tuple(arrays)

    names = {"pl": pl, "v": pl.col("v"), "frame": frame.lazy()}
    query = f"frame.group_by('keys').agg({calls})"
    return [
        eager(f"{query}.collect(engine='{engine}')", names, to_arrays)
        for engine in ("in-memory", "streaming")
    ]
