"""What `reduc.datashader` offers."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import datashader
import numpy as np
import pandas as pd
import xarray as xr

from ._bins import Scale, points, settled, with_automatic
from ._datashader_reductions import Operand, Term, Translator, Unsupported, build
from ._expr import Expr
from ._inputs import is_lazy
from ._jit import Jitted, jit, run_traced
from ._labelled import pixel_centres
from ._lazy import LazyKeys, compute_with_labels

_SCALES: dict[type, Scale] = {
    datashader.core.LinearAxis: "linear",
    datashader.core.LogAxis: "log",
}

# Kept by name, since `install` replaces what `super()` would find.
_points_on_numba = datashader.Canvas.points


class Canvas(datashader.Canvas):
    """Takes the arguments of `datashader.Canvas`, and inherits all but `points`."""

    def points(
        self,
        source: Any,
        x: Hashable = None,
        y: Hashable = None,
        agg: Any = None,
        geometry: Hashable = None,
    ) -> Any:
        """Reduces the rows in each pixel, to the xarray object that datashader gives.

        It runs on reduc for columns of a pandas or Dask frame and datashader's own
        reductions, and hands any other call to datashader.
        """
        frame = getattr(source, "_meta", None) if is_lazy(source) else source
        if isinstance(frame, pd.DataFrame) and geometry is None:
            try:
                return _points_on_reduc(self, source, x, y, agg or datashader.count())
            except Unsupported:
                pass
        return _points_on_numba(self, source, x, y, agg, geometry)


def install() -> None:
    """Makes `points` run on reduc for every datashader canvas in this process.

    It is for code that makes its own, such as HoloViews. Canvases that already exist
    change too, and so does a `Canvas` that was imported earlier.
    """
    datashader.Canvas.points = Canvas.points


def uninstall() -> None:
    """Undoes `install`."""
    if datashader.Canvas.points is Canvas.points:
        datashader.Canvas.points = _points_on_numba


class _Axis(NamedTuple):
    """What a trace depends on. The range and the pixels are run-time values."""

    column: Operand
    scale: Scale


def _points_on_reduc(
    canvas: Any, frame: Any, x: Hashable, y: Hashable, reduction: Any
) -> Any:
    is_summary = type(reduction) is datashader.summary
    translator = Translator(frame)
    x_axis = _Axis(translator.column(x), _scale_of(canvas.x_axis))
    y_axis = _Axis(translator.column(y), _scale_of(canvas.y_axis))
    layers = translator.layers(reduction.values if is_summary else [reduction])

    width, height = canvas.plot_width, canvas.plot_height
    canvas.validate_size(width, height)
    operands = translator.arguments(width, height)
    ranges: list[Any] = [canvas.x_range or None, canvas.y_range or None]
    if None in ranges:
        columns = [operands[axis.column.place] for axis in (x_axis, y_axis)]
        ranges = with_automatic(ranges, columns, None)
    x_range, y_range = settled(ranges)
    canvas.validate_ranges(x_range, y_range)
    (left, right), (bottom, top) = map(float, x_range), map(float, y_range)
    # Tracing a call on plain numbers runs nothing, and refuses a bad range by name.
    run_traced(
        lambda: points(
            0,
            0,
            width=width,
            height=height,
            x_range=(left, right),
            y_range=(bottom, top),
            x_scale=x_axis.scale,
            y_scale=y_axis.scale,
        )
    )

    run = _traced(x_axis, y_axis, tuple((each.reducer, each.finish) for each in layers))
    results = run(width, height, left, right, bottom, top, *operands)
    if is_lazy(frame):
        open_keys = [x for x in translator.lazy_keys.values() if x.labels is not None]
        results = compute_with_labels(results, open_keys)

    centres = {
        x: _centres(x_axis, x_range, width),
        y: _centres(y_axis, y_range, height),
    }
    attrs = {"x_range": x_range, "y_range": y_range}
    arrays = [
        _to_image(result, centres, [y, x], labels, attrs)
        for result, (*_, labels) in zip(results, layers)
    ]
    if is_summary:
        return xr.Dataset(dict(zip(reduction.keys, arrays)), attrs=attrs)
    return arrays[0]


def _to_image(
    result: Any,
    centres: dict[Hashable, Any],
    dims: list[Hashable],
    labels: dict[Hashable, Any],
    attrs: dict[str, Any],
) -> Any:
    name, keys = next(iter(labels.items()), (None, None))
    if isinstance(keys, LazyKeys):
        # datashader has Dask find unknown categories, which sorts them.
        order = keys.labels.argsort()
        result = result.take(order, len(dims))
        labels = labels | {name: list(np.asarray(keys.labels[order]))}
    return xr.DataArray(result, centres | labels, [*dims, *labels], attrs=attrs)


@functools.lru_cache(maxsize=256)
def _traced(
    x: _Axis, y: _Axis, layers: tuple[tuple[Term, Callable[[Expr], Expr]], ...]
) -> Jitted:
    def run(
        width: Expr,
        height: Expr,
        left: Expr,
        right: Expr,
        bottom: Expr,
        top: Expr,
        *operands: Expr,
    ) -> Any:
        results = points(
            build(x.column, operands),
            build(y.column, operands),
            [build(reducer, operands) for reducer, _ in layers],
            width=width,
            height=height,
            x_range=(left, right),
            y_range=(bottom, top),
            x_scale=x.scale,
            y_scale=y.scale,
        )
        return [finish(result) for result, (_, finish) in zip(results, layers)]

    return jit(run)


def _scale_of(axis: Any) -> Scale:
    if type(axis) not in _SCALES:
        raise Unsupported
    return _SCALES[type(axis)]


def _centres(axis: _Axis, ends: tuple[Any, ...], pixels: int) -> Any:
    """As the canvas's own axis gives them, but without waiting for Numba."""
    # With float32 ends, the scale is still worked out in float64.
    numbers = tuple(np.asarray(end).item() for end in ends)
    return pixel_centres(numbers, pixels, axis.scale == "log")
