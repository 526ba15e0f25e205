"""Reductions that are given their rows a chunk at a time."""

from __future__ import annotations

import operator
from _thread import RLock  # Importing threading would take a millisecond.
from collections.abc import Callable
from typing import Any, NamedTuple

from . import _core, _tree
from ._categories import Numbering
from ._columns import Column, feed
from ._frames import column_named, may_have_nulls
from ._parameters import Input, trace_parameters
from ._results import Kind, to_result


class _Notes(NamedTuple):
    """What the core does not know of the chunks so far.

    A change to these goes with a change to a copy of the core, and both are stored at
    once, so that not even an interrupt leaves them out of step.
    """

    kind: Kind
    #: For each input that serves as keys and has been seen, the labels of its codes,
    #: or None if it is not categorical.
    labels: dict[int, list[Any] | None]
    #: For each input that holds times, their dtype.
    units: dict[int, str]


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
        self._notes = _Notes(Kind.NUMPY, {}, {})
        #: The latest of each categorical input, which the next chunk often shares.
        self._numberings: dict[int, Numbering] = {}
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
            for index, labels in self._notes.labels.items()
            if labels is not None
        }

    def update(self, *chunks: Any) -> None:
        """Adds rows, with a chunk for each parameter.

        If it fails, nothing changes. If it is interrupted, `rows` tells whether they
        were all added, or none.
        """
        if len(chunks) != len(self._parameters):
            raise TypeError(
                f"update takes a chunk for each of ({', '.join(self._parameters)}), "
                f"but was given {len(chunks)}"
            )
        columns = [_to_column(read, chunks[read.parameter]) for read in self._inputs]
        with self._lock:
            kind, earlier, units = self._notes
            labels = {
                index: self._renumber(index, column)
                for index, column in enumerate(columns)
                if column.is_keys
            }
            for index, unit in units.items():
                columns[index].unit = unit
            # A later piece may fail, when the earlier ones have been added.
            is_in_pieces = any(column.is_in_pieces for column in columns)
            needs_copy = is_in_pieces or labels != earlier or self.rows == 0
            core = self._core.copy() if needs_copy else self._core
            kind = max(kind, feed(core, columns))
            units = {index: x.unit for index, x in enumerate(columns) if x.unit}
            self._core, self._notes = core, _Notes(kind, labels, units)

    def merge(self, later: Accumulator) -> None:
        """Adds the rows of another with the same function, as coming after its own."""
        if not isinstance(later, Accumulator):
            raise TypeError(f"merge takes an Accumulator, not a {type(later).__name__}")
        if (later._inputs, later._outline) != (self._inputs, self._outline):
            raise ValueError("cannot merge an accumulator of another program")
        # In one order, so that two merges cannot wait for each other.
        first, second = sorted((self._lock, later._lock), key=id)
        with first, second:
            labels = self._notes.labels | {
                index: self._longer(index, theirs)
                for index, theirs in later._notes.labels.items()
            }
            kind = max(self._notes.kind, later._notes.kind)
            notes = _Notes(kind, labels, self._units_with(later))
            core = self._core if notes == self._notes else self._core.copy()
            core.merge(later._core)
            self._core, self._notes = core, notes

    def result(self) -> Any:
        """What the function gives for the rows so far. More may follow."""
        with self._lock:
            arrays, kind = self._core.result(), self._notes.kind
        return _tree.refill(self._outline, [to_result(x, kind) for x in arrays])

    def grow(self, size: int) -> None:
        """Raises the number of `groupby`'s bins. The new ones have no rows."""
        with self._lock:
            self._core.grow(operator.index(size))

    def to_bytes(self) -> bytes:
        """Its state, for `load`."""
        from ._envelope import seal

        with self._lock:
            kind, labels, units = self._notes
            for known in labels.values():
                _require_plain(known or [])
            notes = {
                "program": self._describe(),
                "kind": kind,
                "labels": list(labels.items()),
                "units": list(units.items()),
            }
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
        loaded = _Notes(
            Kind(notes["kind"]), dict(notes["labels"]), dict(notes["units"])
        )
        with self._lock:
            core = self._core.copy()
            core.restore(state)
            self._core, self._notes = core, loaded

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            state = self._core.serialize()
            return vars(self) | {"_core": state, "_numberings": {}, "_lock": None}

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
        if column.categories is None:
            return None
        numbering = self._numberings.get(index)
        if not (numbering and numbering.serves(column.categories, earlier)):
            numbering = Numbering.of(column.categories, earlier)
            self._numberings[index] = numbering
        column.renumber(numbering)
        return numbering.labels

    def _units_with(self, later: Accumulator) -> dict[int, str]:
        """Those after a merge, in which one with no rows gives way."""
        ours, theirs = self._notes.units, later._notes.units
        for index, unit in ours.items():
            if self.rows and later.rows and theirs.get(index, unit) != unit:
                raise TypeError(
                    f"cannot merge, since {self._name_of(self._inputs[index])!r} holds "
                    f"{unit} in one and {theirs[index]} in the other"
                )
        return theirs if later.rows else theirs | ours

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
        labels = self._notes.labels
        if index in labels and (labels[index] is not None) != is_categorical:
            raise TypeError(
                f"{self._name_of(self._inputs[index])!r} is categorical in some chunks "
                "and not in others"
            )
        return labels.get(index) or []


def _require_plain(labels: list[Any]) -> None:
    """Only these come back from JSON as they were."""
    for label in labels:
        if not isinstance(label, (str, int, float)):
            raise TypeError(
                f"to_bytes keeps categories that are strings or numbers, not {label!r}"
                "; pickle the accumulator instead"
            )


def _to_column(read: Input, chunk: Any) -> Column:
    value = chunk if read.column is None else column_named(read.column, chunk)
    column = Column(value, read.column, is_keys=read.is_keys)
    # The first chunk fixes the types, and the nulls may come later.
    column.is_nullable = may_have_nulls(column.chunks[0])
    return column
