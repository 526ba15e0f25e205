"""reduc on PyTorch's tensors, where the cost of a call is what is measured."""

import reduc

from ...arrays import Buffers
from ...bins.cases import BinnedCase
from ...contenders import Contender
from ...contenders.reduc import on_operands
from ...contenders.torch import tensors
from ...dims.cases import Case
from ...measure import CALL_COST_BYTES
from . import forward, queued
from .torch import to_host

VERSION: str = reduc.__version__


def over_dims(case: Case, buffers: Buffers) -> list[Contender]:
    if buffers["x"].nbytes > CALL_COST_BYTES:
        return []
    return queued(on_operands(case, tensors(*forward(case, buffers))), to_host)


def into_bins(case: BinnedCase, buffers: Buffers) -> list[Contender]:
    return []
