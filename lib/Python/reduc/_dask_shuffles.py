"""Operands whose rows come through a shuffle.

Most of Dask's shuffles leave a partition's rows in whatever order they arrive. Its
optimiser may give each operand a shuffle of its own, with only the columns that that one
needs. Their partitions then agree in size, but their rows do not line up.
"""

# mypy: allow-untyped-calls

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import dask
from dask.blockwise import Blockwise

from ._dask_layers import Blocks

_UNORDERED = "diskshuffle-", "p2pshuffle-", "hashjoinp2p-"
#: The shuffle by tasks keeps rows in order, so that any two of it agree.
_IN_ORDER = {"dataframe.shuffle.method": "tasks"}


def settings_for(together: Any) -> dict[str, str]:
    """Those under which the operands of this `map_partitions` line up."""
    if not _differ(_names_by_operand(together)):
        return {}
    with dask.config.set(_IN_ORDER):
        _refuse_if_they_differ(_names_by_operand(together))
    return _IN_ORDER


def require_one_order(sources: Sequence[Blocks]) -> None:
    """For graphs that are made already, whose rows are to be paired."""
    if len({blocks.name for blocks in sources}) > 1:
        _refuse_if_they_differ(map(_names_in, sources))


def _names_by_operand(together: Any) -> list[list[str]]:
    operands = together.optimize(fuse=False).expr.dependencies()
    return [[node._name for node in operand.walk()] for operand in operands]


def _names_in(blocks: Blocks) -> Iterable[str]:
    layers = [x for x in blocks.graph.layers.values() if not isinstance(x, Blockwise)]
    return {str(key[0]) for layer in layers for key in layer if isinstance(key, tuple)}


def _differ(lineages: Iterable[Iterable[str]]) -> bool:
    shuffles = {
        frozenset(name for name in names if name.startswith(_UNORDERED))
        for names in lineages
    }
    return len(shuffles - {frozenset()}) > 1


def _refuse_if_they_differ(lineages: Iterable[Iterable[str]]) -> None:
    if _differ(lineages):
        raise ValueError(
            "Dask would shuffle the rows of these operands apart, each into an order of "
            "its own; persist() the frame first, or set dataframe.shuffle.method to "
            "'tasks'"
        )
