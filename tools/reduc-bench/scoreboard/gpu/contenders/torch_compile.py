"""PyTorch's spellings through torch.compile, specialised to the case's shape."""

import torch

from ...arrays import Buffers
from ...bins.cases import BinnedCase
from ...contenders import Contender, compiled
from ...contenders.torch import names, spellings
from ...contenders.torch_compile import fresh_compiler
from ...dims.cases import Case
from . import forward, queued
from .torch import Scatter, columns, to_host

VERSION = str(torch.__version__)


def over_dims(case: Case, buffers: Buffers) -> list[Contender]:
    scope, compiler = names(*forward(case, buffers)), fresh_compiler()
    found = (compiled(text, scope, buffers, compiler) for text in spellings(case))
    return queued(found, to_host)


def into_bins(case: BinnedCase, buffers: Buffers) -> list[Contender]:
    return queued(Scatter(case).contenders(columns(buffers), fresh_compiler()), to_host)
