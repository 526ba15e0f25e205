"""datashader's reduction objects, as reducers that give its dtypes and empty pixels."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from datashader import reductions as rd

from . import agg
from ._expr import Expr, ifelse, ismissing
from ._inputs import is_lazy
from ._lazy import LazyKeys

_LONGEST_SELECTION = 1024


class Unsupported(Exception):
    """The call is left to datashader, which runs it or says what is wrong with it."""


class Operand(NamedTuple):
    """A column or a number, by its place among the arguments of the traced function."""

    place: int


class Term(NamedTuple):
    """A call to make while tracing. It holds no data, so it can be the key of a trace.

    The reductions cannot be that key: two `where`s with different selectors are equal.
    """

    function: Callable[..., Any]
    arguments: tuple[Hashable, ...]


def build(term: Hashable, operands: Sequence[Expr]) -> Any:
    if isinstance(term, Term):
        return term.function(*[build(each, operands) for each in term.arguments])
    return operands[term.place] if isinstance(term, Operand) else term


class Layer(NamedTuple):
    reducer: Term
    #: From the reducer's result to datashader's dtype.
    finish: Callable[[Expr], Expr]
    #: The coordinates of the dims that follow y and x.
    labels: dict[Hashable, Any]


class Translator:
    """Turns reductions into terms, and collects their operands from a frame."""

    def __init__(self, frame: Any) -> None:
        self.operands: list[Any] = []
        #: The categorical columns of a Dask frame, by name.
        self.lazy_keys: dict[Hashable, LazyKeys] = {}
        self._frame = frame
        self._columns: dict[Hashable, tuple[Operand, Any]] = {}

    def layers(self, reductions: Sequence[Any]) -> list[Layer]:
        layers = [self._layer(reduction) for reduction in reductions]
        if len({len(each.labels["n"]) for each in layers if "n" in each.labels}) > 1:
            raise Unsupported
        return layers

    def arguments(self, width: int, height: int) -> list[Any]:
        """The operands, with a stand-in for each number of categories that is unknown."""
        taken = {width, height, *(x for x in self.operands if isinstance(x, int))}
        for keys in self.lazy_keys.values():
            keys.choose_stand_in(taken)
        return [x.stand_in if isinstance(x, LazyKeys) else x for x in self.operands]

    def column(self, name: Hashable, kinds: str = "iuf") -> Operand:
        operand, dtype = self._read(name)
        if dtype.kind not in kinds or dtype.type is np.longdouble:
            raise Unsupported
        return operand

    def _read(self, name: Hashable) -> tuple[Operand, Any]:
        """A column, or the codes of a categorical one, and its pandas dtype."""
        if name not in self._columns:
            if name not in self._frame or (series := self._frame[name]).ndim != 1:
                raise Unsupported
            dtype = series.dtype
            if is_lazy(series):
                if dtype.name == "category":
                    self.lazy_keys[name] = LazyKeys(series, None)
                    series = self.lazy_keys[name].operand()
            elif isinstance(dtype, np.dtype):
                series = series.to_numpy()
            elif dtype.name == "category":
                series = series.array.codes
            self._columns[name] = self._operand(series), dtype
        return self._columns[name]

    def _operand(self, value: Any) -> Operand:
        self.operands.append(value)
        return Operand(len(self.operands) - 1)

    # Types are compared exactly, since a subclass may compute anything.
    def _layer(self, reduction: Any) -> Layer:
        if type(reduction) not in (rd.by, rd.count_cat):
            return self._uncategorized(reduction)
        codes, categories = self._categorize(reduction.categorizer)
        reducer, finish, labels = self._uncategorized(reduction.reduction)
        size = categories if isinstance(categories, LazyKeys) else len(categories)
        return Layer(
            Term(agg.by, (codes, reducer, self._operand(size))),
            finish,
            {reduction.categorizer.cat_column: categories} | labels,
        )

    def _uncategorized(self, reduction: Any) -> Layer:
        kind = type(reduction)
        if kind in _TALLIES:
            read = () if reduction.column is None else (self.column(reduction.column),)
            tally, finish = _TALLIES[kind]
            return Layer(Term(tally, read), finish, {})
        if kind in _STATISTICS:
            values = self.column(reduction.column)
            return Layer(Term(_STATISTICS[kind], (values,)), _unchanged, {})
        if kind is not rd.where:
            return self._selector(reduction)
        selector, _, labels = self._selector(reduction.selector)
        if reduction.column is rd.SpecialColumn.RowIndex:
            return Layer(Term(agg.where, (selector,)), _unchanged, labels)
        if reduction.column == reduction.selector.column:
            raise Unsupported
        other = Term(_to_floats, (self.column(reduction.column),))
        return Layer(Term(agg.where, (selector, other)), _unchanged, labels)

    def _selector(self, selector: Any) -> Layer:
        """It runs in the column's own type, in which large integers do not tie."""
        kind, n = type(selector), getattr(selector, "n", None)
        if kind not in _SELECTORS or (n or 1) > _LONGEST_SELECTION:
            raise Unsupported
        select, values = _SELECTORS[kind], self.column(selector.column)
        if n is None:
            return Layer(Term(select, (values,)), _to_floats, {})
        return Layer(Term(select, (values, n)), _to_floats, {"n": np.arange(n)})

    def _categorize(self, by: Any) -> tuple[Term | Operand, list[Any] | LazyKeys]:
        """The code of each row, and the label of each code or the keys that find it."""
        kind = type(by)
        if kind is rd.category_values:
            return self._categorize(by.categorizer)
        if kind is rd.category_codes:
            codes, dtype = self._read(by.column)
            if dtype.name != "category":
                raise Unsupported
            if (keys := self.lazy_keys.get(by.column)) and keys.is_open:
                return codes, keys
            return codes, list(np.asarray(dtype.categories))
        if kind is rd.category_modulo:
            column = self.column(by.column, "biu")
            # As in pandas, NumPy's integers too take the column's type.
            numbers = map(self._operand, (int(by.offset), int(by.modulo)))
            return Term(_modulo, (column, *numbers)), list(range(by.modulo))
        if kind is rd.category_binning:
            column = self.column(by.column, "biuf")
            # Without include_under, datashader treats what is under as being over.
            under = by.bin_over if by.bin_under else 0
            numbers = map(
                self._operand, (by.bin0, by.binsize, by.nbins, under, by.bin_over)
            )
            return Term(_binned, (column, *numbers)), list(range(by.modulo))
        raise Unsupported


