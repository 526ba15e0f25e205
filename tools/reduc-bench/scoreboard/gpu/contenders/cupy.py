"""CuPy, with NumPy's spellings, and with `cupy.fuse` where that applies."""

from typing import Any

import cupy

from ...arrays import Buffers
from ...bins.cases import BinnedCase
from ...contenders import Contender, compiled, eager, numpy, spell
from ...dims.cases import Case
from ...dims.inputs import numpy_operands
from . import queued
from .scatter import Scatterer

VERSION: str = cupy.__version__

_SPELLINGS = numpy.SPELLINGS | {
    "sum(x*x)": ["(x * x).sum({axis})"],
}
_FUSED = {
    "sum(x*x)": ["np.sum(x * x, {axis})"],
    "max(abs(x-y))": ["np.max(np.abs(x - y), {axis})"],
    "sum(ifelse(y>0,x*w,0))": ["np.sum(np.where(y > 0, x * w, 0), {axis})"],
    "mapreduce(abs,maximum)": ["np.max(np.abs(x), {axis})"],
}
_UFUNCS = {"add": cupy.add, "min": cupy.minimum, "max": cupy.maximum}


class _UfuncAt(Scatterer):
    xp = cupy

    def __init__(self, case: BinnedCase) -> None:
        super().__init__(case)
        self._fused_locate = cupy.fuse(super().locate)

    def locate(self, x: Any, y: Any) -> Any:
        return self._fused_locate(x, y)

    def scatter(
        self, how: str, start: float, size: int, keys: Any, terms: Any, taken: Any
    ) -> Any:
        bins = cupy.full(size, start, terms.dtype)
        _UFUNCS[how].at(bins, keys, cupy.where(taken, terms, start))
        return bins


def over_dims(case: Case, buffers: Buffers) -> list[Contender]:
    names = {"np": cupy, **numpy_operands(case, buffers)}
    # Its partition selects the least elements, but sorts all to find the greatest.
    texts = spell(_SPELLINGS, case) + numpy.selections(case, from_the_top=False)
    found = [eager(text, names) for text in texts]
    found += [compiled(text, names, buffers, cupy.fuse) for text in spell(_FUSED, case)]
    return queued(found, cupy.asnumpy)


def into_bins(case: BinnedCase, buffers: Buffers) -> list[Contender]:
    return queued(_UfuncAt(case).contenders(buffers), cupy.asnumpy)
