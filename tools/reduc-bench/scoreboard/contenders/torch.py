"""PyTorch, eager. Its tensors share the memory that NumPy's arrays use."""

import math
from typing import Any

import torch

from ..arrays import Buffers
from ..dims.cases import IFELSE, N_FORMS, Case
from ..dims.inputs import with_forward_steps
from . import Contender, eager, spell

VERSION = str(torch.__version__)

# It can hold these types, but hardly compute with them.
_MISSING_DTYPES = ("uint16", "uint32", "uint64")
_NANVAR = "({real} - {real}.nanmean({dims}, True)).square().nanmean({dims})"
_MASKED_MEAN = "x.where(valid, 0).sum({dims}, True) / valid.sum({dims}, True)"
_SPELLINGS = {
    **{
        name: ["x.{reducer}({axis})"] for name in ("sum", "any", "all", "count_nonzero")
    },
    "prod": ["x.prod({dim})", "x.prod({dim_or_none})"],
    "min": ["x.amin({dims})"],
    "max": ["x.amax({dims})"],
    "mean": ["{real}.mean({axis})"],
    "var": ["{real}.var({dims}, correction=0)"],
    "std": ["{real}.std({dims}, correction=0)"],
    "argmin": ["{number}.argmin({dim_or_none})", "x.min({dim}).indices"],
    "argmax": ["{number}.argmax({dim_or_none})", "x.max({dim}).indices"],
    "nansum": ["x.nansum({axis})"],
    "nanmean": ["{real}.nanmean({axis})"],
    "nanvar": [_NANVAR],
    "nanstd": [_NANVAR + ".sqrt()"],
    "nanmin": ["x.nan_to_num(inf, inf, -inf).amin({dims})"],
    "nanmax": ["x.nan_to_num(-inf, inf, -inf).amax({dims})"],
    "masked sum": ["x.where(valid, 0).sum({axis})"],
    "masked mean": [f"({_MASKED_MEAN}).squeeze({{dims}})"],
    "masked var": [
        (
            f"(x - {_MASKED_MEAN}).where(valid, 0).square().sum({{dims}})"
            " / valid.sum({dims})"
        )
    ],
    "masked max": ["x.where(valid, -inf).amax({dims})"],
    "masked argmax": ["x.where(valid, -inf).argmax({dim_or_none})"],
    **{name: ["torch.where(c, x, y)"] for name in IFELSE},
    "sum(x*x)": ["(x * x).sum({axis})", "torch.linalg.vector_norm(x, 2, {axis}) ** 2"],
    "max(abs(x-y))": ["(x - y).abs().amax({dims})"],
    "sum(ifelse(y>0,x*w,0))": ["torch.where(y > 0, x * w, 0).sum({axis})"],
    "min,max,mean,var": [
        "(x.amin({dims}), x.amax({dims}), x.mean({dims}), x.var({dims}, correction=0))"
    ],
    "logsumexp": ["x.logsumexp({dims})"],
    "mapreduce(abs,maximum)": [
        "x.abs().amax({dims})",
        "torch.linalg.vector_norm(x, inf, {axis})",
        "torch.maximum(x.amax({dims}), -x.amin({dims}))",
    ],
}


def spellings(case: Case) -> list[str]:
    if case.dtype.name in _MISSING_DTYPES:
        return []
    if case.operation in N_FORMS:
        return _selections(case)
    real = "x" if case.dtype.kind == "f" else "x.double()"
    number = "x.view(torch.uint8)" if case.dtype.kind == "b" else "x"
    found = spell(_SPELLINGS, case, real=real, number=number)
    # prod alone refuses None for its dim.
    return list(dict.fromkeys(text.replace("prod(None)", "prod()") for text in found))


def _selections(case: Case) -> list[str]:
    # NaN counts as the greatest, so only a search for the least skips it.
    flip = "-" if case.operation == "max_n" and case.data == "nans" else ""
    largest = case.operation == "max_n" and not flip
    if not case.kept_dims:
        # In the buffer's order, a permuted view flattens without a copy.
        stored = tuple(map(case.order.index, range(case.rank)))
        flat = "x" if case.rank == 1 else f"x.permute({stored}).flatten()"
        return [f"{flip}torch.topk({flip}{flat}, {case.n}, 0, {largest}).values"]
    top = f"{flip}torch.topk({flip}x, {{n}}, {{dim}}, {largest}).values"
    return spell({case.operation: [top + ".movedim({dim}, -1)"]}, case)


def tensors(case: Case, buffers: Buffers) -> dict[str, Any]:
    """Of a case whose steps are all forward."""
    return {
        name: case.broadcast(torch.from_dlpack(case.stored_view(buffer)), torch)
        for name, buffer in buffers.items()
    }


def names(case: Case, buffers: Buffers) -> dict[str, Any]:
    return {"torch": torch, "inf": math.inf, **tensors(case, buffers)}


def over_dims(case: Case, buffers: Buffers) -> list[Contender]:
    scope = names(*with_forward_steps(case, buffers))
    return [eager(spelling, scope) for spelling in spellings(case)]
