"""A call on Dask collections, as a graph of tasks.

The core takes the call apart into steps, on arrays with no memory. Here each step gets
a partial result for each chunk, a tree of merges in order, and a finish.
"""

# mypy: allow-untyped-calls

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from dask.array.utils import meta_from_array

from . import _core, _dask_tasks
from ._core import Array
from ._dask_layers import Blocks, Job, Placed, each
from ._dask_operands import Operands
from ._dask_passes import Stage, run_pass
from ._dask_reading import Output, Read
from ._dask_tasks import Work
from ._dask_values import UNCUT, Value, deliver
from ._lazy import NOMINAL_EXTENT, Lazy, LazyKeys
from ._results import Kind
from ._turn import Source


class Graph:
    """`take_apart` is given whether it may fuse. Unless the operands `are_related`, as
    those of one reduction are, extents that are unknown may differ."""

    def __init__(
        self,
        take_apart: Callable[[bool], _core.Steps],
        sources: Sequence[Source | Lazy],
        kind: Kind,
        are_related: bool,
    ) -> None:
        self._operands, self._are_related = Operands(sources), are_related
        kind = max(kind, *(lazy.kind for lazy in self._operands.lazies))
        self._kind = min(kind, Kind.MASKED)
        self._open = [
            x for x in self._operands.lazies if isinstance(x, LazyKeys) and x.is_open
        ]
        try:
            self._steps = take_apart(are_related or not self._operands.may_be_unrelated)
        except ValueError as error:
            if self._open and "the result's" in str(error):
                raise ValueError(
                    "an array as initial needs the number of bins, which is not "
                    "known until Dask reads the keys; give a size"
                ) from None
            raise _without_nominal_extents(error) from None
        self._described = self._steps.values
        self._values = {
            index: self._operands.value_of(value.given)
            for index, value in enumerate(self._described)
            if value.given is not None
        }
        pending = self._steps.calls
        while pending:
            pending = self._run_ready(pending)

    def results(self) -> list[Any]:
        checks = self._checks()
        return [self._result(*result, checks) for result in self._steps.results]

    def _checks(self) -> list[Value]:
        """A step that nothing reads is there to raise, and Dask must not cull it."""
        calls = self._steps.calls
        read = {x for call in calls for x in _operands_of(call)}
        for value, mask, _ in self._steps.results:
            read |= {value} if mask is None else {value, mask}
        return [self._values[x.results[0]] for x in calls if read.isdisjoint(x.results)]

    def _run_ready(self, calls: list[_core.StepCall]) -> list[_core.StepCall]:
        """Runs those whose operands are there, and returns the rest."""
        passes: list[list[Stage]] = []
        waiting = []
        for call in calls:
            operands = _operands_of(call)
            if not all(x in self._values for x in operands):
                waiting.append(call)
                continue
            if all(self._values[x].source is None for x in operands):
                self._run_now(call)
                continue
            shape = self._described[call.results[0]].shape
            stage = Stage(call, self._values, shape, self._open_keys(call))
            for stages in passes:
                if any(stage.joins(other, self._are_related) for other in stages):
                    stages.append(stage)
                    break
            else:
                passes.append([stage])
        for stages in passes:
            self._run(stages)
        return waiting

    def _run_now(self, call: _core.StepCall) -> None:
        """It reads nothing lazy, so no task need wait for it."""

        def reads(uses: Sequence[tuple[int, int]]) -> tuple[Read, ...]:
            pairs = [(self._values[x], rank) for x, rank in uses]
            return tuple(Read(None, x.part, rank - len(x.chunks)) for x, rank in pairs)

        scalars = reads([(x, 0) for x in call.scalars])
        work = Work(call.step.text, reads(call.inputs), reads(call.inits), scalars, ())
        (arrays,) = _dask_tasks.run([work])
        self._values.update(zip(call.results, map(Value.constant, arrays)))

    def _run(self, stages: list[Stage]) -> None:
        blocks = run_pass(stages)
        for work, stage in enumerate(stages):
            source, results = stage.place(blocks), stage.call.results
            for place, index in enumerate(results):
                dtype = _to_dtype(self._described[index].dtype)
                part = Output(work, place)
                self._values[index] = Value(stage.result_chunks, dtype, part, source)
            for place, (keys, _) in enumerate(stage.open_keys.values(), len(results)):
                part = Output(work, place)
                keys.labels = _labels(part, blocks)

    def _open_keys(self, call: _core.StepCall) -> dict[int, tuple[LazyKeys, int]]:
        stand_ins = {keys.stand_in: keys for keys in self._open}
        found = {}
        for place in range(len(call.scalars) - call.num_sizes, len(call.scalars)):
            size = self._described[call.scalars[place]].given
            if size and (keys := stand_ins.get(int(size.to_numpy()))):
                inputs = [self._described[x].given for x, _ in call.inputs]
                tokens = [given and _core.token_of(given) for given in inputs]
                found[place] = keys, tokens.index(keys.tokens.values)
        return found

    def _result(
        self, index: int, mask: int | None, unit: int | None, checks: list[Value]
    ) -> Any:
        values = [self._values[x] for x in (index, mask) if x is not None]
        if len(self._steps.results) == 1 and not self._open:
            values = self._with_last_pass_inlined(values)
        meta: Any = np.empty((0,) * len(values[0].chunks), values[0].dtype)
        if unit is not None:
            meta = meta.view(_core.as_times(Array.from_numpy(meta), unit).dtype)
        on_gpu = [lazy for lazy in self._operands.lazies if lazy.is_on_gpu]
        if on_gpu:
            meta = meta_from_array(on_gpu[0].collection, meta.ndim, meta.dtype)
        elif mask is not None or self._kind is Kind.MASKED:
            meta = _dask_tasks.with_fitting_fill(np.ma.MaskedArray(meta))
        return deliver(values, meta, unit, self._kind, checks)

    def _with_last_pass_inlined(self, values: list[Value]) -> list[Value]:
        """If they all come from one, nothing else reads it."""
        sources = [value.source for value in values if isinstance(value.part, Output)]
        names = {source and source.blocks.name for source in sources}
        if len(sources) < len(values) or len(names) > 1:
            return values
        assert sources[0]
        source = sources[0]._replace(blocks=sources[0].blocks.inlined())
        return [value._replace(source=source) for value in values]


def _operands_of(call: _core.StepCall) -> list[int]:
    return [x for x, _ in call.inputs + call.inits] + call.scalars


def _labels(part: Output, blocks: Blocks) -> Any:
    """Every block has the same, so the first will do."""
    rank = len(blocks.grid)
    first = Placed(blocks._replace(grid=(1,) * rank), tuple(range(rank)))
    job = Job(_dask_tasks.deliver_labels, (part,), [first])
    return each(job, {UNCUT: 1}).to_array(((math.nan,),), np.empty(0, object))


def _to_dtype(name: str) -> Any:
    if name != "bfloat16":
        return np.dtype(name)
    import ml_dtypes

    return np.dtype(ml_dtypes.bfloat16)


def _without_nominal_extents(error: ValueError) -> ValueError:
    def spell(number: re.Match[str]) -> str:
        count = int(number[0]) - NOMINAL_EXTENT
        return f"unknown in {count} chunks" if 0 < count < 1_000_000 else number[0]

    message = re.sub(r"\d+", spell, str(error))
    if message == str(error):
        return error
    return ValueError(
        f"{message}; a size that Dask does not know matches only another in as many "
        "chunks, so use compute_chunk_sizes(), or take the operands from one frame"
    )
