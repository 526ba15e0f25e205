import numbagg

from ..arrays import Buffers
from ..bins.cases import BinnedCase, Groups
from ..dims.cases import Case
from ..dims.inputs import numpy_operands
from . import Contender, eager, groups_first, spell, spell_reducers

VERSION: str = numbagg.__version__

_DTYPES = ("int32", "int64", "float32", "float64")
_SPELLINGS = {
    f"nan{reducer}": [f"numbagg.{{operation}}(x, {arguments})"]
    for reducers, arguments in [
        (("sum", "mean", "min", "max"), "axis={axis}"),
        (("var", "std"), "axis={axis}, ddof=0"),
        (("argmin", "argmax"), "axis={dim_or_none}"),
    ]
    for reducer in reducers
}
_GROUPED = {
    reducer: f"numbagg.group_nan{function}({operands}, axis=0, num_labels=size)"
    for reducer, function, operands in [
        *((r, r, "v, keys") for r in ("sum", "mean", "first", "last", "min", "max")),
        *((r, r, "v, keys, ddof=0") for r in ("var", "std")),
        *((f"where({r})", f"arg{r}", "v, keys") for r in ("min", "max")),
        ("count", "count", "keys, keys"),
    ]
}


def over_dims(case: Case, buffers: Buffers) -> list[Contender]:
    if case.dtype.name not in _DTYPES:
        return []
    names = {"numbagg": numbagg, **numpy_operands(case, buffers)}
    return [eager(spelling, names) for spelling in spell(_SPELLINGS, case)]


def into_bins(case: BinnedCase, buffers: Buffers) -> list[Contender]:
    calls = spell_reducers(_GROUPED, case)
    if not isinstance(case.bins, Groups) or not calls:
        return []
    names = {"numbagg": numbagg, "size": case.bins.size, **buffers}
    return [eager(calls, names, groups_first)]
