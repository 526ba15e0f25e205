"""The operands of a call, as values in chunks."""

# mypy: allow-untyped-calls

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from typing import Any

import dask
import numpy as np

from . import _core, _dask_tasks
from ._core import Array, Node
from ._dask_layers import Blocks, Chunks, Placed
from ._dask_reading import Codes, Flags, Part, Values
from ._dask_shuffles import settings_for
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
                array = lazy.collection
                self._add(lazy, Blocks.of(array, array.numblocks), lazy.chunks)
            elif lazy.chunks:
                frames.setdefault(lazy.collection.npartitions, []).append(lazy)
            else:
                self._add(lazy, Blocks.of(lazy.collection, ()), ())
        for columns in frames.values():
            blocks, places = _read_together([lazy.collection for lazy in columns])
            for lazy, place in zip(columns, places):
                self._add(lazy, blocks, ((math.nan,) * blocks.grid[0],), place)

    @property
    def may_be_unrelated(self) -> bool:
        """Whether two extents that are unknown, and so look the same, may differ."""
        origins = {
            lazy.collection.name if lazy.is_array else _frame_of(lazy.collection)._name
            for lazy in self.lazies
            if any(map(is_unknown, lazy.chunks))
        }
        return len(origins) > 1

    def value_of(self, given: Array) -> Value:
        if token := _core.token_of(given):
            return self._by_token[token]
        # A copy, since the caller may change it before it is read.
        if given.device is None:
            values = _core.evaluate([Node(given)])[0].to_numpy()
            # Dask gives a square array and its transpose the same token.
            return Value.constant(np.asarray(values, order="C"))
        with Turn(self._on_gpu) as turn:
            (copy,) = _core.evaluate([Node(given)], turn.queue)
        return Value.constant(turn.deliver(copy))

    def _add(
        self, lazy: Lazy, blocks: Blocks, chunks: Chunks, column: Hashable = None
    ) -> None:
        part: Part = Values(column, lazy.dtype, lazy.is_nullable)
        if isinstance(lazy, LazyKeys) and lazy.is_categorical:
            part = Codes(column, lazy.dtype, lazy.categories)
        source = Placed(blocks, tuple(range(len(chunks))))
        array = lazy.collection if lazy.is_array else None
        values = Value(chunks, lazy.dtype, part, source, array)
        flags = values._replace(part=Flags(column, lazy.is_arrow), dtype=np.dtype(bool))
        self._by_token |= {lazy.tokens.values: values, lazy.tokens.flags: flags}


def _read_together(columns: Sequence[Any]) -> tuple[Blocks, Sequence[Hashable]]:
    """Blocks that hold them all, and the place of each in a block."""
    import dask.dataframe as dd
    from dask._collections import new_collection

    grid = (columns[0].npartitions,)
    frame, *others = {x._name: x for x in map(_frame_of, columns)}.values()
    if not others and frame.ndim == 2 and type(frame).__name__ == "FromGraph":
        # It is persisted, so its tasks are mere aliases, and there is nothing to prune.
        return Blocks.of(new_collection(frame), grid).inlined(), [
            x.name for x in columns
        ]

    # Optimised as one, they read a file once, and only these columns of it.
    partitions = dd.map_partitions(
        _dask_tasks.together,
        *columns,
        meta=(None, float),
        enforce_metadata=False,
        clear_divisions=True,
    )
    with dask.config.set(settings_for(partitions) if others else {}):
        return Blocks.of(partitions, grid), range(len(columns))


def _frame_of(column: Any) -> Any:
    """The expression that it is a column of, or else its own."""
    expr = column.expr
    return expr.frame if type(expr).__name__ == "Projection" else expr
