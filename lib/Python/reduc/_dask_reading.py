"""How a task gets a step's operands from the blocks that Dask hands it."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._categories import as_categorical, to_list
from ._core import Array
from ._frames import chunks_of
from ._inputs import copy_of, libraries_of, to_array
from ._turn import Source


class Constant(NamedTuple):
    array: Any

    def __call__(self, block: Any) -> Any:
        return self.array


class Output(NamedTuple):
    """One of the results of one of the steps that made the block."""

    work: int
    result: int

    def __call__(self, block: Any) -> Any:
        return block[self.work][self.result]


class Values(NamedTuple):
    """An operand's elements. `column` is its place, if the block holds several."""

    column: Hashable
    dtype: Any
    is_nullable: bool

    def __call__(self, block: Any) -> Any:
        chunk = _pick(block, self.column)
        if chunk is np.ma.masked and self.is_nullable:
            return np.zeros((), self.dtype)
        if not self.is_nullable and (flags := missing_in(chunk)) is not None:
            if flags.any():
                raise ValueError(
                    "a chunk has missing elements, but the meta of its Dask collection "
                    "is neither masked nor nullable"
                )
        dtype = getattr(chunk, "dtype", None)
        if isinstance(dtype, np.dtype) and dtype == self.dtype:
            return chunk
        if 0 in np.shape(chunk):  # Dask and pandas give these any type.
            return np.empty(chunk.shape, self.dtype)
        if hasattr(dtype, "pyarrow_dtype") and len(chunks_of(chunk)) > 1:
            # Arrow joins them on this thread alone.
            joined = chunk.array.__arrow_array__().combine_chunks()
            chunk = type(chunk)(type(chunk.array)(joined))
        return self._conform(chunk, to_array(chunk)[0])

    def _conform(self, chunk: Any, array: Array) -> Any:
        if array.dtype == self.dtype:
            return chunk
        values = copy_of(array) if array.device is None else chunk
        # pandas widens a type for the sake of a NaN, which loses nothing.
        is_float = array.dtype.kind == self.dtype.kind == "f" and array.device is None
        if not (
            np.can_cast(array.dtype, self.dtype) or is_float and self._holds(values)
        ):
            raise TypeError(
                f"a chunk holds {array.dtype}, but the meta of its Dask collection "
                f"says {self.dtype}"
            )
        return values.astype(self.dtype)

    def _holds(self, floats: Any) -> bool:
        with np.errstate(over="ignore"):
            return np.array_equal(floats.astype(self.dtype), floats, equal_nan=True)


class Flags(NamedTuple):
    """Whether each element is missing, or else whether it is valid."""

    column: Hashable
    is_validity: bool

    def __call__(self, block: Any) -> Any:
        chunk = _pick(block, self.column)
        if (missing := missing_in(chunk)) is None:
            return np.broadcast_to(self.is_validity, np.shape(chunk))
        return ~missing if self.is_validity else missing


class Codes(NamedTuple):
    """A categorical's, for these `categories`, or for its own if there are none."""

    column: Hashable
    dtype: Any
    categories: Any

    def __call__(self, block: Any) -> Any:
        own, codes = _split(_pick(block, self.column))
        if self.categories is not None and not own.equals(self.categories):
            places = self.categories.get_indexer(own)
            if len(codes) and (places < 0).any():
                raise ValueError(
                    f"a partition has the category {own[places < 0][0]!r}, which the "
                    "meta of its Dask frame lacks; use .cat.as_unknown()"
                )
            return np.append(places, -1).astype(self.dtype).take(codes)
        return codes.astype(self.dtype, copy=False)

    def labels(self, block: Any) -> Any:
        return _split(_pick(block, self.column))[0]


#: From a block to an array of any library. Each is a tuple, which Dask can tokenise.
Part = Constant | Output | Values | Flags | Codes


class Read(NamedTuple):
    """A part of one of a task's blocks, with dims of extent 1 added at its end."""

    block: int | None
    part: Part
    padding: int = 0
    #: Its dims of unknown size, counted from the end.
    unsized: tuple[int, ...] = ()


class Reader:
    """Views arrays, and notes those that are on a GPU."""

    def __init__(self, blocks: Sequence[Any]) -> None:
        self.blocks = blocks
        self.sources: list[Source] = []

    def chunk(self, read: Read) -> Any:
        return read.part(None if read.block is None else self.blocks[read.block])

    def view(self, chunk: Any) -> Array:
        array, origin = to_array(chunk)
        if isinstance(origin, Source):
            self.sources.append(origin)
        return array

    def read(self, reads: Sequence[Read]) -> list[Array]:
        arrays = [self._padded(self.chunk(read), read.padding) for read in reads]
        extents: dict[int, int] = {}
        for read, array in zip(reads, arrays):
            for dim in read.unsized:
                # One of 1 would broadcast, though the whole operand does not.
                if extents.setdefault(dim, array.shape[dim]) != array.shape[dim]:
                    raise ValueError(
                        "operands of unknown size must be cut alike, but their chunks "
                        f"have the extents {extents[dim]} and {array.shape[dim]}"
                    )
        return arrays

    def _padded(self, chunk: Any, padding: int) -> Array:
        array = self.view(chunk)
        if padding == 0:
            return array
        shape = array.shape + [1] * padding
        if (device := array.device) is None:
            values = chunk if isinstance(chunk, np.ndarray) else copy_of(array)
            return Array.from_numpy(np.asarray(values).reshape(shape))
        layout = array.dtype, shape, array.strides + [0] * padding
        return Array.on_device(device, array.address, *layout, False, chunk)


def _pick(block: Any, column: Hashable) -> Any:
    return block if column is None else block[column]


def missing_in(chunk: Any) -> Any:
    """None if it has no flags."""
    if isinstance(chunk, np.ma.MaskedArray):
        return None if chunk.mask is np.ma.nomask else chunk.mask
    if "pandas" not in libraries_of(chunk) or not hasattr(chunk, "array"):
        return None
    column = chunk.array
    if hasattr(column.dtype, "pyarrow_dtype"):
        arrow = column.__arrow_array__()
        return np.asarray(arrow.is_null()) if arrow.null_count else None
    return getattr(column, "_mask", None)


def _split(column: Any) -> tuple[Any, Any]:
    """Its categories as a pandas index, and its codes."""
    if column.dtype.name == "category":
        return column.array.categories, column.array.codes
    if not (categorical := as_categorical(chunks_of(column))):
        return _split(column.astype("category"))
    import pandas as pd

    pieces = []
    for indices, recoding in zip(categorical.codes, categorical.recodings):
        codes = np.asarray(indices.cast("int32").fill_null(-1))
        pieces.append(codes if recoding is None else recoding.take(codes))
    return pd.Index(to_list(categorical.categories)), np.concatenate(pieces)
