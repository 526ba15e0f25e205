"""datashader on a pandas frame, which it reduces on one thread."""

from typing import Any

import datashader
import numpy as np

from ..arrays import Array, Buffers
from ..bins.cases import BinnedCase, Canvas
from . import Contender, eager
from .pandas import make_frame

VERSION: str = datashader.__version__


def into_bins(case: BinnedCase, buffers: Buffers) -> list[Contender]:
    if not isinstance(case.bins, Canvas):
        return []
    return [points(case, case.bins, make_frame(case, buffers), datashader.Canvas)]


def points(case: BinnedCase, bins: Canvas, frame: Any, canvas_type: Any) -> Contender:
    canvas = canvas_type(
        bins.width, bins.height, bins.range, bins.range, bins.scale, bins.scale
    )
    calls = [
        r.spell("ds", "'{}'", "ds.by('{codes}', {reducer})") for r in case.reducers
    ]
    named = ", ".join(f"r{i}={call}" for i, call in enumerate(calls))
    reduction = f"ds.summary({named})" if len(calls) > 1 else calls[0]

    def to_arrays(result: Any) -> tuple[Array, ...]:
        images = [result[f"r{i}"] for i in range(len(calls))] if calls[1:] else [result]
        # Its sum of no rows is NaN.
        return tuple(
            np.nan_to_num(image.values) if reducer.name == "sum" else image.values
            for reducer, image in zip(case.reducers, images, strict=True)
        )

    names = {"ds": datashader, "canvas": canvas, "frame": frame}
    return eager(f"canvas.points(frame, 'x', 'y', {reduction})", names, to_arrays)
