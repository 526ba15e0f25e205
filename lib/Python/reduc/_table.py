"""Calls whose operands may be names of columns, categoricals, or in chunks."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core
from ._call import Call, Deferred, Resolved
from ._columns import Column, feed
from ._core import Array, Node, Queue
from ._frames import FRAME_LIBRARIES, chunks_of, column_named
from ._inputs import libraries_of

if TYPE_CHECKING:
    from ._lazy import LazyKeys

_LABELLED_LIBRARIES = FRAME_LIBRARIES | {"xarray", "dask"}
_NOT_ARRAYS = (type(None), int, float, np.number, np.bool_, np.datetime64)


class Keys(NamedTuple):
    """An operand that picks one of `size` bins. A `Table` fills in the rest."""

    values: Any
    size: Any
    name: str | None = None
    categories: Any = None
    dim_names: tuple[Hashable, ...] = ()

    def to_nodes(self, call: Call) -> tuple[Node, Node]:
        values = self.values
        keys = values._as_keys() if isinstance(values, Deferred) else values
        return call.operand(keys), call.integer(self.size)


class Recipe:
    """A function and its operands, among which may be `Keys` and other recipes.

    It runs at once if it can, so that a mistake is reported where it is made. A
    `Table` runs it on whatever the operands stand for there.
    """

    __slots__ = ("_made", "_make", "_operands")

    def __init__(self, make: Callable[..., Any], *operands: Any) -> None:
        self._make, self._operands = make, operands
        self._made: Any = None
        if not any(map(_needs_table, operands)):
            self._made = make(
                *[x._made if isinstance(x, Recipe) else x for x in operands]
            )


def _needs_table(operand: Any) -> bool:
    if type(operand) is np.ndarray or operand is None or operand is True:
        return False
    if isinstance(operand, Recipe):
        return operand._made is None
    if isinstance(operand, Keys):
        if operand.size is None or isinstance(operand.values, str):
            return True
        return not libraries_of(operand.values).isdisjoint(_LABELLED_LIBRARIES)
    if libraries_of(operand).isdisjoint(FRAME_LIBRARIES):
        return isinstance(operand, str)
    return len(chunks_of(operand)) > 1


def arrays_in(operands: Iterable[Any]) -> Iterator[Any]:
    """The operands that may have rows, with those of each recipe in its place."""
    for operand in operands:
        if isinstance(operand, Recipe):
            yield from arrays_in(operand._operands)
        elif not isinstance(operand, _NOT_ARRAYS):
            yield operand


def _identify(operand: Any) -> Hashable:
    if isinstance(operand, Keys):
        return Keys, _identify(operand.values)
    return operand if isinstance(operand, str) else id(operand)


class Table(Call):
    """A call that reduces `operands` over `dims`, and looks names up in `data`.

    If they are columns of one length and some are in chunks, each stands in the graph
    as an argument, and an accumulator is fed the pieces. `sizes` are its numbers of bins
    but for those of `Keys`.
    """

    __slots__ = (
        "_arguments",
        "_columns",
        "_data",
        "_given",
        "_lazy_keys",
        "_resolved",
        "_sizes",
    )

    def __init__(
        self,
        data: Any,
        operands: Sequence[Any],
        dims: list[int] | None = None,
        sizes: Sequence[Any] = (),
    ) -> None:
        super().__init__()
        self._data = data
        self._columns: dict[Hashable, Column] = {}
        self._arguments: dict[Column, Node] = {}
        self._lazy_keys: dict[tuple[Column, Any], Keys] = {}
        if any(map(_needs_table, operands)):
            self._given = operands, sizes
            self._resolved: dict[Column, Any] = {}
            self._sizes: dict[Column, int] = {}
            for operand in arrays_in(operands):
                self._open(operand)
            self._arguments = {
                column: Node.argument(index)
                for index, column in enumerate(self._columns_to_stream(dims))
            }

    def resolve(self, operand: Any) -> Any:
        """What one of its operands stands for."""
        if isinstance(operand, Recipe):
            if operand._made is None or self._arguments:
                return operand._make(*map(self.resolve, operand._operands))
            return operand._made
        if not self._columns or not (column := self._columns.get(_identify(operand))):
            return operand
        if isinstance(operand, Keys) and column.is_lazy:
            return self._to_lazy_keys(column, operand.size)
        if column not in self._resolved:
            self._resolved[column] = self._to_operand(column)
        if not isinstance(operand, Keys):
            return self._resolved[column]
        size = self._size_of(operand, column) if operand.size is None else operand.size
        labels = column.name, column.categories, column.dim_names
        return Keys(self._resolved[column], size, *labels)

    def open_keys(self) -> list[LazyKeys]:
        """Those whose bins are found only when Dask reads them."""
        lazies = [keys.values.lazy for keys in self._lazy_keys.values()]
        return [lazy for lazy in lazies if lazy.is_open]

    def result(self, node: Node, out: Any = None) -> Any:
        if self._arguments and out is not None and not self.is_lazy:
            node = Node(self._evaluate([node])[0])
        return super().result(node, out)

    def _evaluate(self, nodes: list[Node], queue: Queue | None = None) -> list[Array]:
        if not self._arguments:
            return _core.evaluate(nodes, queue)
        accumulator = _core.Accumulator(nodes, list(self._arguments.values()))
        self.kind = max(self.kind, feed(accumulator, list(self._arguments)))
        return accumulator.result()

    def _open(self, operand: Any) -> None:
        if (identity := _identify(operand)) in self._columns:
            return
        is_keys = isinstance(operand, Keys)
        given = operand.values if is_keys else operand
        name = given if isinstance(given, str) else None
        value = given if name is None else column_named(name, self._data)
        self.is_traced |= isinstance(value, Deferred)
        self._columns[identity] = Column(value, name, is_keys=is_keys)

    def _columns_to_stream(self, dims: list[int] | None) -> list[Column]:
        columns = self._columns.values()
        if self.is_traced or not any(column.is_in_pieces for column in columns):
            return []
        if any(column.is_lazy for column in columns):
            return []
        with_rows = [column for column in columns if column.shape]
        shape, *others = {column.shape for column in with_rows}
        is_table = len(shape) == 1 and not others
        return with_rows if is_table and dims in (None, [0], [-1]) else []

    def _to_operand(self, column: Column) -> Any:
        if column in self._arguments:
            return Resolved(self._arguments[column], column.chunks[0])
        if isinstance(whole := column.whole(), Deferred):
            return whole
        try:
            return Resolved(self.operand(whole), column.chunks[0])
        except TypeError as error:
            raise column.explain(error) from None

    def _to_lazy_keys(self, column: Column, size: Any) -> Keys:
        from ._lazy import LazyKeys

        identity = column, size if isinstance(size, int | None) else id(size)
        if identity not in self._lazy_keys:
            try:
                keys = LazyKeys(column.whole(), size)
            except TypeError as error:
                raise column.explain(error) from None
            if keys.is_open and self.is_traced:
                raise ValueError(
                    "in a traced function, Dask's keys need a size or known categories"
                )
            size = keys.choose_stand_in(self._taken()) if keys.is_open else keys.size
            labels = column.name, keys.categories, column.dim_names
            self._lazy_keys[identity] = Keys(keys.operand(), size, *labels)
        return self._lazy_keys[identity]

    def _taken(self) -> set[int]:
        """Every number of bins that the call has so far, or will have."""
        from ._lazy import LazyKeys

        operands, sizes = self._given
        sizes = [*sizes, *(keys.stand_in for keys in self.open_keys())]
        for keys in arrays_in(operands):
            if isinstance(keys, Keys):
                column = self._columns[_identify(keys)]
                if column.is_lazy:
                    sizes.append(LazyKeys(column.whole(), keys.size).size or 0)
                else:
                    sizes.append(self.resolve(keys).size)
        return set(map(operator.index, sizes))

    def _size_of(self, keys: Keys, column: Column) -> int:
        if column.categories is not None:
            return len(column.categories)
        if self.is_traced:
            raise ValueError(
                "the number of bins cannot depend on traced keys; give a size"
            )
        if column not in self._sizes:
            self._sizes[column] = _count_bins(keys._replace(size=0), self._data)
        return self._sizes[column]


def _count_bins(keys: Keys, data: Any) -> int:
    """One more than the highest key, by a pass of its own."""
    table = Table(data, [keys])
    node, zero = table.resolve(keys).to_nodes(table)
    is_kept = _core.apply("greater_equal", [node, zero])
    highest, has_rows = table.fetch(
        [
            _core.reduction("max", node, table.options(initial=False)),
            _core.reduction("any", is_kept, table.options()),
        ]
    )
    key = highest.to_numpy()
    # Keys of any other type are refused along with the rest of the call.
    return int(key) + 1 if has_rows.to_numpy() and key.dtype.kind in "biu" else 0
