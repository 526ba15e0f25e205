"""flox, on NumPy arrays and on Dask's threads with a persisted chunk for each core.

It takes rows along the last dim, so it is handed a transposed view, as xarray does.
"""

import math
from collections.abc import Callable
from typing import Any

import dask.array
import flox
import numpy as np
import pandas as pd

from ..arrays import Buffers
from ..bins.cases import BinnedCase, Groups
from . import CORES, Contender, eager, groups_first, spell_reducers

VERSION: str = flox.__version__

_chunk: Callable[..., Any] = dask.array.from_array

_SKIPPING = ("mean", "var", "std", "first", "last", "min", "max")
_ARGUMENTS = {
    **{name: f"func='nan{name}', fill_value=np.nan" for name in _SKIPPING},
    **{f"where({m})": f"func='nanarg{m}', fill_value=-1" for m in ("min", "max")},
    "sum": "func='nansum', fill_value=0",
}


def into_bins(case: BinnedCase, buffers: Buffers) -> list[Contender]:
    if not isinstance(case.bins, Groups) or not spell_reducers(_ARGUMENTS, case):
        return []

    def calls(operands: str) -> str:
        call = f"flox.groupby_reduce({operands}, expected_groups=groups, {{}})[0]"
        return spell_reducers({r: call.format(a) for r, a in _ARGUMENTS.items()}, case)

    # Naming the method spares it a search for cohorts of groups in every call.
    lazy = calls("chunks, keys, method='map-reduce'")
    spellings = [calls("v, keys"), f"dask.compute({lazy})"]
    # This engine sorts the rows unless they are sorted, and it gives no positions.
    if case.spread in ("sorted", "hot") and "nanarg" not in lazy:
        spellings.append(calls("v, keys, engine='flox'"))

    v = np.moveaxis(buffers["v"], 0, -1)
    # With further dims, cutting one of those leaves nothing to merge.
    chunk_shape = (math.ceil(v.shape[0] / CORES), *v.shape[1:])
    names = {"flox": flox, "dask": dask, "np": np, "v": v, "keys": buffers["keys"]}
    names["chunks"] = _chunk(v, chunk_shape, name=False).persist()
    names["groups"] = pd.RangeIndex(case.bins.size)
    return [eager(spelling, names, groups_first) for spelling in spellings]
