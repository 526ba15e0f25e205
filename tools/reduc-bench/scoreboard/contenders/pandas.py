"""pandas, with categorical keys, which spare it the hashing."""

from typing import Any

import pandas as pd

from ..arrays import Array, Buffers
from ..bins.cases import BinnedCase, Groups
from . import Contender, eager, spell_reducers

VERSION: str = pd.__version__

_METHODS = {
    **{name: f"{name}()" for name in ("sum", "mean", "first", "last", "min", "max")},
    "count": "size()",
    "var": "var(ddof=0)",
    "std": "std(ddof=0)",
}


def into_bins(case: BinnedCase, buffers: Buffers) -> list[Contender]:
    calls = spell_reducers({r: f"groups.{m}" for r, m in _METHODS.items()}, case)
    if not isinstance(case.bins, Groups) or not calls:
        return []
    keys = _categorical(buffers["keys"], case.bins.size)
    table: Any
    values = buffers.get("v", buffers["keys"])
    if values.ndim == 1:
        table = pd.Series(values, copy=False)
    else:
        table = pd.DataFrame(values.reshape(len(values), -1), copy=False)
    shape = case.bins.shape + case.shape[1:]

    def to_arrays(results: Any) -> tuple[Array, ...]:
        return tuple(result.to_numpy().reshape(shape) for result in results[1:])

    spelling = f"(groups := table.groupby(keys, observed=False)), {calls}"
    return [eager(spelling, {"table": table, "keys": keys}, to_arrays)]


def make_frame(case: BinnedCase, buffers: Buffers) -> Any:
    categoricals = {
        reducer.codes: _categorical(buffers[reducer.codes], reducer.categories)
        for reducer in case.reducers
        if reducer.categories
    }
    return pd.DataFrame(buffers | categoricals, copy=False)


def _categorical(codes: Array, categories: int) -> Any:
    return pd.Categorical.from_codes(codes, pd.RangeIndex(categories))
