"""NumPy, and numpy.ma for masked cases. Methods cost less a call than functions."""

import numpy as np

from ..cases import IFELSE, MASKED, NAN_FORMS, PLAIN, Case
from ..inputs import Buffers, numpy_operands
from . import Contender, eager, spell

VERSION = np.__version__

_SPELLINGS = {
    **{name: ["x.{reducer}({axis})"] for name in PLAIN + MASKED},
    **{name: ["np.{operation}(x, {axis})"] for name in (*NAN_FORMS, "count_nonzero")},
    **{
        name: ["x.{reducer}({dim_or_none})"]
        for name in ("argmin", "argmax", "masked argmax")
    },
    "nanargmin": ["np.nanargmin(x, {dim_or_none})"],
    "nanargmax": ["np.nanargmax(x, {dim_or_none})"],
    **{name: ["np.where(c, x, y)"] for name in IFELSE},
    "sum(x*x)": [
        "np.einsum(x, {every_dim}, x, {every_dim}, {kept})",
        "np.vecdot(x, x, axis={dim})",
    ],
    "max(abs(x-y))": ["abs(x - y).max({axis})"],
    "sum(ifelse(y>0,x*w,0))": ["np.where(y > 0, x * w, 0).sum({axis})"],
    "min,max,mean,var": ["x.min({axis}), x.max({axis}), x.mean({axis}), x.var({axis})"],
    "logsumexp": [
        "np.log(np.exp(x - (top := x.max({dims}, keepdims=True))).sum({dims}))"
        " + top.squeeze({dims})"
    ],
    "max_n(3)": [
        "np.sort(np.partition(np.moveaxis(x, {dim}, -1), -3)[..., -3:])[..., ::-1]"
    ],
}


def contenders(case: Case, buffers: Buffers) -> list[Contender]:
    names = {"np": np, **numpy_operands(case, buffers)}
    spellings = spell(_SPELLINGS, case, every_dim=tuple(range(case.rank)))
    return [eager(spelling, names) for spelling in spellings]
