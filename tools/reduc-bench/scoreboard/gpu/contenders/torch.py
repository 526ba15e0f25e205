"""PyTorch, eager."""

from typing import Any

import torch

from ...arrays import Buffers
from ...bins.cases import BinnedCase
from ...contenders import Contender, eager
from ...contenders.torch import names, spellings
from ...dims.cases import Case
from . import forward, queued
from .scatter import Scatterer, only_adds

VERSION = str(torch.__version__)


class Scatter(Scatterer):
    xp = torch

    def cast(self, array: Any, dtype: Any) -> Any:
        return array.to(dtype)

    def row_numbers(self, column: Any) -> Any:
        return torch.arange(len(column), dtype=torch.int32, device=column.device)

    def locate(self, x: Any, y: Any) -> tuple[Any, Any]:
        keys, taken = super().locate(x, y)
        return keys.long(), taken  # Once, rather than for each scatter.

    def scatter(
        self, how: str, start: float, size: int, keys: Any, terms: Any, taken: Any
    ) -> Any:
        # One spare bin for the rows that are not taken would serialise them.
        bins, terms = terms.new_full((size,), start), terms.where(taken, start)
        if how == "add":
            return bins.scatter_add_(0, keys.long(), terms)
        return bins.scatter_reduce_(0, keys.long(), terms, f"a{how}")


class _Bincount(Scatter):
    """It adds in shared memory where the bins fit there."""

    def scatter(
        self, how: str, start: float, size: int, keys: Any, terms: Any, taken: Any
    ) -> Any:
        return keys.bincount(terms.where(taken, 0), size)


def to_host(tensor: Any) -> Any:
    return tensor.cpu().numpy()


def columns(buffers: Buffers) -> dict[str, Any]:
    tensors = {name: torch.from_dlpack(buffer) for name, buffer in buffers.items()}
    # It would take narrow keys for a mask, or refuse them.
    return {name: t.long() if name == "keys" else t for name, t in tensors.items()}


def over_dims(case: Case, buffers: Buffers) -> list[Contender]:
    scope = names(*forward(case, buffers))
    return queued((eager(text, scope) for text in spellings(case)), to_host)


def into_bins(case: BinnedCase, buffers: Buffers) -> list[Contender]:
    ways = [Scatter, _Bincount] if only_adds(case) else [Scatter]
    tensors = columns(buffers)
    return queued((c for way in ways for c in way(case).contenders(tensors)), to_host)
