"""A step over chunks, and the passes that serve all the steps which read the same."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import dask

from . import _core, _dask_tasks
from ._dask_bins import OpenBins
from ._dask_layers import Blocks, Chunks, Job, Placed, chain, each, each_after, tree
from ._dask_shuffles import require_one_order
from ._dask_tasks import Work
from ._dask_values import UNCUT, Reads, Use, Value, is_unknown, made_whole, unify
from ._lazy import LazyKeys

#: How many partial results a merge takes, unless `split_every` is set. A further level
#: costs a round trip, but nearly so many wait on each, and those of bins are large.
_FAN_IN, _FAN_IN_OF_BINS = 8, 4


class Stage:
    """A call of a step, with its operands cut alike, and as its order class allows."""

    def __init__(
        self,
        call: _core.StepCall,
        values: Mapping[int, Value],
        shape: Sequence[int],
        open_keys: Mapping[int, tuple[LazyKeys, int]],
    ) -> None:
        """`shape` is that of the results. `open_keys` has, for the place of a number of
        bins that is yet to be found, its keys and their place among the inputs."""
        self.call, self.open_keys = call, open_keys
        self.reduced, self.order = call.reduced_dims, call.step.order
        space = range(max((rank for _, rank in call.inputs), default=0))
        self._first_bins = self.reduced[0] if self.reduced else len(space)
        # Bins and reduced dims that are kept exclude one another.
        num_kept = len(space) - (0 if call.keepdims else len(self.reduced))
        self.num_bins = len(shape) - num_kept - bool(call.best)
        self._result_dims = self._find_result_dims(space)

        outputs = self._result_dims[: len(shape) - bool(call.best)]
        inputs = [Use.broadcast(values[x], rank, space) for x, rank in call.inputs]
        inits = [Use.broadcast(values[x], rank, outputs) for x, rank in call.inits]
        require_one_order(
            [
                value.source.blocks
                for value, *_ in inputs
                if value.source and any(map(is_unknown, value.chunks))
            ]
        )
        self.chunks = self._allowed(unify(inputs + inits, len(space)), inputs)
        self.inputs = [use.cut(self.chunks) for use in inputs]
        self.inits = [use.cut(self.chunks) for use in inits]
        self.scalars = [Use(values[x], ()) for x in call.scalars]

        extents: list[float] = list(shape)
        for scalar, (keys, _) in open_keys.items():
            extents[self._dim_of(scalar)] = math.nan if keys.size is None else keys.size
        self.result_chunks = tuple(
            (extent,) if dim == UNCUT else self.chunks[dim]
            for dim, extent in zip(self._result_dims, extents, strict=True)
        )

    @property
    def grid(self) -> tuple[int, ...]:
        return tuple(map(len, self.chunks))

    def joins(self, other: Stage, are_related: bool) -> bool:
        """Whether one task should run both, so that their chunks are not kept."""
        if (self.grid, self.reduced) != (other.grid, other.reduced):
            return False
        return are_related or not self._layers().isdisjoint(other._layers())

    def work(self, reads: Reads, *, inputs: bool, inits: bool) -> Work:
        own = reads.add(self.inputs if inputs else ())
        open_bins = tuple(
            OpenBins(place, scalar, self._dim_of(scalar), keys.size)
            for scalar, (keys, place) in self.open_keys.items()
        )
        starts = reads.add(self.inits if inits else ())
        return Work(
            self.call.step.text, own, starts, reads.add(self.scalars), open_bins
        )

    def place(self, blocks: Blocks) -> Placed:
        """The output of its pass, along the dims of its results."""
        pairs = enumerate(self._result_dims)
        return Placed(blocks, tuple(own for own, dim in pairs if dim != UNCUT))

    def _find_result_dims(self, space: range) -> list[int]:
        """The dim of the space that each of theirs runs along."""
        dims = [UNCUT if dim in self.reduced else dim for dim in space]
        if not self.call.keepdims:
            dims = [dim for dim in dims if dim != UNCUT]
        dims[self._first_bins : self._first_bins] = [UNCUT] * self.num_bins
        return dims + [UNCUT] * bool(self.call.best)

    def _allowed(self, chunks: Chunks, inputs: Sequence[Use]) -> Chunks:
        whole = set() if self.order == "commutative" else set(self.reduced[1:])
        for _, place in self.open_keys.values():
            # Every block of a result must find the same bins.
            whole |= set(inputs[place].dims) - set(self.reduced)
        if all(len(chunks[dim]) == 1 for dim in whole):
            return chunks
        width = max(use.value.dtype.itemsize for use in inputs)
        return made_whole(chunks, whole, self.reduced[:1], width)

    def _dim_of(self, scalar: int) -> int:
        return self._first_bins + scalar - (len(self.scalars) - self.call.num_sizes)

    def _layers(self) -> set[str]:
        """Those that its chunks come from."""
        sources = [use.value.source for use in self.inputs]
        graphs = [x.blocks.graph for x in sources if x and x.blocks.grid]
        return {name for graph in graphs for name in graph.layers}


def run_pass(stages: Sequence[Stage]) -> Blocks:
    """A block of outputs for each chunk of the kept dims."""
    first = stages[0]
    grid, reduced = dict(enumerate(first.grid)), first.reduced

    def job(function: Callable[..., Any], *, inputs: bool, inits: bool) -> Job:
        reads = Reads()
        works = tuple(x.work(reads, inputs=inputs, inits=inits) for x in stages)
        return Job(function, (works,), reads.blocks)

    if all(grid[dim] == 1 for dim in reduced):
        kept = {dim: count for dim, count in grid.items() if dim not in reduced}
        return each(job(_dask_tasks.run, inputs=True, inits=True), kept)
    finish = job(_dask_tasks.finish, inputs=False, inits=True)
    if any(stage.order == "fold" for stage in stages):
        resume = job(_dask_tasks.resume, inputs=True, inits=True)
        return chain(first.grid, reduced, resume, finish)
    reduce = job(_dask_tasks.reduce, inputs=True, inits=False)
    # Bins that wait for a lazy number, such as a range, likely follow a pass over the
    # same chunks.
    numbers = [blocks for blocks in reduce.sources() if not blocks.grid]
    has_bins = any(stage.num_bins for stage in stages)
    is_second = numbers and has_bins
    partials = each_after(reduce, grid, numbers) if is_second else each(reduce, grid)
    merge = job(_dask_tasks.merge, inputs=False, inits=False)
    return tree(partials, reduced, _fan_in(has_bins), merge, finish)


def _fan_in(has_bins: bool) -> int:
    default = _FAN_IN_OF_BINS if has_bins else _FAN_IN
    setting = dask.config.get("split_every", None) or default
    count = math.prod(setting.values()) if isinstance(setting, dict) else setting
    return max(int(count), 2)
