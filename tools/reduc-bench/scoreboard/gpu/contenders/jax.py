"""JAX under jit."""

from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ...arrays import Buffers
from ...bins.cases import BinnedCase
from ...contenders import Contender, spell
from ...contenders.jax import jitted, spellings
from ...dims.cases import Case
from . import forward, queued
from .scatter import Scatterer

VERSION: str = jax.__version__

# Positions of 32 bits, as it has unless 64-bit types are switched on.
_NARROW = {
    name: ["jax.lax.{reducer}(x, {dim}, jnp.int32)"] for name in ("argmin", "argmax")
}


class _IndexedUpdate(Scatterer):
    xp = jnp

    def scatter(
        self, how: str, start: float, size: int, keys: Any, terms: Any, taken: Any
    ) -> Any:
        # A row whose key is out of bounds costs no update.
        keys = jnp.where(taken, keys.astype(jnp.int32), size)
        bins = jnp.full(size, start, terms.dtype)
        return getattr(bins.at[keys], how)(terms, mode="drop")


def over_dims(case: Case, buffers: Buffers) -> list[Contender]:
    case, buffers = forward(case, buffers)
    texts = spellings(case) + spell(_NARROW, case)
    return _queued(jitted(texts, case, _arrays(buffers)))


def into_bins(case: BinnedCase, buffers: Buffers) -> list[Contender]:
    return _queued(_IndexedUpdate(case).contenders(_arrays(buffers), jax.jit))


def _arrays(buffers: Buffers) -> dict[str, jax.Array]:
    return {name: jnp.from_dlpack(buffer) for name, buffer in buffers.items()}


def _queued(contenders: list[Contender]) -> list[Contender]:
    """JAX may launch from another thread, so only a result shows that it is done."""

    def awaiting_last(contender: Contender) -> Contender:
        def time_calls(calls: int) -> float:
            seconds = contender.time_calls(calls - 1)
            jax.block_until_ready(contender.compute())
            return seconds

        return replace(contender, time_calls=time_calls)

    return queued(map(awaiting_last, contenders), np.asarray)
