"""The values that steps pass on, as chunks, and how those are lined up."""

# mypy: allow-untyped-calls

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from dask.utils import parse_bytes

from . import _dask_tasks
from ._dask_layers import Blocks, Chunks, Job, Placed, each
from ._dask_reading import Constant, Part, Read, Values
from ._results import Kind

#: An array in memory of up to this size is copied into each task that reads it.
_MAX_INLINE_BYTES = 1024

#: Stands for a dim that a step's space lacks, such as one of bins.
UNCUT = -1

Sizes = tuple[Any, ...]


class Value(NamedTuple):
    chunks: Chunks
    dtype: Any
    part: Part
    #: What it is a part of, along its own dims. None for a constant.
    source: Placed | None = None
    #: The caller's Dask array, if those are its blocks.
    array: Any = None

    @staticmethod
    def constant(array: Any) -> Value:
        chunks = tuple((extent,) for extent in array.shape)
        return Value(chunks, array.dtype, Constant(array))

    @staticmethod
    def of(array: Any, dtype: Any, part: Part | None = None) -> Value:
        source = Placed(Blocks.of(array, array.numblocks), tuple(range(array.ndim)))
        return Value(
            array.chunks, dtype, part or Values(None, dtype, False), source, array
        )

    def cut(self, chunks: Chunks) -> Value:
        """The same, in other chunks. A dim of unknown size can only become whole."""
        if isinstance(self.part, Constant):
            array = self.part.array
            is_small = math.prod(array.shape) * self.dtype.itemsize <= _MAX_INLINE_BYTES
            if is_small and all(len(sizes) == 1 for sizes in chunks):
                return self
            return Value.of(da.from_array(array, chunks, asarray=False), self.dtype)
        if all(map(_is_same, self.chunks, chunks)):
            return self
        if self.array is not None:
            return Value.of(_rechunk(self.array, chunks), self.dtype, self.part)
        array = deliver([self], np.empty(0, self.dtype))
        return Value.of(_rechunk(array, chunks), self.dtype)


class Use(NamedTuple):
    """A value, and the dim of a step's space that each of its own runs along."""

    value: Value
    dims: tuple[int, ...]
    padding: int = 0

    @staticmethod
    def broadcast(value: Value, rank: int, dims: Sequence[int]) -> Use:
        """It is padded to `rank`, and then runs along the last of `dims`."""
        own = len(value.chunks)
        return Use(value, tuple(dims[len(dims) - rank :][:own]), rank - own)

    def sizes_on(self, dim: int) -> Sizes:
        return self.value.chunks[self.dims.index(dim)] if dim in self.dims else (1,)

    def cut(self, chunks: Chunks) -> Use:
        own = []
        for dim, sizes in zip(self.dims, self.value.chunks):
            is_whole = dim == UNCUT or sum(sizes) == 1 != sum(chunks[dim])
            own.append((sum(sizes),) if is_whole else chunks[dim])
        return self._replace(value=self.value.cut(tuple(own)))

    def placed(self) -> Placed | None:
        if (source := self.value.source) is None:
            return None
        return Placed(source.blocks, tuple(self.dims[dim] for dim in source.dims))


class Reads:
    """Collects the distinct blocks that a task reads."""

    def __init__(self) -> None:
        self.blocks: list[Placed] = []
        self._places: dict[Any, int] = {}

    def add(self, uses: Iterable[Use]) -> tuple[Read, ...]:
        return tuple(map(self._add, uses))

    def _add(self, use: Use) -> Read:
        place = None
        if placed := use.placed():
            key = placed.blocks.name, placed.dims
            place = self._places.setdefault(key, len(self.blocks))
            if place == len(self.blocks):
                self.blocks.append(placed)
        chunks = use.value.chunks
        rank = len(chunks) + use.padding
        unsized = [dim - rank for dim, sizes in enumerate(chunks) if is_unknown(sizes)]
        return Read(place, use.value.part, use.padding, tuple(unsized))


def is_unknown(sizes: Sizes) -> bool:
    return math.isnan(sum(sizes))


def unify(uses: Sequence[Use], rank: int) -> Chunks:
    """As in Dask, a dim is cut wherever one of them is."""
    return tuple(_unify([use.sizes_on(dim) for use in uses]) for dim in range(rank))


def made_whole(
    chunks: Chunks, dims: Collection[int], spare: Iterable[int], width: int
) -> Chunks:
    """With no cuts on `dims`, and enough on the `spare` ones to keep chunks of
    elements of that `width` within Dask's limit."""
    whole = [(sum(x),) if dim in dims else x for dim, x in enumerate(chunks)]
    limit = parse_bytes(dask.config.get("array.chunk-size"))
    for dim in () if any(map(is_unknown, whole)) else spare:
        others = math.prod(map(max, whole[:dim] + whole[dim + 1 :]))
        step = max(limit // max(others * width, 1), 1)
        whole[dim] = tuple(
            min(step, size - start)
            for size in whole[dim]
            for start in range(0, size or 1, step)
        )
    return tuple(whole)


def deliver(
    values: Sequence[Value],
    meta: Any,
    unit: int | None = None,
    kind: Kind = Kind.NUMPY,
    checks: Sequence[Value] = (),
) -> Any:
    """A Dask array of a value, which may be followed by its mask. It waits for `checks`."""
    dims = range(len(values[0].chunks))
    uses = [Use.broadcast(value, len(value.chunks), dims) for value in values]
    chunks, reads = unify(uses, len(dims)), Reads()
    arguments = reads.add(use.cut(chunks) for use in uses), unit, kind
    reads.add(Use(check, ()) for check in checks)
    job = Job(_dask_tasks.deliver, arguments, reads.blocks)
    return each(job, dict(enumerate(map(len, chunks)))).to_array(chunks, meta)


def _unify(cuts: Sequence[Sizes]) -> Sizes:
    first, *others = [sizes for sizes in cuts if sum(sizes) != 1] or cuts or [(1,)]
    if all(_is_same(first, sizes) for sizes in others):
        return first
    if any(map(is_unknown, (first, *others))):
        raise ValueError(
            "operands of unknown size must have the same number of chunks; use "
            "compute_chunk_sizes(), or take them from one frame"
        )
    ends = {end for sizes in (first, *others) for end in accumulate(sizes)}
    return tuple(end - start for start, end in pairwise(sorted({0} | ends))) or (0,)


def _is_same(a: Sizes, b: Sizes) -> bool:
    return a == b or len(a) == len(b) and is_unknown(a) and is_unknown(b)


def _rechunk(array: Any, chunks: Chunks) -> Any:
    if 0 in array.shape and not any(map(is_unknown, chunks)):
        # Dask would leave it as it is.
        return da.from_array(np.empty(array.shape, array.dtype), chunks)
    known = {}
    for dim, (old, new) in enumerate(zip(array.chunks, chunks)):
        if not is_unknown(old):
            known[dim] = new
        elif len(old) != len(new):
            array = _join(array, dim)
    return array.rechunk(known)


def _join(array: Any, dim: int) -> Any:
    dims = tuple(range(array.ndim))
    return da.blockwise(
        np.asanyarray,
        tuple(array.ndim if each == dim else each for each in dims),
        array,
        dims,
        new_axes={array.ndim: math.nan},
        concatenate=True,
        meta=array._meta,
    )
