from typing import Any

import numpy as np
import reduc

from ..arrays import Buffers
from ..bins.cases import BinnedCase, Groups
from ..dims.cases import IFELSE, MASKED, N_FORMS, NAN_FORMS, PLAIN, Case
from ..dims.inputs import numpy_operands
from . import Contender, compiled, eager, spell

_CALLS = {
    **{name: ["reduc.{operation}(x, {axis})"] for name in PLAIN + NAN_FORMS},
    **{name: ["reduc.{reducer}(x, {axis})"] for name in MASKED},
    **{name: ["reduc.ifelse(c, x, y)"] for name in IFELSE},
    "logsumexp": ["reduc.logsumexp(x, axis={axis})"],
    **{
        name: ["reduc.reduce(reduc.agg.{operation}(x, n={n}), axis={axis})"]
        for name in N_FORMS
    },
    "mapreduce(abs,maximum)": [
        (
            "reduc.mapreduce(lambda v: abs(v), lambda p, q: np.maximum(p, q), x,"
            " axis={axis})"
        )
    ],
}
_TRACED = {
    "sum(x*x)": ["reduc.sum(x * x, axis={axis})"],
    "max(abs(x-y))": ["reduc.max(abs(x - y), axis={axis})"],
    "sum(ifelse(y>0,x*w,0))": ["reduc.sum(reduc.ifelse(y > 0, x * w, 0), axis={axis})"],
    "min,max,mean,var": [
        (
            "(reduc.min(x, axis={axis}), reduc.max(x, axis={axis}),"
            " reduc.mean(x, axis={axis}), reduc.var(x, axis={axis}))"
        )
    ],
}


def over_dims(case: Case, buffers: Buffers) -> list[Contender]:
    return on_operands(case, numpy_operands(case, buffers))


def on_operands(case: Case, operands: dict[str, Any]) -> list[Contender]:
    names = {"reduc": reduc, "np": np, **operands}
    return [eager(spelling, names) for spelling in spell(_CALLS, case)] + [
        compiled(spelling, names, operands, reduc.jit)
        for spelling in spell(_TRACED, case)
    ]


def into_bins(case: BinnedCase, buffers: Buffers) -> list[Contender]:
    by = "agg.by({codes}, {reducer}, size={size})"
    calls = [reducer.spell("agg", "{}", by) for reducer in case.reducers]
    reducers = f"({', '.join(calls)})" if len(calls) > 1 else calls[0]
    bins = case.bins
    if isinstance(bins, Groups):
        spelling = f"reduc.groupby(keys, {reducers}, size={bins.size})"
    else:
        axes = (f"{a}_range={bins.range}, {a}_scale='{bins.scale}'" for a in "xy")
        canvas = f"width={bins.width}, height={bins.height}, {', '.join(axes)}"
        spelling = f"reduc.points(x, y, {reducers}, {canvas})"
    return [eager(spelling, {"reduc": reduc, "agg": reduc.agg, **buffers})]
