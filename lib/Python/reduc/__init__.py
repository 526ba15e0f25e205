"""Reductions that are compiled for the array at hand, and run at the speed of memory.

>>> import numpy as np, reduc
>>> reduc.nanmean(np.array([[1.0, np.nan], [3.0, 4.0]]), axis=0)
array([2., 4.])
"""

from importlib.util import find_spec as _find_spec

from . import _core, agg
from . import datashader as datashader
from ._accumulator import Accumulator
from ._bins import groupby, points
from ._core import cache_info, get_num_threads, set_num_threads
from ._device_array import DeviceArray
from ._expr import Expr, ifelse, ismissing, position
from ._jit import Jitted, jit
from ._numpy import (
    all,
    any,
    argmax,
    argmin,
    count_nonzero,
    logsumexp,
    max,
    mean,
    min,
    nanargmax,
    nanargmin,
    nanmax,
    nanmean,
    nanmin,
    nanprod,
    nanstd,
    nansum,
    nanvar,
    prod,
    std,
    sum,
    var,
)
from ._reduce import mapreduce, reduce

if _find_spec("threadpoolctl"):
    from . import _threadpoolctl  # noqa: F401

__version__ = _core.version
__all__ = [
    "Accumulator",
    "DeviceArray",
    "Expr",
    "Jitted",
    "agg",
    "all",
    "any",
    "argmax",
    "argmin",
    "cache_info",
    "count_nonzero",
    "get_num_threads",
    "groupby",
    "ifelse",
    "ismissing",
    "jit",
    "logsumexp",
    "mapreduce",
    "max",
    "mean",
    "min",
    "nanargmax",
    "nanargmin",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanprod",
    "nanstd",
    "nansum",
    "nanvar",
    "points",
    "position",
    "prod",
    "reduce",
    "set_num_threads",
    "std",
    "sum",
    "var",
]
