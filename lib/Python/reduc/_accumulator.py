"""Reductions that are given their rows a chunk at a time."""

from __future__ import annotations

import operator
from _thread import RLock  # Importing threading would take a millisecond.
from collections.abc import Callable
from typing import Any

from . import _core, _tree
from ._columns import Column, feed
from ._frames import column_named, may_have_nulls
from ._parameters import Input, trace_parameters
from ._results import Kind, to_result

#: For each input that serves as keys and has been seen, the labels of its codes so far,
#: or None if it is not categorical.
_Labels = dict[int, list[Any] | None]


class Accumulator:
    """A function that reduces or bins rows, and what it has made of those so far.

    Each of the function's parameters is an array with rows along dim 0, or a frame that
    it takes columns of. It is traced once, here. However the rows are cut into chunks,
    the result is that of one call on them all.

    >>> spread = reduc.Accumulator(lambda rows: reduc.var(rows, axis=0))
    >>> spread.update([[1.0, 5.0]])
    >>> spread.update([[3.0, 5.0]])
    >>> spread.result()
    array([1., 0.])
    >>> sums = reduc.Accumulator(lambda t: reduc.groupby("k", agg.sum("v"), 3, data=t))
    >>> sums.update({"k": [2, 0, 2], "v": [1, 2, 3]})
    >>> sums.result()
    array([2, 0, 4])
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        traced = trace_parameters(function)
        self._parameters, self._inputs, self._outline, self._core = traced
        self._kind = Kind.NUMPY
        self._labels: _Labels = {}
        self._lock = RLock()

    @property
    def rows(self) -> int:
        """How many it has been given, the dropped ones included."""
        return self._core.rows

    @property
    def categories(self) -> dict[str, list[Any]]:
        """The labels of the bins, for each categorical column or parameter.

        They are those of the first chunk, followed by new ones as they come.
        """
        return {
            self._name_of(self._inputs[index]): list(labels)
            for index, labels in self._labels.items()
            if labels is not None
        }

    def update(self, *chunks: Any) -> None:
        """Adds rows, with a chunk for each parameter. If it fails, nothing changes."""
        if len(chunks) != len(self._parameters):
            raise TypeError(
                f"update takes a chunk for each of ({', '.join(self._parameters)}), "
                f"but was given {len(chunks)}"
            )
        columns = [_to_column(read, chunks[read.parameter]) for read in self._inputs]
        with self._lock:
            labels = {
                index: self._renumber(index, column)
                for index, column in enumerate(columns)
                if column.is_keys
            }
            # A later piece may fail, when the earlier ones have been added.
            is_in_pieces = any(column.is_in_pieces for column in columns)
            core = self._core.copy() if is_in_pieces else self._core
            kind = max(self._kind, feed(core, columns))
            self._core, self._kind, self._labels = core, kind, labels

    def merge(self, later: Accumulator) -> None:
        """Adds the rows of another with the same function, as coming after its own."""
        if not isinstance(later, Accumulator):
            raise TypeError(f"merge takes an Accumulator, not a {type(later).__name__}")
        if (later._inputs, later._outline) != (self._inputs, self._outline):
            raise ValueError("cannot merge an accumulator of another program")
        # In one order, so that two merges cannot wait for each other.
        first, second = sorted((self._lock, later._lock), key=id)
        with first, second:
            labels = self._labels | {
                index: self._longer(index, theirs)
                for index, theirs in later._labels.items()
            }
            self._core.merge(later._core)
            self._kind, self._labels = max(self._kind, later._kind), labels

    def result(self) -> Any:
        """What the function gives for the rows so far. More may follow."""
        with self._lock:
            arrays, kind = self._core.result(), self._kind
        return _tree.refill(self._outline, [to_result(x, kind) for x in arrays])

    def grow(self, size: int) -> None:
        """Raises the number of `groupby`'s bins. The new ones have no rows."""
        with self._lock:
            self._core.grow(operator.index(size))

    def to_bytes(self) -> bytes:
        """Its state, for `load`."""
        from ._envelope import seal

        with self._lock:
            labels = list(self._labels.items())
            notes = {"program": self._describe(), "kind": self._kind, "labels": labels}
            return seal(notes, self._core.serialize())

    def load(self, saved: bytes) -> None:
        """Takes the state of another with the same function, in place of its own.

        Bytes that are damaged, or from another program or release, are refused. Unlike
        a pickle, they cannot make Python run anything.
        """
        from ._envelope import unseal

        notes, state = unseal(saved)
        if notes["program"] != self._describe():
            raise ValueError("the bytes are from an accumulator of another program")
        with self._lock:
            self._core.restore(state)
            self._kind, self._labels = Kind(notes["kind"]), dict(notes["labels"])

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return vars(self) | {"_core": self._core.serialize(), "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        core = _core.Accumulator.deserialize(state["_core"])
        vars(self).update(state, _core=core, _lock=RLock())

    def __copy__(self) -> Accumulator:
        twin = object.__new__(type(self))
        with self._lock:
            vars(twin).update(vars(self), _core=self._core.copy())
        twin._lock = RLock()
        return twin

    def __deepcopy__(self, memo: object) -> Accumulator:
        return self.__copy__()

    def _describe(self) -> str:
        """What the compiled program does not know of the function."""
        return repr(([tuple(read) for read in self._inputs], self._outline))

    def _name_of(self, read: Input) -> str:
        return self._parameters[read.parameter] if read.column is None else read.column

    def _renumber(self, index: int, column: Column) -> list[Any] | None:
        """Makes a categorical's codes agree with earlier ones. Returns their labels."""
        earlier = self._earlier(index, column.categories is not None)
        if column.categories is not None:
            column.renumber({label: code for code, label in enumerate(earlier)})
        labels: list[Any] | None = column.categories
        return labels

    def _longer(self, index: int, theirs: list[Any] | None) -> list[Any] | None:
        """The labels after a merge, which cannot renumber bins."""
        ours = self._earlier(index, theirs is not None)
        if theirs is None:
            return None
        for code, (our, their) in enumerate(zip(ours, theirs)):
            if our != their:
                raise ValueError(
                    f"cannot merge, since bin {code} of "
                    f"{self._name_of(self._inputs[index])!r} is {our!r} in one and "
                    f"{their!r} in the other; give all chunks the same categories"
                )
        return max(ours, theirs, key=len)

    def _earlier(self, index: int, is_categorical: bool) -> list[Any]:
        if (
            index in self._labels
            and (self._labels[index] is not None) != is_categorical
        ):
            raise TypeError(
                f"{self._name_of(self._inputs[index])!r} is categorical in some chunks "
                "and not in others"
            )
        return self._labels.get(index) or []


def _to_column(read: Input, chunk: Any) -> Column:
    value = chunk if read.column is None else column_named(read.column, chunk)
    column = Column(value, read.column, is_keys=read.is_keys)
    # The first chunk fixes the types, and the nulls may come later.
    column.is_nullable = may_have_nulls(column.chunks[0])
    return column
