import bottleneck

from ..arrays import Buffers
from ..dims.cases import NAN_FORMS, Case
from ..dims.inputs import numpy_operands
from . import Contender, eager, spell

VERSION: str = bottleneck.__version__

# It hands every other type to NumPy.
_DTYPES = ("int32", "int64", "float32", "float64")
_SPELLINGS = {
    name: ["bn.{operation}(x, {dim_or_none})"]
    for name in NAN_FORMS
    if name != "nanprod"
} | {"sum(x*x)": ["bn.ss(x, {dim_or_none})"]}


def over_dims(case: Case, buffers: Buffers) -> list[Contender]:
    if case.dtype.name not in _DTYPES:
        return []
    names = {"bn": bottleneck, **numpy_operands(case, buffers)}
    return [eager(spelling, names) for spelling in spell(_SPELLINGS, case)]
