import numbagg

from ..cases import Case
from ..inputs import Buffers, numpy_operands
from . import Contender, eager, spell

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


def contenders(case: Case, buffers: Buffers) -> list[Contender]:
    if case.dtype.name not in _DTYPES:
        return []
    names = {"numbagg": numbagg, **numpy_operands(case, buffers)}
    return [eager(spelling, names) for spelling in spell(_SPELLINGS, case)]