def _unchanged(result: Expr) -> Expr:
    return result


def _to_floats(values: Expr) -> Any:
    return ifelse(ismissing(values), np.nan, values.astype(np.float64))


def _any(values: Expr | None = None) -> agg.Aggregate:
    """datashader's asks whether there is a value, even if that is zero."""
    return agg.any(True if values is None else values == values)


_Reducer = Callable[..., agg.Aggregate]

#: These need no column.
_TALLIES: dict[type, tuple[_Reducer, Callable[[Expr], Expr]]] = {
    rd.count: (agg.count, lambda counts: counts.astype(np.uint32)),
    rd.any: (_any, _unchanged),
}
_STATISTICS: dict[type, _Reducer] = {
    rd.sum: partial(agg.sum, dtype=np.float64, min_count=1),
    rd.mean: partial(agg.mean, dtype=np.float64),
    rd.var: partial(agg.var, dtype=np.float64),
    rd.std: partial(agg.std, dtype=np.float64),
}
_SELECTORS: dict[type, _Reducer] = {
    rd.first: agg.first,
    rd.last: agg.last,
    rd.min: agg.min,
    rd.max: agg.max,
    rd.first_n: agg.first_n,
    rd.last_n: agg.last_n,
    rd.min_n: agg.min_n,
    rd.max_n: agg.max_n,
}


def _modulo(values: Expr, offset: Expr, modulo: Expr) -> Expr:
    return (values - offset) % modulo


def _binned(
    values: Expr, lower: Expr, width: Expr, bins: Expr, under: Expr, over: Expr
) -> Any:
    index = ((values - lower) / width).astype(np.int32)
    clipped = ifelse(index < 0, under, ifelse(index >= bins, over, index))
    return ifelse(ismissing(values) | (values != values), bins, clipped)
