"""PyTorch's spellings through torch.compile, specialised to the case's shape."""

from functools import partial

import torch
from torch._inductor.cpu_vec_isa import pick_vec_isa

from ..arrays import Buffers
from ..dims.cases import Case
from . import Contender, compiled
from .torch import names, spellings

VERSION = str(torch.__version__)


def over_dims(case: Case, buffers: Buffers) -> list[Contender]:
    # Where its probe fails to compile or load, it silently emits scalar code.
    if not pick_vec_isa():
        raise RuntimeError("torch.compile cannot build vector code on this machine")
    # A fresh start keeps dynamo from its limit on recompiling, and with fullgraph,
    # whatever would fall back to eager raises instead.
    torch.compiler.reset()
    compiler = partial(torch.compile, fullgraph=True, dynamic=False)
    scope = names(case, buffers)
    return [compiled(text, scope, buffers, compiler) for text in spellings(case)]
