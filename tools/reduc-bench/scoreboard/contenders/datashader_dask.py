"""datashader on Dask's threads, with a persisted partition for each core.

More partitions would only add canvases to merge.
"""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import dask.dataframe
import datashader

from ..arrays import Buffers
from ..bins.cases import BinnedCase, Canvas
from . import CORES, Contender
from .datashader import points
from .pandas import make_frame

VERSION = version("dask")

_partition: Callable[..., Any] = dask.dataframe.from_pandas


def into_bins(case: BinnedCase, buffers: Buffers) -> list[Contender]:
    if not isinstance(case.bins, Canvas):
        return []
    frame = _partition(make_frame(case, buffers), CORES).persist()
    return [points(case, case.bins, frame, datashader.Canvas)]
