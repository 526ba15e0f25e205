"""Reductions for each group of rows, and for each pixel."""

from __future__ import annotations

from typing import Any, Literal, Unpack

from . import _core
from ._call import Axis, Call, Skipping, checked, is_computed
from ._core import Node
from ._inputs import is_lazy
from ._reduce import Scan
from ._table import Keys, Table
from .agg import COUNT_ROWS

Scale = Literal["linear", "log"]


def groupby(
    keys: Any,
    reducers: Any,
    size: Any = None,
    *,
    axis: Axis = None,
    data: Any = None,
    where: Any = True,
    out: Any = None,
    labelled: bool = False,
    **skipping: Unpack[Skipping],
) -> Any:
    """Applies a reducer, or a tuple or dict of them, to the rows of each key.

    `keys` are integers below `size`, or a categorical. A negative or missing one drops
    its row. `size` defaults to the number of categories, or to the highest key plus
    one, which takes a further pass. With values of more dims, the keys run along
    `axis`, by default the first, and the bins take its place.

    Strings name columns of `data`, and `labelled` gives xarray objects.

    >>> reduc.groupby([0, 2, 0, -1], agg.mean([1.0, 5.0, 3.0, 9.0]))
    array([ 2., nan,  5.])
    >>> frame = {"k": [1, 0, 1], "v": [7.0, 8.0, 9.0]}
    >>> reduc.groupby("k", agg.first_n("v", n=2), data=frame)
    array([[ 8., nan],
           [ 7.,  9.]])
    """
    given = Keys(keys, size)
    scan = Scan("groupby", reducers, data, axis, given, where)
    groups = scan.resolve(given)
    options = scan.options(
        axis=axis, where=scan.resolve(where), **checked("groupby", skipping)
    )
    scan.check_dims(groups)
    key_node, size_node = groups.to_nodes(scan)
    nodes = _core.groupby_all(key_node, scan.aggregates, size_node, options)
    if not labelled:
        return scan.deliver(nodes, out)
    if out is not None:
        raise TypeError("a labelled result cannot be written to out")
    from ._labelled import label_groups

    return label_groups(scan, nodes, groups)


def points(
    x: Any,
    y: Any,
    reducers: Any = COUNT_ROWS,
    *,
    width: Any,
    height: Any,
    x_range: Any = None,
    y_range: Any = None,
    x_scale: Scale = "linear",
    y_scale: Scale = "linear",
    data: Any = None,
    where: Any = True,
    labelled: bool = False,
    **skipping: Unpack[Skipping],
) -> Any:
    """Applies a reducer, or a tuple or dict of them, to the points in each pixel.

    By default it counts them. A result has the dims (y, x[, category][, n]), and row 0
    is the lowest y. Both ends of a range are inside it. One that is left out is from
    the finite minimum to the maximum, which takes a further pass.

    Strings name columns of `data`, and `labelled` gives xarray objects.

    >>> reduc.points([0.1, 0.2, 1.0], [0.0, 0.1, 1.0], width=3, height=2)
    array([[2, 0, 0],
           [0, 0, 1]])
    """
    is_x_log, is_y_log = _is_log("x_scale", x_scale), _is_log("y_scale", y_scale)
    scan = Scan("points", reducers, data, None, x, y, where, sizes=(width, height))
    x_node, y_node = scan.operand(scan.resolve(x)), scan.operand(scan.resolve(y))
    options = scan.options(where=scan.resolve(where), **checked("points", skipping))
    columns, rows = scan.integer(width), scan.integer(height)
    ranges = [_to_range("x_range", x_range), _to_range("y_range", y_range)]
    if None in ranges and not scan.is_traced:
        ranges = with_automatic(ranges, [x, y], data)
    if labelled:
        ranges = settled(ranges)
    x_axis = _core.Axis(columns, _to_nodes(ranges[0], scan), is_x_log)
    y_axis = _core.Axis(rows, _to_nodes(ranges[1], scan), is_y_log)
    nodes = _core.points_all(x_node, y_node, scan.aggregates, x_axis, y_axis, options)
    if not labelled:
        return scan.deliver(nodes)
    from ._labelled import Pixels, label_pixels

    return label_pixels(
        scan,
        nodes,
        Pixels(x, width, ranges[0], is_x_log),
        Pixels(y, height, ranges[1], is_y_log),
    )


def _is_log(keyword: str, scale: str) -> bool:
    if scale not in ("linear", "log"):
        raise ValueError(f"{keyword} is {scale!r}, which is not one of 'linear', 'log'")
    return scale == "log"


def _to_range(keyword: str, given: Any) -> Any:
    if given is None:
        return None
    try:
        lo, hi = given
        return _to_end(lo), _to_end(hi)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{keyword} is a pair of numbers, not {given!r}") from None


def _to_end(end: Any) -> Any:
    # As floats, the ranges (0, 1) and (0, 0.5) share a kernel.
    return end if is_computed(end) else float(end + 0.0)


def with_automatic(ranges: list[Any], coordinates: list[Any], data: Any) -> list[Any]:
    """Finds those that are None, in one pass, which is lazy if the coordinates are."""
    unbounded = [x for x, given in zip(coordinates, ranges) if given is None]
    table = Table(data, unbounded)
    nodes = [table.operand(table.resolve(x)) for x in unbounded]
    ends = [end for x in nodes for end in _core.automatic_range(x)]
    if table.is_lazy:
        found = iter(table.results(ends))
    else:
        found = (float(end.to_numpy()) for end in table.fetch(ends))
    return [given or (next(found), next(found)) for given in ranges]


def settled(ranges: list[Any]) -> list[Any]:
    """With any lazy ends computed."""
    if not any(is_lazy(end) for ends in ranges for end in ends or ()):
        return ranges
    from ._lazy import compute

    return [(float(lo), float(hi)) for lo, hi in compute(ranges)]


def _to_nodes(ends: Any, call: Call) -> tuple[Node, Node] | None:
    return ends and (call.operand(ends[0]), call.operand(ends[1]))
