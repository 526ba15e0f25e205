"""Reductions by an op of your own, and by reducers as values."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from . import _core, _tree
from ._call import Axis, Call, Order, Skipping, checked
from ._core import Node
from ._expr import Expr, to_node
from .agg import Aggregate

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
    mapped = inputs[0] if f is None else to_node(f(*map(Expr, inputs)))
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
    node = _core.reduce_by(combine, _core.spanning(mapped, inputs), options)
    return call.result(node, out)


def reduce(
    reducers: Any,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    where: Any = True,
    out: Any = None,
    **skipping: Unpack[Skipping],
) -> Any:
    """Applies a reducer from `reduc.agg` over `axis`, or a tuple or dict of them.

    The keywords hold for each reducer that does not have its own.

    >>> a = np.array([[3.0, np.nan, 8.0, 1.0]])
    >>> reduc.reduce({"n": agg.count(a), "top": agg.max_n(a, n=2)}, axis=1)
    {'n': array([3]), 'top': array([[8., 3.]])}
    """
    aggregates = _tree.leaves(reducers)
    call = Call()
    for aggregate in aggregates:
        if not isinstance(aggregate, Aggregate):
            raise TypeError(
                "reduce takes reducers such as agg.sum(x), not a "
                + type(aggregate).__name__
            )
        call.include(aggregate._call)
    options = call.options(
        axis=axis, keepdims=keepdims, where=where, **checked("reduce", skipping)
    )
    nodes = _core.reduce_all([aggregate._core for aggregate in aggregates], options)
    outline = _tree.map_leaves(lambda aggregate: aggregate._outline, reducers)
    if out is None:
        return _tree.refill(outline, call.results(nodes))
    if outline is not None:
        raise TypeError("out needs a single reducer, with a single result")
    return call.result(nodes[0], out)
