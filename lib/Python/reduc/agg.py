"""Reducers as values, for `reduc.reduce`, `reduc.groupby` and `reduc.points`.

They skip NaN, NaT and missing elements unless `skip` says otherwise. A result that
has no element to come from is *vacant*: `fill`, or else NaN, NaT, -1 for a position,
and masked for an integer. A string in place of an array names a column of `data`.

>>> price, day = np.array([3.0, 9.0, np.nan, 4.0]), np.array([10, 11, 12, 13])
>>> reduc.reduce((agg.last(price), agg.where(agg.max(price), day)))
(np.float64(4.0), np.int64(11))
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from . import _core, _tree
from ._call import Call, Order, Skipping, checked
from ._core import Node
from ._expr import Expr, to_node
from ._table import Keys, Recipe

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

__all__ = [
    "Aggregate",
    "Reducer",
    "all",
    "any",
    "by",
    "count",
    "first",
    "first_n",
    "last",
    "last_n",
    "logsumexp",
    "max",
    "max_n",
    "mean",
    "min",
    "min_n",
    "prod",
    "std",
    "sum",
    "var",
    "where",
]


class _Options(Skipping, total=False):
    where: Any
    dtype: DTypeLike


class Aggregate(Recipe):
    """A reducer with the arrays that it reads, or with their names."""

    __slots__ = ()


class Bound(NamedTuple):
    """What an `Aggregate` makes of actual arrays."""

    core: _core.Aggregate
    call: Call
    #: The tuples and dicts that its results are returned in.
    outline: Any = None
    #: Whether it adds a last dim of picks, and before that a dim for each of these.
    has_n: bool = False
    codes: tuple[Keys, ...] = ()


def _named(
    name: str,
    x: Any,
    common: _Options,
    n: int | None = None,
    weights: Any = None,
    **own: Any,
) -> Aggregate:
    where = common.pop("where", True)
    own.update(checked(name, common, _Options))

    def bind(x: Any, weights: Any, where: Any) -> Bound:
        call = Call()
        options = call.options(x, weights=weights, where=where, **own)
        core = _core.Aggregate.named(name, call.operand(x), n, options)
        return Bound(core, call, None, n is not None)

    return Aggregate(bind, x, weights, where)


def count(
    x: Any = True, *, initial: Any = None, **options: Unpack[_Options]
) -> Aggregate:
    """How many elements are not skipped. With no `x`, how many the others read."""
    return _named("count", x, options, initial=initial)


COUNT_ROWS = count()


def any(x: Any, *, initial: Any = None, **options: Unpack[_Options]) -> Aggregate:
    """Whether some element is nonzero."""
    return _named("any", x, options, initial=initial)


def all(x: Any, *, initial: Any = None, **options: Unpack[_Options]) -> Aggregate:
    """Whether every element is nonzero."""
    return _named("all", x, options, initial=initial)


def sum(x: Any, *, initial: Any = None, **options: Unpack[_Options]) -> Aggregate:
    """The sum, which for integers is 64 bits wide."""
    return _named("sum", x, options, initial=initial)


def prod(x: Any, *, initial: Any = None, **options: Unpack[_Options]) -> Aggregate:
    """The product, which for integers is 64 bits wide."""
    return _named("prod", x, options, initial=initial)


def logsumexp(x: Any, **options: Unpack[_Options]) -> Aggregate:
    """`log(sum(exp(x)))`, in one pass and without overflow."""
    return _named("logsumexp", x, options)


def mean(x: Any, *, weights: Any = None, **options: Unpack[_Options]) -> Aggregate:
    """The mean. An element and its weight are skipped together."""
    return _named("mean", x, options, weights=weights)


def var(
    x: Any, *, ddof: float = 0, weights: Any = None, **options: Unpack[_Options]
) -> Aggregate:
    """The variance, whose divisor is the count, or the sum of weights, less `ddof`."""
    return _named("var", x, options, ddof=ddof, weights=weights)


def std(
    x: Any, *, ddof: float = 0, weights: Any = None, **options: Unpack[_Options]
) -> Aggregate:
    """The square root of `var`."""
    return _named("std", x, options, ddof=ddof, weights=weights)


def first(x: Any, **options: Unpack[_Options]) -> Aggregate:
    """The earliest element."""
    return _named("first", x, options)


def last(x: Any, **options: Unpack[_Options]) -> Aggregate:
    """The latest element."""
    return _named("last", x, options)


def min(x: Any, *, initial: Any = None, **options: Unpack[_Options]) -> Aggregate:
    """The smallest element."""
    return _named("min", x, options, initial=initial)


def max(x: Any, *, initial: Any = None, **options: Unpack[_Options]) -> Aggregate:
    """The largest element."""
    return _named("max", x, options, initial=initial)


def first_n(x: Any, n: int, **options: Unpack[_Options]) -> Aggregate:
    """The `n` earliest elements along a new last axis, earliest first."""
    return _named("first", x, options, operator.index(n))


def last_n(x: Any, n: int, **options: Unpack[_Options]) -> Aggregate:
    """The `n` latest elements along a new last axis, latest first."""
    return _named("last", x, options, operator.index(n))


def min_n(x: Any, n: int, **options: Unpack[_Options]) -> Aggregate:
    """The `n` smallest elements along a new last axis, ascending."""
    return _named("min", x, options, operator.index(n))


def max_n(x: Any, n: int, **options: Unpack[_Options]) -> Aggregate:
    """The `n` largest elements along a new last axis, descending.

    >>> reduc.reduce(agg.max_n([2.0, 7.0, 7.0], n=4))
    array([ 7.,  7.,  2., nan])
    """
    return _named("max", x, options, operator.index(n))


def where(selector: Aggregate, other: Any = None) -> Aggregate:
    """The positions that a selector picks, or `other` at those positions.

    The selectors are `first`, `last`, `min`, `max` and their `_n` forms. Ties go to
    the earliest, and positions count skipped elements too.

    >>> reduc.reduce(agg.where(agg.min_n([5.0, np.nan, 1.0], n=3)))
    array([ 2,  0, -1])
    """
    if not isinstance(selector, Aggregate):
        raise TypeError(
            f"where takes a selector such as agg.max(x), not a {type(selector).__name__}"
        )

    def bind(inner: Bound, other: Any) -> Bound:
        call = Call()
        call.include(inner.call)
        core = inner.core.where(None if other is None else call.operand(other))
        return inner._replace(core=core, call=call)

    return Aggregate(bind, selector, other)


def by(codes: Any, reducer: Aggregate = COUNT_ROWS, size: Any = None) -> Aggregate:
    """A reducer for each category, along a new dim. By default it counts.

    `codes` and `size` are as the keys and size of `reduc.groupby`.

    >>> reduc.groupby([0, 0, 1], agg.by([2, 0, 2], agg.sum([1, 2, 3])))
    array([[2, 0, 1],
           [0, 0, 3]])
    """
    if not isinstance(reducer, Aggregate):
        raise TypeError(
            f"by takes a reducer such as agg.sum(x), not a {type(reducer).__name__}"
        )

    def bind(keys: Keys, inner: Bound) -> Bound:
        call = Call()
        call.include(inner.call)
        core = inner.core.by(*keys.to_nodes(call))
        return inner._replace(core=core, call=call, codes=(keys, *inner.codes))

    return Aggregate(bind, Keys(codes, size), reducer)


class Reducer:
    """A reducer of your own, which is called on arrays as `agg.sum` is.

    `map` takes an element of each array to a state: a value, or a tuple or dict of
    them. `combine` takes two states to one, and `finish` the last to the results.
    `empty` gives those for no elements. `order` is as for `mapreduce`.

    >>> mean_square = agg.Reducer(
    ...     map=lambda x: (x * x, 1),
    ...     combine=lambda p, q: (p[0] + q[0], p[1] + q[1]),
    ...     finish=lambda state: state[0] / state[1],
    ... )
    >>> reduc.reduce(mean_square([1.0, np.nan, 3.0]))
    np.float64(5.0)
    """

    def __init__(
        self,
        map: Callable[..., Any],
        combine: Callable[[Any, Any], Any],
        finish: Callable[[Any], Any] = lambda state: state,
        *,
        empty: Any = (),
        order: Order | None = None,
    ) -> None:
        self.map, self.combine, self.finish = map, combine, finish
        self.empty, self.order = empty, order

    def __call__(self, *arrays: Any, **options: Unpack[_Options]) -> Aggregate:
        where = options.pop("where", True)
        checked("Reducer", options, _Options)

        def bind(where: Any, *arrays: Any) -> Bound:
            return self._bind(arrays, where=where, **options)

        return Aggregate(bind, where, *arrays)

    def _bind(self, arrays: Sequence[Any], **options: Any) -> Bound:
        state: Any = None
        results: Any = None

        def to_state(fields: Sequence[Node]) -> Any:
            return _tree.refill(state, [Expr(field) for field in fields])

        def map_(elements: Sequence[Node]) -> list[Node]:
            nonlocal state
            state = self.map(*[Expr(element) for element in elements])
            return _to_nodes(state)

        def combine(left: Sequence[Node], right: Sequence[Node]) -> list[Node]:
            combined = self.combine(to_state(left), to_state(right))
            return _to_nodes(_tree.arrange_like(state, combined))

        def finish(fields: Sequence[Node]) -> list[Node]:
            nonlocal results
            results = self.finish(to_state(fields))
            if isinstance(self.empty, dict):
                results = _tree.arrange_like(self.empty, results)
            return _to_nodes(results)

        call = Call()
        core = call.enclose(
            _core.Aggregate.custom,
            [call.operand(array) for array in arrays],
            map_,
            combine,
            finish,
            call.enclose(_to_nodes, self.empty),
            call.options(order=self.order, **options),
        )
        return Bound(core, call, _tree.outline(results))


def _to_nodes(tree: Any) -> list[Node]:
    return [to_node(leaf) for leaf in _tree.leaves(tree)]
