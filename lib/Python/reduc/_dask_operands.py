"""The operands of a call, as values in chunks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import dask
import numpy as np

from . import _core, _dask_tasks
from ._core import Array, Node
from ._dask_layers import Blocks, Placed
from ._dask_reading import Codes, Flags, Part, Values
from ._dask_values import Value, is_unknown
from ._lazy import Lazy, LazyKeys
from ._turn import Source, Turn


class Operands:
    def __init__(self, sources: Sequence[Source | Lazy]) -> None:
        self.lazies = [source for source in sources if isinstance(source, Lazy)]
        self._on_gpu = [source for source in sources if isinstance(source, Source)]
        self._by_token: dict[int, Value] = {}
        frames: dict[int, list[Lazy]] = {}
        for lazy in {lazy.tokens: lazy for lazy in self.lazies}.values():
            if lazy.is_array:
                self._add(lazy, Value.of(lazy.collection, lazy.dtype), None)
            elif lazy.chunks:
                frames.setdefault(lazy.collection.npartitions, []).append(lazy)
            else:
                source = Placed(Blocks.of(lazy.collection, ()), ())
                self._add(lazy, Value((), lazy.dtype, np.asarray, source), None)
        for columns in frames.values():
            blocks = _read_together([lazy.collection for lazy in columns])
            chunks = ((math.nan,) * blocks.grid[0],)
            for index, lazy in enumerate(columns):
                value = Value(chunks, lazy.dtype, np.asarray, Placed(blocks, (0,)))
                self._add(lazy, value, index)

    @property
    def may_be_unrelated(self) -> bool:
        """Whether two extents that are unknown, and so look the same, may differ."""
        origins = {
            lazy.collection.name if lazy.is_array else _frame_of(lazy.collection)
            for lazy in self.lazies
            if any(map(is_unknown, lazy.chunks))
        }
        return len(origins) > 1

    def value_of(self, given: Array) -> Value:
        if token := _core.token_of(given):
            return self._by_token[token]
        # A copy, since the caller may change it before it is read.
        if given.device is None:
            return Value.constant(
                np.asarray(_core.evaluate([Node(given)])[0].to_numpy())
            )
        with Turn(self._on_gpu) as turn:
            (copy,) = _core.evaluate([Node(given)], turn.queue)
        return Value.constant(turn.deliver(copy))

    def _add(self, lazy: Lazy, value: Value, column: int | None) -> None:
        part: Part = Values(column, lazy.dtype, lazy.is_nullable)
        if isinstance(lazy, LazyKeys) and lazy.is_categorical:
            part = Codes(column, lazy.dtype, lazy.categories)
        self._by_token[lazy.tokens.values] = value._replace(part=part)
        flags = Flags(column, lazy.is_arrow)
        self._by_token[lazy.tokens.flags] = value._replace(
            part=flags, dtype=np.dtype(bool)
        )


def _read_together(columns: Sequence[Any]) -> Blocks:
    """They are optimised as one, so that a file is read once, for just these columns."""
    import dask.dataframe as dd

    partitions = dd.map_partitions(
        _dask_tasks.together,
        *columns,
        meta=(None, float),
        enforce_metadata=False,
        clear_divisions=True,
    )
    # Tuning joins the partitions of each file reader by a measure of its own.
    is_one_frame = len(set(map(_frame_of, columns))) == 1
    with dask.config.set({} if is_one_frame else {"optimization.tune.active": False}):
        return Blocks.of(partitions, (partitions.npartitions,))


def _frame_of(column: Any) -> Any:
    """The name of the frame that it is a column of, or else its own."""
    expr = column.expr
    return (expr.frame if type(expr).__name__ == "Projection" else expr)._name
