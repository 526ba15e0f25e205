"""PyTorch's spellings through torch.compile, specialised to the case's shape."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch._inductor.cpu_vec_isa import pick_vec_isa

from ..arrays import Buffers
from ..dims.cases import Case
from ..dims.inputs import with_forward_steps
from . import Contender, compiled
from .torch import names, spellings

VERSION = str(torch.__version__)


def fresh_compiler() -> Callable[[Any], Any]:
    # A fresh start keeps dynamo from its limit on recompiling, and with fullgraph,
    # whatever would fall back to eager raises instead.
    torch.compiler.reset()
    return partial(torch.compile, fullgraph=True, dynamic=False)


def over_dims(case: Case, buffers: Buffers) -> list[Contender]:
    # Where its probe fails to compile or load, it silently emits scalar code.
    if not pick_vec_isa():
        raise RuntimeError("torch.compile cannot build vector code on this machine")
    scope, compiler = names(*with_forward_steps(case, buffers)), fresh_compiler()
    return [compiled(text, scope, buffers, compiler) for text in spellings(case)]
