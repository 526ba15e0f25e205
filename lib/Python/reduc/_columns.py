"""Operands that have an element for each row, and are read a piece at a time."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from . import _core
from ._categories import Numbering, Recoding, as_categorical, recode
from ._core import Array
from ._frames import chunks_of, has_nulls, name_of
from ._inputs import dtype_of, in_unit, is_lazy, libraries_of, to_array
from ._results import Kind
from ._turn import Source

#: Codes that must be renumbered are copied, this many at a time. It bounds the
#: memory at 20 MiB, and is enough rows to be worth sharing between threads.
_ROWS_RECODED = 1 << 20


class Column:
    """A categorical is read as its codes if it serves as keys."""

    def __init__(self, value: Any, name: str | None, *, is_keys: bool) -> None:
        self.name = name or name_of(value)
        #: Keys run along the axis, so xarray's names for their dims are kept apart.
        self.dim_names: tuple[Hashable, ...] = ()
        if is_keys and "xarray" in libraries_of(value):
            self.dim_names, value = tuple(value.dims), value.data
        self.is_keys = is_keys
        self._value = value
        self.chunks = chunks_of(value)
        self._categorical = as_categorical(self.chunks) if is_keys else None
        #: If there are any, every chunk is copied, so that all have one type.
        self._recodings: list[Recoding] = []
        if self._categorical:
            _, self.chunks, recodings = self._categorical
            if any(recoding is not None for recoding in recodings):
                self._recodings = recodings
        #: Whether every piece has flags for its nulls, even one with none.
        self.is_nullable = len(self.chunks) > 1 and any(map(has_nulls, self.chunks))
        #: If it holds times, the dtype that every piece gets: by default, the first's.
        self.unit: str | None = None

    @property
    def categories(self) -> Any:
        return self._categorical and self._categorical.categories

    @property
    def shape(self) -> tuple[int, ...]:
        if len(self.chunks) > 1 or "pyarrow" in libraries_of(self.chunks[0]):
            return (sum(map(len, self.chunks)),)
        return tuple(np.shape(self.chunks[0]))

    @property
    def is_lazy(self) -> bool:
        if type(value := self._value) is np.ndarray:
            return False
        is_wrapped = "xarray" in libraries_of(value)
        return is_lazy(getattr(value, "data", None) if is_wrapped else value)

    @property
    def is_in_pieces(self) -> bool:
        is_long = bool(self._recodings) and len(self.chunks[0]) > _ROWS_RECODED
        return is_long or len(self.chunks) > 1

    def renumber(self, numbering: Numbering) -> None:
        assert self._categorical
        self._recodings = list(map(numbering.after, self._categorical.recodings))

    def whole(self) -> Any:
        """All of it as one operand, which is copied if it is in pieces."""
        if not self.is_in_pieces:
            return self._read(0, self.chunks[0])
        if not self._categorical:
            return self._value
        pairs = zip(self.chunks, self._recodings or self._categorical.recodings)
        return np.concatenate([recode(*pair) for pair in pairs])

    def ends(self) -> Iterator[int]:
        """The rows at which a piece of it must end."""
        yield from accumulate(map(len, self.chunks))
        if self._recodings:
            yield from range(0, self.shape[0], _ROWS_RECODED)

    def cut(self, bounds: list[int]) -> Iterator[Any]:
        """The pieces between `bounds`, which are sorted and include its own ends."""
        start = 0
        for index, chunk in enumerate(self.chunks):
            end = start + len(chunk)
            within = bounds[bisect_left(bounds, start) : bisect_right(bounds, end)]
            for first, last in pairwise(within):
                is_all = last - first == end - start
                piece = chunk if is_all else chunk[first - start : last - start]
                yield self._read(index, piece)
            start = end

    def view(self, piece: Any) -> tuple[Array, Kind]:
        try:
            array, kind = to_array(piece)
            if array.is_time:
                found = dtype_of(piece).name
                self.unit = self.unit or found
                array = array if found == self.unit else in_unit(array, self.unit)
        except TypeError as error:
            raise self.explain(error) from None
        if not isinstance(kind, Kind):
            if not isinstance(kind, Source):
                raise TypeError("an Accumulator takes chunks in memory, not Dask's")
            raise ValueError(  # noqa: TRY004
                "rows that come in chunks, as an Accumulator's do, are reduced on the "
                f"CPU, but an array is on cuda:{kind.device}"
            )
        needs_flags = self.is_nullable and not self._recodings
        return array.nullable() if needs_flags else array, kind

    def explain(self, error: TypeError) -> TypeError:
        """Why its type was refused, with its name."""
        where = f"in the column {self.name!r}, " if self.name else ""
        hint = "; keys are integers, booleans or categorical" if self.is_keys else ""
        return TypeError(f"{where}{error}{hint}")

    def _read(self, index: int, piece: Any) -> Any:
        return recode(piece, self._recodings[index]) if self._recodings else piece


def feed(accumulator: _core.Accumulator, columns: list[Column]) -> Kind:
    """Updates it with all their rows. Returns the kind of results that they ask for."""
    kind = Kind.NUMPY
    for pieces in _in_step(columns):
        arrays, kinds = zip(*map(Column.view, columns, pieces))
        accumulator.update(arrays)
        kind = max(kind, *kinds)
    return kind


def _in_step(columns: list[Column]) -> Iterator[tuple[Any, ...]]:
    """Cuts every column wherever one of them must be cut."""
    if any(column.is_in_pieces for column in columns):
        lengths = [column.shape[:1] for column in columns]
        if len(set(lengths)) > 1:
            shapes = ", ".join(str(column.shape) for column in columns)
            raise ValueError(f"the columns differ in their number of rows: {shapes}")
        if lengths[0] != (0,):
            bounds = sorted({0}.union(*(column.ends() for column in columns)))
            return zip(*(column.cut(bounds) for column in columns))
    return iter([tuple(column.whole() for column in columns)])
