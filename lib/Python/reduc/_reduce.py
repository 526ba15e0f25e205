"""Reductions by an op of your own, and by reducers as values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from . import _core, _tree
from ._call import Axis, Call, Order, Skipping, checked, to_dims
from ._core import Node
from ._expr import Expr, to_node
from ._table import Keys, Table, arrays_in
from .agg import Aggregate, Bound

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


def mapreduce(
    f: Callable[..., Any] | None,
    op: Callable[[Any, Any], Any],
    *arrays: Any,
    axis: Axis = None,
    keepdims: bool = False,
    initial: Any = None,
    order: Order | None = None,
    dtype: DTypeLike | None = None,
    where: Any = True,
    out: Any = None,
    **skipping: Unpack[Skipping],
) -> Any:
    """Reduces `f` of the elements of broadcast arrays with `op`.

    `f` may be None for one array. `op` needs no identity, and `initial` counts once,
    leftmost. Unless `op` is a lone add, multiply, min, max, and, or or xor, it is
    folded from the left; give its `order` to have it regrouped, and so vectorised
    and threaded. Both are traced on each call, so what they capture is never stale.

    >>> a, b = np.array([[1, 5], [2, 2]]), np.array([3, 3])
    >>> reduc.mapreduce(lambda x, y: abs(x - y), np.add, a, b, axis=1)
    array([4, 2])
    >>> reduc.mapreduce(None, lambda p, q: 10 * p + q, [1, 2, 3])
    np.int64(123)
    """
    if not arrays or (f is None and len(arrays) > 1):
        raise TypeError("mapreduce needs an array, and an f if there are several")
    call = Call()
    inputs = [call.operand(array) for array in arrays]
    mapped = inputs[0]
    if f is not None:
        mapped = call.enclose(lambda: to_node(f(*map(Expr, inputs))))
    traceable = np.minimum if op is min else np.maximum if op is max else op

    def combine(left: Node, right: Node) -> Node:
        return to_node(traceable(Expr(left), Expr(right)))

    options = call.options(
        arrays[0],
        axis=axis,
        keepdims=keepdims,
        initial=initial,
        order=order,
        dtype=dtype,
        where=where,
        **checked("mapreduce", skipping),
    )
    x = _core.spanning(mapped, inputs)
    return call.result(call.enclose(_core.reduce_by, combine, x, options), out)


def reduce(
    reducers: Any,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    data: Any = None,
    where: Any = True,
    out: Any = None,
    **skipping: Unpack[Skipping],
) -> Any:
    """Applies a reducer from `reduc.agg` over `axis`, or a tuple or dict of them.

    The keywords hold for each reducer that does not have its own. Strings name columns
    of `data`.

    >>> a = np.array([[3.0, np.nan, 8.0, 1.0]])
    >>> reduc.reduce({"n": agg.count(a), "top": agg.max_n(a, n=2)}, axis=1)
    {'n': array([3]), 'top': array([[8., 3.]])}
    """
    scan = Scan("reduce", reducers, data, axis, where)
    if data is not None and not list(arrays_in([where, *_tree.leaves(reducers)])):
        raise ValueError("no column of the data is named, so there are no rows")
    options = scan.options(
        axis=axis,
        keepdims=keepdims,
        where=scan.resolve(where),
        **checked("reduce", skipping),
    )
    return scan.deliver(_core.reduce_all(scan.aggregates, options), out)


class Scan(Table):
    """A call that applies a tree of reducers, and reads `operands` besides."""

    __slots__ = ("aggregates", "bound", "dims", "outline")

    def __init__(
        self,
        function: str,
        reducers: Any,
        data: Any,
        axis: Axis,
        *operands: Any,
        sizes: Sequence[Any] = (),
    ) -> None:
        is_single = isinstance(reducers, Aggregate)
        given = [reducers] if is_single else _tree.leaves(reducers)
        for reducer in given:
            if not isinstance(reducer, Aggregate):
                raise TypeError(
                    f"{function} takes reducers such as agg.sum(x), not a "
                    + type(reducer).__name__
                )
        self.dims = to_dims(axis)
        super().__init__(data, (*operands, *given), self.dims, sizes)
        self.bound: list[Bound] = list(map(self.resolve, given))
        self.aggregates = []
        for bound in self.bound:
            self.include(bound.call)
            self.aggregates.append(bound.core)
        self.outline = (
            self.bound[0].outline
            if is_single
            else _tree.refill(reducers, [bound.outline for bound in self.bound])
        )
        for bound in self.bound:
            for codes in bound.codes:
                self.check_dims(codes)

    def check_dims(self, keys: Keys) -> None:
        """Refuses keys that xarray's names show to run along other dims than these."""
        names, rank = self.dim_names, len(keys.dim_names)
        if rank == 0 or len(names) < rank:
            return
        along = names[:rank]
        if self.dims is not None and rank < len(names):
            if not all(-len(names) <= dim < len(names) for dim in self.dims):
                return  # That is an error of its own.
            along = tuple(names[d] for d in sorted(d % len(names) for d in self.dims))
        if along != keys.dim_names:
            raise ValueError(
                f"the keys have the dims {keys.dim_names}, but run along {along} of "
                f"{names}; give the axis"
            )

    def deliver(self, nodes: list[Node], out: Any = None) -> Any:
        """The results, in a tree like that of the reducers."""
        if self.outline is None:
            return self.result(nodes[0], out)
        if out is not None:
            raise TypeError("out needs a single reducer, with a single result")
        return _tree.refill(self.outline, self.results(nodes))
