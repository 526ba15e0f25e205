"""reduc on CuPy's arrays, which can have any strides."""

import cupy

from ...arrays import Buffers
from ...bins.cases import BinnedCase
from ...contenders import Contender
from ...contenders import reduc as calls
from ...dims.cases import MASKED, Case
from . import queued


def over_dims(case: Case, buffers: Buffers) -> list[Contender]:
    if case.operation in MASKED:
        raise ValueError("CuPy has no masked arrays")
    return queued(calls.over_dims(case, buffers), cupy.asnumpy)


def into_bins(case: BinnedCase, buffers: Buffers) -> list[Contender]:
    return queued(calls.into_bins(case, buffers), cupy.asnumpy)
